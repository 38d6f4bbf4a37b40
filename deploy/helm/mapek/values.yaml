# sidecar is the whole loop in one pod, with its log on a volume.
# components is a Deployment for each of the four components, with the log on a NATS cluster that you run.
layout: sidecar

image:
  # Required, since no image is published: where you pushed the one that deploy/Dockerfile builds.
  repository: ""
  # By default, the version of the chart's release.
  tag: ""
  pullSecrets: []

# The text of the loop's config: --set-file config=mapek.yaml
# Its mode decides the pod's rights. In observe they are only to read. A change restarts the pods.
config: |
  mode: observe

  connectors:
    - name: cluster
      actions: [cordon, uncordon, soft_cordon, soft_uncordon, evict, place]
      # A pod with an emptyDir on disk keeps its node on, and in most clusters that is many nodes.
      # If such data may be lost in a move, write {evict_empty_dir: true} here.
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

# The texts of files that the config names, such as a tariff, by file name. They are put beside it.
configFiles: {}

# The texts of rule files, by name: --set-file rules.site=site.yaml
# With none, the loop has the rules that `mapek rules kubernetes` prints. It reads a change as it runs.
rules: {}

# The names of Secrets that you create in the release's namespace. The chart never holds their content.
secrets:
  # Variables for the config's {env: NAME}. It need not exist.
  power: mapek-power
  # Files for the config's {file: /etc/mapek/secrets/KEY}.
  files: ""
  # MAPEK_TOKEN, and any of the lesser tokens. The components need it. Without it, the sidecar generates its own.
  tokens: mapek-tokens
  # tls.crt and tls.key, with which to serve HTTPS.
  tls: ""
  # For the components: nats.creds, and the servers' authority as ca.pem.
  nats: mapek-nats

# The sidecar's volume. It outlives the release. Kubernetes refuses a change to these after the install.
volume:
  # The default retention keeps a little over 2 GiB.
  size: 4Gi
  # By default, the cluster's.
  storageClass: ""

components:
  # The NATS servers, such as tls://nats-0.nats.nats:4222.
  natsURLs: []
  # Of each component. All but one are standbys.
  replicas: 2

# For the Prometheus Operator.
monitoring:
  podMonitor: false
  # The text of a file of alerts, to become a PrometheusRule: --set-file monitoring.alerts=deploy/prometheus/alerts.yml
  alerts: ""
  # The labels by which your Prometheus picks up those two.
  labels: {}

# Of each pod of the loop.
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}

# Further labels that the pods' nodes must have. They always need mapek/protected=true.
nodeSelector: {}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
priorityClassName: ""
podAnnotations: {}
# Further variables, as in a container's env.
env: []
# Wake-on-LAN needs this, since a broadcast does not leave a pod's network. The restricted standard forbids it.
hostNetwork: false
