# A rival, from Beloglazov and Buyya, 2012: a host above 80 % load sheds the tasks that are quickest
# to move, and the least loaded hosts are emptied.
version: 1

symptoms:
  - name: task_waiting
    on: mapek.task
    when: data.state == "waiting"
    stale_after: never

  - name: host_awake
    on: mapek.host
    when: data.state == "on"
    stale_after: never

  - name: host_reporting
    on: mapek.load
    when: data.percent >= 0
    stale_after: never   # so that a host which slept comes back in step with the others

requests:
  - name: deploy_task
    on: task_waiting
    repeat: 5m   # in case there was no room

  - name: switch_off_idle
    on: host_awake
    when: host.tasks == 0
    repeat: 5m

  # Every host is looked at in every round: the strategy is what tells which are overloaded.
  - name: review_host
    on: host_reporting
    when: host.tasks > 0
    repeat: 5m

plans:
  - {name: deploy, on: deploy_task, strategy: thr-mmt, goal: place}
  - {name: sleep, on: switch_off_idle, strategy: thr-mmt, goal: sleep}
  - {name: review, on: review_host, strategy: thr-mmt, goal: review}
