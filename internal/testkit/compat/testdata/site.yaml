# The rules of the story that each release records.
version: 1
include: [energy, batch, fpga, workflows]

topology:
  n1: {rack: r1}
  n2: {rack: r1}

events:
  heat: {value: number}
  crash: {code: number}
  disk: {mount: key, errors: counter}

merges:
  - {name: repeated_crash, on: crash, within: 30m}

groups:
  - {name: rack_heat, on: heat, by: "${labels.rack}", every: 10m, data: {top: max(data.value)}}

symptoms:
  - {name: warm, on: heat, when: 'avg(data.value, "30m") > 60', for: 20m}
  - {name: silent, on: heat, absent: 25m}
  - {name: crashed, on: crash, one_off: true}
  - {name: failing, on: disk, when: 'increase(data.errors, "30m") > 5', stale_after: 1h}

requests:
  - {name: tell, on: warm}
  - {name: inspect, on: failing}
  - {name: revive, on: crashed, cooldown: 2h}

plans:
  - {name: page, on: tell, steps: [{do: notify, with: {text: "${subject} is at ${data.value} °C"}, timeout: 1h}]}
  - {name: reboot, on: revive, steps: [{do: restart}, {do: notify, with: {text: "${subject} was restarted"}}]}
  - {name: scrub, on: inspect, steps: [{wait: 12m}, {do: notify, with: {text: "${data.mount} is failing"}}]}
