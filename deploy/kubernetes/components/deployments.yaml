# What sets the four apart. shared.yaml adds the rest.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mapek-monitor
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: monitor}
  template:
    metadata:
      labels: {app.kubernetes.io/component: monitor}
    spec:
      automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mapek-analyzer
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: analyzer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: analyzer}
    spec:
      automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mapek-planner
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: planner}
  template:
    metadata:
      labels: {app.kubernetes.io/component: planner}
    spec:
      automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mapek-executor
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: executor}
  template:
    metadata:
      labels: {app.kubernetes.io/component: executor}
    spec:
      # It alone surveys the cluster and acts, so it alone has the means.
      serviceAccountName: mapek
      automountServiceAccountToken: true
      containers:
        - name: mapek
          envFrom:
            - secretRef: {name: mapek-power, optional: true}
