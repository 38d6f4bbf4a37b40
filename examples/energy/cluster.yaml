# The built-in energy rules, steered by a policy, with a rule of our own beside them.
version: 1
include: [energy]

policies:
  # Our services slow down early, so a host is relieved sooner than the built-in rules would.
  - name: keep_latency_low
    limits:
      near_overload: {max: 65}

symptoms:
  - name: task_stuck
    on: mapek.task
    when: data.state == "waiting"
    stale_after: never

requests:
  # The built-in rules keep trying to place a task. If they cannot, someone should know.
  - name: report_full_cluster
    on: task_stuck
    wait: 30m

plans:
  - name: tell_operators
    on: report_full_cluster
    steps:
      - do: notify
        with: {text: "${subject} has found no room for 30 minutes"}
