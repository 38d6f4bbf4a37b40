rules: pool.yaml
tests:
  - name: a growing queue gets more workers
    events:
      - {every: 1s, type: queue, subject: mail, data: {workers: 0}, series: {waiting: 10..50*5}}
    expect:
      - {at: 2s, symptom: backlog, subject: mail, state: inactive}
      - {at: 3s, symptom: backlog, subject: mail, state: firing}
      - {request: more_workers, count: 1}
      - {action: resize, subject: mail, with: {size: 6}}

  - name: a full pool is left as it is
    symptoms:
      - {symptom: backlog, subject: mail, data: {workers: 6}}
    expect:
      - {action: resize, count: 0}
