# A rival for batch clusters: keep every node on.
version: 1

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
    goal: always_on
