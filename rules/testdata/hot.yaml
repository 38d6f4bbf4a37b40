include: [energy]
events:
  temperature: {celsius: number}
symptoms:
  - {name: hot, on: temperature, when: data.celsius > 80}
requests:
  - {name: cool_down, on: hot}
