rules: cooling.yaml
tests:
  - name: Fahrenheit becomes Celsius, and nonsense is dropped
    events:
      - {every: 1m, type: legacy_temperature, subject: n1, series: {fahrenheit: 122 -999}}
    expect:
      - {event: temperature, subject: n1, data: {celsius: 50}, count: 1}
      - {event: temperature, state: dropped, reason: broken_probe, count: 1}

  - name: a host is slowed before it reaches the limit of its model
    events:
      # Two degrees a minute. At 66 the forecast is 76, which only the dense model minds.
      - {every: 1m, type: temperature, subject: [n1, n3], series: {celsius: 50..70*11}}
    expect:
      - {at: 7m, symptom: heading_for_limit, subject: n1, state: inactive}
      - {at: 8m, symptom: heading_for_limit, subject: n1, state: firing}
      - {request: slow_down, count: 1}
      - {action: cap_power, subject: n1, with: {percent: 70}}

  - name: a rack is judged by its mean, whatever the unit
    events:
      - {every: 1m, times: 6, type: temperature, subject: [n1, n3], data: {celsius: 56}}
      - {every: 1m, times: 6, type: legacy_temperature, subject: n2, data: {fahrenheit: 158}}
    expect:
      - {event: rack_temperature, subject: a, data: {mean: 63, members: 2}, count: 6}
      - {at: 4m, symptom: rack_warm, subject: a, state: pending}
      - {at: 5m, symptom: rack_warm, subject: a, state: firing}
      - {request: cool_rack, count: 1}
      - {action: set_fans, subject: a, with: {percent: 80}}

  - name: a hot rack gets all the air there is
    requests:
      - {request: cool_rack, subject: b, data: {mean: 72}}
    expect:
      - {action: set_fans, subject: b, with: {percent: 100}}
