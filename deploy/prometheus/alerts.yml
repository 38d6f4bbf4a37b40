# Alerts on mapek and the hosts that it manages; docs/guides/monitoring.md explains each. They expect a scrape job named mapek.
groups:
  - name: mapek
    rules:
      - alert: MapekDown
        expr: up{job="mapek"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Nothing wakes the sleeping hosts. `mapek wake-all --data DIR` works without the loop."}
      - alert: MapekLogUnreachable
        expr: mapek_log_unreachable_seconds > 30
        labels: {severity: critical}
        annotations: {summary: "NATS does not answer, so this process takes no events and wakes no host."}
      - alert: MapekLagging
        expr: mapek_lag_seconds > 10
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.component }} is deciding on old events."}
      - alert: MapekDropsEvents
        expr: increase(mapek_events_dropped_total{reason=~"undeclared type|malformed|stale on arrival"}[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Accepted events are ignored: {{ $labels.reason }}."}
      - alert: MapekRefusesRequests
        expr: rate(mapek_http_requests_total{code=~"429|503"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The loop is overloaded, or its disk is full, or NATS does not answer."}
      - alert: MapekActionsFail
        expr: increase(mapek_decisions_total{kind="action", state=~"failed|refused"}[15m]) > 0
        labels: {severity: warning}
        annotations: {summary: "Actions have ended as {{ $labels.state }}; see `mapek status`."}
      - alert: MapekCannotWake
        expr: mapek_hosts_set_aside > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Some hosts did not wake; see `mapek status`."}
      - alert: MapekSensorDown
        expr: mapek_sensor_up == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The sensor {{ $labels.sensor }} fails. The loop's log and `mapek doctor` say why."}
      - alert: MapekHostFailed
        expr: mapek_hosts{state="failed"} > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Hosts that have failed: {{ $value }}. The operator's page names them."}
      - alert: MapekWakeWaits
        expr: sum without (reason) (mapek_wakes_waiting) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Hosts that are wanted and not on yet: {{ $value }}. `mapek status` says what they wait for."}
      - alert: MapekReserveShort
        expr: mapek_reserve_short == 1
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The cluster is short of its reserve, and no host is on its way; see `mapek status`."}
      - alert: MapekPredictsBadly
        expr: increase(mapek_prediction_error_joules_total[1d]) > 0.5 * increase(mapek_predicted_joules_total[1d])
        for: 1h
        labels: {severity: info}
        annotations: {summary: "Plans miss their predicted change in energy by more than half."}
      - alert: MapekPowerModelIsOff
        expr: mapek_power_model_error_ratio > 0.2
        for: 1h
        labels: {severity: info}
        annotations: {summary: "Power models are over 20 % off the meters; see `mapek calibrate`."}
      - alert: MapekLeftPaused
        expr: mapek_paused == 1
        for: 12h
        labels: {severity: info}
        annotations: {summary: "The loop is still paused, and switches no host off by itself."}
