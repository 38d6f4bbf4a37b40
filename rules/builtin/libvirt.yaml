# For libvirt hosts: pack guests by their measured demand, switch off the hosts that fall empty, and
# wake one when demand rises. Guests move by live migration.
#
# Most of it is the energy rules, and `mapek rules energy` prints them with their params and goals.
version: 1

include: [energy]

symptoms:
  - name: host_starved
    on: mapek.load
    when: data.percent > 100   # a guest's demand counts the time that it waits for a processor

requests:
  # The first sample of a sudden rise may look like a passing burst, so each later one gets a look too.
  - name: relieve_starved
    on: host_starved
    when: host.tasks > 0
    repeat: 1m

plans:
  - name: relieve_starved
    on: relieve_starved
    strategy: headroom
    goal: relieve
    with:
      unserved_percent: ${params.unserved_percent}
      frequencies: ${params.frequencies}
      power_cap_watts: ${params.power_cap_watts}
      minimize: ${params.minimize}
