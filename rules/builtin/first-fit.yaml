# A rival: each task gets the first host with room for its whole reservation, empty hosts are
# switched off, and nothing ever moves.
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

requests:
  - name: deploy_task
    on: task_waiting
    repeat: 5m   # in case there was no room

  - name: switch_off_idle
    on: host_awake
    when: host.tasks == 0
    repeat: 5m

plans:
  - {name: deploy, on: deploy_task, strategy: first-fit, goal: place}
  - {name: sleep, on: switch_off_idle, strategy: first-fit, goal: sleep}
