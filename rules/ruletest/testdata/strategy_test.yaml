rules: strategy.yaml
tests:
  - name: without hosts there is no room
    tasks:
      t1: {mips: 100, cores: 1}
    expect:
      - {plan: place, subject: t1, state: declined}
