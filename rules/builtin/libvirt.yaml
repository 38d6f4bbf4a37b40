# For libvirt hosts: pack guests by their measured demand, switch off the hosts that fall empty, and
# wake one when demand rises. Guests move by live migration.
#
# These are the energy rules, and `mapek rules energy` prints them with their params and goals.
version: 1

include: [energy]
