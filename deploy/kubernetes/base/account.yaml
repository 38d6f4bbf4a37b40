apiVersion: v1
kind: Namespace
metadata:
  name: mapek
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mapek
  namespace: mapek
automountServiceAccountToken: false # only the pod with the executor asks for it
