version: 1

symptoms:
  - name: task_waiting
    on: mapek.task
    when: data.state == "waiting"
    stale_after: never

requests:
  - name: deploy_task
    on: task_waiting
    repeat: 5m

plans:
  - name: deploy
    on: deploy_task
    strategy: nearby
    goal: place
    with: {label: rack}
