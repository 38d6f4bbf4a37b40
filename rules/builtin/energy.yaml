# The built-in energy rules. `mapek rules > energy.yaml` prints them; edit the copy and pass it
# back with --rules.
#
# Rules only say when to look. The planner then has the simulator price its candidates, and
# "do nothing", so a request that would not pay is declined with the reason.
version: 1

params:
  unserved_percent: 0.25   # the share of demand that may go unmet; less costs more energy
  frequencies: true        # whether to set the frequency of hosts that have no governor
  power_cap_watts: 0       # for the whole cluster; 0 is none
  minimize: energy         # or cost, or carbon, by the tariff that a sensor reports
  under_used: 80           # percent load below which a host is worth emptying
  near_overload: 70        # percent load above which a host is worth relieving
  load_window: 15m         # over which the load of a host that may be worth emptying is averaged
  look_again: 5m           # after a plan was declined or has failed

goals:
  save_energy: {unserved_percent: 1}
  balanced: {unserved_percent: 0.25}
  performance: {unserved_percent: 0.05}

symptoms:
  - name: task_waiting
    on: mapek.task
    when: data.state == "waiting"
    stale_after: never   # a state is reported when it changes, so silence is no news

  - name: host_awake
    on: mapek.host
    when: data.state == "on"
    stale_after: never

  - name: host_under_used
    on: mapek.load
    when: avg(data.percent, params.load_window) < params.under_used || params.power_cap_watts > 0

  - name: host_near_overload
    on: mapek.load
    when: data.percent > params.near_overload

requests:
  - name: deploy_task
    on: task_waiting
    repeat: ${params.look_again}   # in case there was no room

  - name: switch_off_idle
    on: host_awake
    when: host.tasks == 0 && (host.load ?? 0) < 25   # more load is work that no sensor reports
    repeat: ${params.look_again}

  # A host that sends no load raises neither of the next two. This puts on record that it is skipped.
  - name: review_host
    on: host_awake
    when: host.tasks > 0 && !has(host.load)
    repeat: 1h

  - name: migrate_to_empty
    on: host_under_used
    when: host.tasks > 0
    repeat: ${params.look_again}

  - name: migrate_to_relieve
    on: host_near_overload
    when: host.tasks > 0
    repeat: ${params.look_again}

plans:
  # install, then start; first a power_on if no running host has room
  - name: deploy
    on: deploy_task
    strategy: headroom
    goal: place
    with: &settings
      unserved_percent: ${params.unserved_percent}
      frequencies: ${params.frequencies}
      power_cap_watts: ${params.power_cap_watts}
      minimize: ${params.minimize}

  - name: sleep
    on: switch_off_idle
    strategy: headroom
    goal: empty
    with: *settings

  # for each task one live migrate where an effector has it, otherwise stop, delete, install and
  # start; then power_off
  - name: consolidate
    on: migrate_to_empty
    strategy: headroom
    goal: empty
    with: *settings

  - name: review
    on: review_host
    strategy: headroom
    goal: empty
    with: *settings

  - name: relieve
    on: migrate_to_relieve
    strategy: headroom
    goal: relieve
    with: *settings
