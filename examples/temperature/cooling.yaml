# Slow a host down before it overheats, and cool a rack that is warm as a whole.
version: 1

events:
  temperature: {celsius: number}
  legacy_temperature: {fahrenheit: number}

topology:
  n1: {rack: a, model: dense}
  n2: {rack: a, model: standard}
  n3: {rack: b, model: standard}

tables:
  limit: {dense: 75, standard: 85}   # degrees Celsius, by model

normalize:
  - name: to_celsius
    on: legacy_temperature
    type: temperature
    data: {celsius: "${(data.fahrenheit - 32) / 1.8}"}

filters:
  - name: broken_probe
    on: temperature
    when: data.celsius not in 0..150

groups:
  # Its reports are events of the type rack_temperature, with the rack as their subject.
  - name: rack_temperature
    on: temperature
    by: ${labels.rack}
    data: {mean: avg(data.celsius)}

symptoms:
  - name: heading_for_limit
    on: temperature
    when: forecast(data.celsius, "5m", "10m") > tables.limit[labels.model]

  - name: rack_warm
    on: rack_temperature
    when: data.mean > 60
    for: 5m
    clear: data.mean < 55

requests:
  - {name: slow_down, on: heading_for_limit, cooldown: 15m}
  - {name: cool_rack, on: rack_warm}

plans:
  - name: throttle
    on: slow_down
    steps:
      - {do: cap_power, with: {percent: 70}}

  - name: more_air
    on: cool_rack
    steps:
      - {do: set_fans, with: {percent: "${data.mean > 70 ? 100 : 80}"}}
