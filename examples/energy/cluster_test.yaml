rules: cluster.yaml

# Every test has these hosts, unless it describes one differently.
hosts:
  h1:
    hardware: &server
      cores: 4
      core_mips: 1000
      memory_mb: 8192
      frequencies: [{speed: 1, watts: [100, 200]}]
      boot: {seconds: 60, watts: 150}
  h2: {state: "off", hardware: *server}

tests:
  - name: the policy brings relief forward
    tasks:
      web: {host: h1, mips: 4000, cores: 4, memory_mb: 1024}
    events:
      - {every: 5m, type: mapek.load, subject: h1, series: {percent: 64 66}}
    expect:
      - {at: 0m, symptom: host_near_overload, subject: h1, state: inactive}
      - {at: 5m, symptom: host_near_overload, subject: h1, state: firing}
      - {at: 5m, request: migrate_to_relieve, subject: h1}

  - name: a host with a task is never asked to sleep
    tasks:
      web: {host: h1, mips: 1000, cores: 1, memory_mb: 1024}
    expect:
      - {at: 1h, request: switch_off_idle, count: 0}
      - {at: 1h, action: power_off, count: 0}

  - name: nor is a host that is busy with work which no sensor reports
    events:
      - {at: 1m, type: mapek.load, subject: h2, data: {percent: 90}}
      - {at: 1m, type: mapek.host, subject: h2, data: {state: "on"}}
      - {at: 12m, type: mapek.load, subject: h2, data: {percent: 2}}
    expect:
      - {at: 11m, request: switch_off_idle, subject: h2, count: 0}
      - {at: 16m, request: switch_off_idle, subject: h2, count: 1}

  - name: a new task goes to the host that is on
    events:
      - {at: 1m, type: mapek.load, subject: h1, data: {percent: 0}}
      - {at: 1m, type: mapek.task, subject: web, data: {state: waiting, mips: 1000, cores: 1, memory_mb: 1024}}
    expect:
      - {action: start, subject: web, with: {host: h1}}

  - name: a task that fits nowhere is reported after half an hour
    tasks:
      giant: {mips: 1000, cores: 1, memory_mb: 65536}
    expect:
      - {symptom: task_stuck, subject: giant, state: firing}
      - {action: install, count: 0}
      - {at: 29m, action: notify, count: 0}
      - {at: 30m, request: report_full_cluster, subject: giant}
      - {at: 2h, action: notify, subject: giant, count: 1}
