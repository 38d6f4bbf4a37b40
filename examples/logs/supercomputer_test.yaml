rules: supercomputer.yaml
tests:
  - name: the third memory alert in an hour opens a ticket
    events:
      - {every: 20m, times: 3, type: alert, subject: n1, data: {category: KERNSTOR, level: FATAL, message: bad page}}
    expect:
      - {at: 20m, symptom: memory_failing, subject: n1, state: inactive}
      - {at: 40m, action: notify, subject: n1, with: {text: "n1 keeps failing: bad page"}}

  - name: an application's alerts say nothing of the memory
    events:
      - {every: 1m, times: 3, type: alert, subject: n1, data: {category: APPREAD, level: FATAL}}
    expect:
      - {symptom: alerted, count: 3}
      - {action: notify, count: 0}
