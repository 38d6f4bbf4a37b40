# What the loop sees, and what it may do. `mapek doctor` tests this file, and a change takes a restart.
# For a config that observes Kubernetes, Slurm or OAR, delete this file and ../energy.yaml, and run
#   mapek init /etc/mapek --for slurm

# observe: plans are shown, and nothing is changed.
# approve: each plan waits for `mapek approve`.
# act:     plans run.
mode: observe

effectors:
  # This lets whole plans be shown, and changes nothing. No other mode starts while it is here.
  - name: observer
    actions: ["*"]
    observe_only: true
