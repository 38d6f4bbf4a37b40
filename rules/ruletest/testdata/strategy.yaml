symptoms:
  - {name: waiting, on: mapek.task, when: data.state == "waiting"}
requests:
  - {name: deploy, on: waiting}
plans:
  - {name: place, on: deploy, strategy: ours, goal: place}
