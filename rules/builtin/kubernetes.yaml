# For a Kubernetes cluster: wake a node for pods that the scheduler cannot place, switch off nodes
# that stand idle, and empty those whose pods fit elsewhere.
#
# Rules only say when to look. The planner declines, with its reason, whatever a pod's constraints
# forbid or the simulator finds not worth the disruption.
version: 1

params:
  idle_for: 5m          # how long a node has no pods, other than those of DaemonSets, before it sleeps
  under_used: 80        # percent load below which a node is worth emptying; 0 evicts nothing to save energy
  under_used_for: 10m
  overloaded: 95        # percent of measured load above which pods are moved off a node
  overloaded_for: 10m
  look_again: 1m        # after a plan was declined or has failed

symptoms:
  - name: pod_unschedulable
    on: mapek.task
    when: data.state == "waiting"
    stale_after: never   # a state is reported when it changes, so silence is no news

  # A pod that names its node, or tolerates every taint, can be bound to one that sleeps.
  - name: sleeper_has_pods
    on: mapek.host
    when: data.state == "off" && host.tasks > 0 && has(labels["mapek/cordoned"])
    stale_after: never

  - name: node_idle
    on: mapek.load
    when: host.tasks == 0
    for: ${params.idle_for}

  - name: node_under_used
    on: mapek.load
    when: data.percent < params.under_used
    for: ${params.under_used_for}

  # Where requests stand in for usage, a full node is only well packed.
  - name: node_overloaded
    on: mapek.load
    when: has(labels["mapek/measured"]) && data.percent > params.overloaded
    for: ${params.overloaded_for}

requests:
  - name: find_node
    on: pod_unschedulable
    repeat: ${params.look_again}

  - name: wake_for_pods
    on: sleeper_has_pods
    repeat: 15m

  - name: switch_off_idle
    on: node_idle
    when: host.state == "on"
    repeat: ${params.look_again}

  - name: empty_node
    on: node_under_used
    when: host.state == "on" && host.tasks > 0
    repeat: ${params.look_again}

  - name: relieve_node
    on: node_overloaded
    when: host.state == "on" && host.tasks > 0
    repeat: ${params.look_again}

plans:
  # power_on and uncordon, unless a running node has room; then place, which only waits
  - name: wake
    on: find_node
    strategy: headroom
    goal: place
    with: &settings {frequencies: false}

  - name: wake_sleeper
    on: wake_for_pods
    steps:
      - {do: power_on, timeout: 15m}

  # cordon, power_off
  - name: sleep
    on: switch_off_idle
    strategy: headroom
    goal: empty
    with: *settings

  # cordon, an evict for each pod, power_off
  - name: consolidate
    on: empty_node
    strategy: headroom
    goal: empty
    with: *settings

  - name: relieve
    on: relieve_node
    strategy: headroom
    goal: relieve
    with: *settings
