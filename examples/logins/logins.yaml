# No cluster here: the subjects are a web site's accounts, and each event happens once.
version: 1

events:
  login: {ok: bool, address: string}
  password_change: {}
  second_factor: {}

symptoms:
  - name: guessing
    on: login
    when: not data.ok and count(not data.ok, "5m") >= 5
    one_off: true

  - {name: login_failed, on: login, when: not data.ok, one_off: true}
  - {name: logged_in, on: login, when: data.ok, one_off: true}
  - {name: password_changed, on: password_change, one_off: true}
  - {name: confirmed, on: second_factor, one_off: true}

requests:
  # In sequence: someone guessed, got in and changed the password. The owner has two minutes
  # to show that it was them.
  - name: account_taken
    on: password_changed
    after: [guessing, logged_in]
    within: 15m
    without: confirmed
    wait: 2m

  # Across subjects: one address tries many accounts. The address is the request's subject.
  - name: password_spraying
    on: login_failed
    by: ${data.address}
    at_least: 3
    within: 10m
    cooldown: 1h

plans:
  - name: secure_account
    on: account_taken
    steps:
      - {do: lock_account}
      - {do: notify, with: {text: "the account ${subject} was locked"}}

  - name: block
    on: password_spraying
    steps:
      - {do: block_address, with: {hours: 1}}
