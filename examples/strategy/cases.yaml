rules: nearby.yaml
hosts:
  n1: {labels: {rack: r1}, hardware: &server {cores: 4, core_mips: 1000, frequencies: [{speed: 1, watts: [100, 200]}]}}
  n2: {labels: {rack: r2}, hardware: *server}
tests:
  - name: a task goes to the rack of its data
    tasks:
      index: {mips: 500, cores: 1, labels: {rack: r2}}
    events:
      - {type: mapek.load, subject: [n1, n2], data: {percent: 0}}
    expect:
      - {action: install, subject: index, with: {host: n2}}

  - name: it waits rather than go elsewhere
    tasks:
      index: {mips: 500, cores: 1, labels: {rack: r3}}
    expect:
      - {plan: deploy, subject: index, state: declined}
      - {action: install, count: 0}
