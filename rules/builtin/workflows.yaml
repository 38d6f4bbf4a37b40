# The rules for workflows: place each one that is submitted, around the work that is already
# there. The strategy follows it to its end, and plans what remains again after a failure.
version: 1

params:
  scheduler: least-energy  # or eetds, tds, nds, nds-grouped, eends, heft, heft-dvfs
  deadline_factor: 1       # least-energy and heft-dvfs may take this many times as long as HEFT
  deadline_s: 0            # or, unless it is 0, this long from the submission
  copy_joules: auto        # the most that eetds spends on a copy of a task
  answer_means: accepted   # a mapek.result event ends each action; with done, the effector's answer does
  overrun: 3               # an action fails after this many times its expected time, plus 5 minutes

symptoms:
  - name: workflow_submitted
    on: mapek.workflow
    one_off: true

requests:
  - name: run_workflow
    on: workflow_submitted

plans:
  - name: place_workflow
    on: run_workflow
    strategy: flow
    goal: finish
    with:
      scheduler: ${params.scheduler}
      deadline_factor: ${params.deadline_factor}
      deadline_s: ${params.deadline_s}
      copy_joules: ${params.copy_joules}
      answer_means: ${params.answer_means}
      overrun: ${params.overrun}
