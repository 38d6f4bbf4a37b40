# Reads the RAS log of a Blue Gene/L, as the Loghub collection publishes it. A line is:
#   ALERT-CATEGORY-OR-DASH  UNIX-TIME  DATE  NODE  LOCAL-TIME  NODE  RAS  COMPONENT  LEVEL  MESSAGE
#
#   mapek replay --rules examples/logs examples/logs/sample.log
version: 1

events:
  alert: {category: string, component: string, level: string, message: string}

logs:
  # Lines that start with a dash are no alerts. They match no pattern, and are only counted.
  - name: ras_alert
    type: alert
    pattern: '^(?P<category>[A-Z]\w*) (?P<time>\d+) \S+ (?P<subject>\S+) \S+ \S+ \S+ (?P<component>\S+) (?P<level>\S+) ?(?P<message>.*)'
    time_layout: unix

symptoms:
  - name: alerted
    on: alert
    one_off: true
    when: data.level == "FATAL"
  - name: memory_failing
    description: One bad access may be chance. Three in an hour are not.
    on: alert
    when: count(data.category in ["KERNDTLB", "KERNSTOR"], "1h") >= 3
    stale_after: 1h

requests:
  - name: replace_node
    on: memory_failing
    cooldown: 1d

plans:
  - name: open_ticket
    on: replace_node
    steps:
      - do: notify
        with: {text: "${subject} keeps failing: ${data.message}"}
