rules: logins.yaml
tests:
  - name: guessing, getting in and changing the password locks the account
    events:
      - &guesses {every: 10s, type: login, subject: user1, data: {address: 192.0.2.7}, series: {ok: false*5 true}}
      - &change {at: 3m, type: password_change, subject: user1}
    expect:
      - {symptom: guessing, count: 1}
      - {symptom: logged_in, count: 1}
      - {symptom: password_changed, count: 1}
      - {at: 4m, action: lock_account, count: 0}
      - {at: 5m, request: account_taken, subject: user1}
      - {action: lock_account, subject: user1, count: 1}

  - name: the owner can confirm the change
    events:
      - *guesses
      - *change
      - {at: 4m, type: second_factor, subject: user1}
    expect:
      - {symptom: confirmed, count: 1}
      - {request: account_taken, state: suppressed}
      - {at: 1h, action: lock_account, count: 0}

  - name: the same things in another order are a forgotten password
    symptoms:
      - {at: 0m, symptom: guessing, subject: user1}
      - {at: 2m, symptom: password_changed, subject: user1}
      - {at: 3m, symptom: logged_in, subject: user1}
    expect:
      - {at: 1h, request: account_taken, count: 0}

  - name: an address that fails on three accounts is blocked
    events:
      - {type: login, subject: [user1, user2], data: {ok: false, address: 192.0.2.7}}
      - {at: 9m, type: login, subject: user3, data: {ok: false, address: 192.0.2.7}}
      - {every: 1m, times: 3, type: login, subject: user4, data: {ok: false, address: 192.0.2.8}}
    expect:
      - {symptom: login_failed, count: 6}
      - {at: 8m, request: password_spraying, count: 0}
      - {request: password_spraying, count: 1}
      - {action: block_address, subject: 192.0.2.7}
