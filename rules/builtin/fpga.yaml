# The default rules for reconfigurable nodes: tasks share a node's area, and each starts where
# that costs least energy.
version: 1

params:
  fpga_patience: 1h   # after waiting this long, the oldest tasks have room held for them

symptoms:
  - {name: fpga_task_reported, on: mapek.fpga_task, one_off: true} # submitted, or finished
  - {name: fpga_described, on: mapek.fpga, one_off: true}
  - {name: fpga_host_reported, on: mapek.host, one_off: true}      # failed, or back

requests:
  - {name: place_fpga_tasks, on: fpga_task_reported}
  - {name: use_fpga, on: fpga_described}
  - {name: review_fpga_host, on: fpga_host_reported}

plans:
  - name: launch_fpga_tasks
    on: place_fpga_tasks
    strategy: fpga
    goal: partial
    with: {patience: "${params.fpga_patience}"}
  - {name: fill_fpga, on: use_fpga, strategy: fpga, goal: refill}
  - {name: replan_fpga_tasks, on: review_fpga_host, strategy: fpga, goal: refill}
