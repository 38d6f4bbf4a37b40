# What `kubectl apply -k` installed for the sidecar in 1.0.0. It is a record of that release: never edit it.
apiVersion: v1
kind: Namespace
metadata:
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
  name: mapek
---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  name: mapek
  namespace: mapek
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mapek-observe
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumes
  - persistentvolumeclaims
  verbs:
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - metrics.k8s.io
  resources:
  - pods
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: mapek-observe
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: mapek-observe
subjects:
- kind: ServiceAccount
  name: mapek
  namespace: mapek
---
apiVersion: v1
data:
  mapek.yaml: |
    # The loop's config. docs/getting-started.md goes from observing to acting.
    mode: observe

    connectors:
      - name: cluster
        actions: [cordon, uncordon, evict, place]
        kubernetes: {}   # the pod's service account

      # Secrets come from the variables of the Secret mapek-power.
      # - name: bmc
      #   actions: [power_on, power_off]
      #   redfish: {url: "https://${subject}-bmc", user: admin, password: {env: BMC_PASSWORD}}

    effectors:
      # This lets whole plans be shown, and switches nothing. No other mode starts while it is here.
      - name: no-power-control
        actions: [power_on, power_off]
        observe_only: true
kind: ConfigMap
metadata:
  name: mapek-config-288cdk8m4g
  namespace: mapek
---
apiVersion: v1
data:
  rules.yaml: |
    # `mapek rules kubernetes` prints these rules, with the params that can be set here.
    version: 1
    include: [kubernetes]
kind: ConfigMap
metadata:
  name: mapek-rules
  namespace: mapek
---
apiVersion: v1
kind: Service
metadata:
  name: mapek
  namespace: mapek
spec:
  ports:
  - name: http
    port: 8470
    targetPort: http
  selector:
    app.kubernetes.io/name: mapek
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mapek
  namespace: mapek
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: mapek
  serviceName: mapek
  template:
    metadata:
      annotations:
        mapek/do-not-disturb: "true"
      labels:
        app.kubernetes.io/name: mapek
    spec:
      automountServiceAccountToken: true
      containers:
      - args:
        - run
        - --config=/etc/mapek/config/mapek.yaml
        - --rules=/etc/mapek/rules
        - --data=/var/lib/mapek
        - --listen=:8470
        envFrom:
        - secretRef:
            name: mapek-tokens
            optional: true
        - secretRef:
            name: mapek-power
            optional: true
        image: registry.example/mapek:latest
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /healthz
            port: http
          timeoutSeconds: 5
        name: mapek
        ports:
        - containerPort: 8470
          name: http
        readinessProbe:
          httpGet:
            path: /readyz
            port: http
          timeoutSeconds: 5
        resources:
          limits:
            memory: 2Gi
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /etc/mapek/config
          name: config
          readOnly: true
        - mountPath: /etc/mapek/rules
          name: rules
          readOnly: true
        - mountPath: /var/lib/mapek
          name: data
      enableServiceLinks: false
      nodeSelector:
        mapek/protected: "true"
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: mapek
      tolerations:
      - effect: NoSchedule
        key: node-role.kubernetes.io/control-plane
        operator: Exists
      volumes:
      - configMap:
          name: mapek-config-288cdk8m4g
        name: config
      - configMap:
          name: mapek-rules
        name: rules
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 4Gi
