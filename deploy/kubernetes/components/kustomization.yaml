# Each component with a standby, and the log on a NATS cluster that you run.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mapek
resources:
  - ../base
  - deployments.yaml
  - service.yaml
# For the modes approve and act:
# components: [../act]
patches:
  - {path: shared.yaml, target: {kind: Deployment}}
configMapGenerator:
  - name: mapek-servers
    literals:
      - NATS_URLS=tls://nats-0.nats.nats:4222,tls://nats-1.nats.nats:4222,tls://nats-2.nats.nats:4222   # yours
images:
  - {name: mapek, newName: registry.example/mapek, newTag: latest}   # where you pushed it
