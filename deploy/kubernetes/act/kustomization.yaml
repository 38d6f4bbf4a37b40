# The rights to cordon and evict. A layout takes them up under `components`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - role.yaml
