# What both layouts share. Apply ../sidecar or ../components.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - role.yaml
configMapGenerator:
  # Its name changes with its content, which restarts the pods.
  - name: mapek-config
    namespace: mapek
    files: [mapek.yaml]
  # Its name stays, since the loop reads changed rules as it runs.
  - name: mapek-rules
    namespace: mapek
    files: [rules.yaml]
    options: {disableNameSuffixHash: true}
