# The whole loop in one pod, with its log on a volume.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mapek
resources:
  - ../base
  - statefulset.yaml
  - service.yaml
# For the modes approve and act:
# components: [../act]
images:
  - {name: mapek, newName: registry.example/mapek, newTag: latest}   # where you pushed it
