version: 1

events:
  queue: {waiting: number, workers: number}

symptoms:
  - name: backlog
    on: queue
    when: data.waiting > 30

requests:
  - name: more_workers
    on: backlog
    when: data.workers < 6

plans:
  - name: scale_up
    on: more_workers
    steps:
      - {do: resize, with: {size: 6}}
