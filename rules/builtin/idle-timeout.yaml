# A rival for batch clusters, as Slurm and OAR save power: switch off a node that has been idle
# for a time, and wake it when a job needs it.
version: 1

params:
  idle: 15m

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
    goal: timeout
    with: {idle: "${params.idle}"}
