# For a Slurm cluster: wake the nodes that jobs and reservations need, and keep on the spare nodes
# that a learnt forecast expects to be needed soon. Each partition is forecast on its own.
version: 1

params:
  wait_like: 15m      # jobs may wait for boots as long, on average, as with this SuspendTime
  boots_factor: 1.4   # and nodes may boot this many times as often

symptoms:
  - name: queue_reported
    on: mapek.queue
    one_off: true

requests:
  - name: review_nodes
    on: queue_reported

plans:
  - name: switch_nodes
    on: review_nodes
    strategy: standby
    goal: forecast
    with: {wait_like: "${params.wait_like}", boots_factor: "${params.boots_factor}"}
