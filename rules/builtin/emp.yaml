# Exact match priority: a task waits for a busy node that holds its configuration.
version: 1

params:
  sticky: false   # true ties a waiting task to a node that holds its configuration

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
    goal: emp
    with: {sticky: "${params.sticky}"}
  - {name: fill_fpga, on: use_fpga, strategy: fpga, goal: refill}
  - {name: replan_fpga_tasks, on: review_fpga_host, strategy: fpga, goal: refill}
