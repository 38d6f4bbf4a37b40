# A rival, from Guérout and Ben Alaya, WETICE 2013: a task goes where its watts per MIPS are least,
# and an under-used host is emptied. `simulate --strategy wpm` gives the hosts the ondemand governor.
version: 1

params:
  under_used: 15   # percent load

symptoms:
  - name: task_waiting
    on: mapek.task
    when: data.state == "waiting"
    stale_after: never

  - name: host_awake
    on: mapek.host
    when: data.state == "on"
    stale_after: never

  - name: host_under_used
    on: mapek.load
    when: data.percent < params.under_used

requests:
  - name: deploy_task
    on: task_waiting
    repeat: 5m   # in case there was no room

  - name: switch_off_idle
    on: host_awake
    when: host.tasks == 0
    repeat: 5m

  - name: migrate_to_empty
    on: host_under_used
    when: host.tasks > 0
    repeat: 5m

plans:
  - {name: deploy, on: deploy_task, strategy: wpm, goal: place}
  - {name: sleep, on: switch_off_idle, strategy: wpm, goal: sleep}
  - {name: consolidate, on: migrate_to_empty, strategy: wpm, goal: empty}
