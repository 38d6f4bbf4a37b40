# For `promtool test rules`. Each alert is silent until its time is up, and then fires. Samples are a minute apart.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="mapek"}', values: 1 0x5}
      - {series: 'up{job="node"}', values: 0x6}
    alert_rule_test:
      - {alertname: MapekDown, eval_time: 2m}
      - alertname: MapekDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: mapek}
            exp_annotations: {summary: "Nothing wakes the sleeping hosts. `mapek wake-all --data DIR` works without the loop."}
  - interval: 1m
    input_series:
      - {series: mapek_log_unreachable_seconds, values: 0 18 0 25 85}
    alert_rule_test:
      - {alertname: MapekLogUnreachable, eval_time: 1m}
      - {alertname: MapekLogUnreachable, eval_time: 3m}
      - alertname: MapekLogUnreachable
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "NATS does not answer, so this process takes no events and wakes no host."}
  - interval: 1m
    input_series:
      - {series: 'mapek_lag_seconds{component="planner"}', values: 0 11x9}
      - {series: 'mapek_lag_seconds{component="monitor"}', values: 10x10}
    alert_rule_test:
      - {alertname: MapekLagging, eval_time: 5m}
      - alertname: MapekLagging
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, component: planner}
            exp_annotations: {summary: "The planner is deciding on old events."}
  - interval: 1m
    input_series:
      - {series: 'mapek_events_dropped_total{reason="malformed"}', values: 0 0 0 1}
      - {series: 'mapek_events_dropped_total{reason="duplicate"}', values: 0+9x3}
    alert_rule_test:
      - {alertname: MapekDropsEvents, eval_time: 2m}
      - alertname: MapekDropsEvents
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, reason: malformed}
            exp_annotations: {summary: "Accepted events are ignored: malformed."}
  - interval: 1m
    input_series:
      - {series: 'mapek_http_requests_total{code="429"}', values: 0+1x15}
      - {series: 'mapek_http_requests_total{code="202"}', values: 0+1x15}
    alert_rule_test:
      - {alertname: MapekRefusesRequests, eval_time: 10m}
      - alertname: MapekRefusesRequests
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, code: "429"}
            exp_annotations: {summary: "The loop is overloaded, or its disk is full, or NATS does not answer."}
  - interval: 1m
    input_series:
      - {series: 'mapek_decisions_total{kind="action", state="failed"}', values: 0 0 0 1}
      - {series: 'mapek_decisions_total{kind="action", state="done"}', values: 0+9x3}
    alert_rule_test:
      - {alertname: MapekActionsFail, eval_time: 2m}
      - alertname: MapekActionsFail
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, kind: action, state: failed}
            exp_annotations: {summary: "Actions have ended as failed; see `mapek status`."}
  - interval: 1m
    input_series:
      - {series: 'mapek_hosts_set_aside', values: 0 1x9}
    alert_rule_test:
      - {alertname: MapekCannotWake, eval_time: 5m}
      - alertname: MapekCannotWake
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Some hosts did not wake; see `mapek status`."}
  - interval: 1m
    input_series:
      - {series: 'mapek_sensor_up{sensor="bmc"}', values: 1 0x9}
      - {series: 'mapek_sensor_up{sensor="flaky"}', values: 0 0 0 1 0 0 0 1 0 0}
    alert_rule_test:
      - {alertname: MapekSensorDown, eval_time: 5m}
      - alertname: MapekSensorDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, sensor: bmc}
            exp_annotations: {summary: "The sensor bmc fails. The loop's log and `mapek doctor` say why."}
  - interval: 1m
    input_series:
      - {series: 'mapek_hosts{state="failed"}', values: 0 2x9}
      - {series: 'mapek_hosts{state="off"}', values: 7x10}
    alert_rule_test:
      - {alertname: MapekHostFailed, eval_time: 5m}
      - alertname: MapekHostFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, state: failed}
            exp_annotations: {summary: "Hosts that have failed: 2. The operator's page names them."}
  - interval: 1m
    input_series:
      - {series: 'mapek_wakes_waiting{reason="approval"}', values: 0 1x4 0x9}
      - {series: 'mapek_wakes_waiting{reason="held"}', values: 0x5 1x9}
    alert_rule_test:
      - {alertname: MapekWakeWaits, eval_time: 10m}
      - alertname: MapekWakeWaits
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Hosts that are wanted and not on yet: 1. `mapek status` says what they wait for."}
  - interval: 1m
    input_series:
      - {series: 'mapek_reserve_short', values: 0 1x35}
    alert_rule_test:
      - {alertname: MapekReserveShort, eval_time: 30m}
      - alertname: MapekReserveShort
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The cluster is short of its reserve, and no host is on its way; see `mapek status`."}
  - interval: 1m
    input_series:
      - {series: 'mapek_prediction_error_joules_total', values: 0+6x65}
      - {series: 'mapek_predicted_joules_total', values: 0+10x65}
    alert_rule_test:
      - {alertname: MapekPredictsBadly, eval_time: 60m}
      - alertname: MapekPredictsBadly
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: "Plans miss their predicted change in energy by more than half."}
  - interval: 1m
    input_series:
      - {series: 'mapek_power_model_error_ratio', values: 0.2 0.3x65}
    alert_rule_test:
      - {alertname: MapekPowerModelIsOff, eval_time: 60m}
      - alertname: MapekPowerModelIsOff
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: "Power models are over 20 % off the meters; see `mapek calibrate`."}
  - interval: 1m
    input_series:
      - {series: 'mapek_paused', values: 0 1x725}
    alert_rule_test:
      - {alertname: MapekLeftPaused, eval_time: 720m}
      - alertname: MapekLeftPaused
        eval_time: 721m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations: {summary: "The loop is still paused, and switches no host off by itself."}
