# For OAR: put spare nodes in standby, and wake those on which OAR has planned a job, or that
# waiting jobs could use.
version: 1

params:
  wait_like: 15m      # jobs may wait for boots as long, on average, as with this idle timeout
  boots_factor: 1.4   # and nodes may boot this many times as often
  forecast: true      # false applies that timeout itself, as OAR's own energy saving would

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
    when: params.forecast
    strategy: standby
    goal: forecast
    with: {wait_like: "${params.wait_like}", boots_factor: "${params.boots_factor}"}

  - name: switch_idle_nodes
    on: review_nodes
    when: not params.forecast
    strategy: standby
    goal: timeout
    with: {idle: "${params.wait_like}"}
