openapi: 3.0.3
info:
  title: mapek
  version: "1"
  description: The HTTP interface of `mapek run`. Later versions may add routes and fields under /v1.
security: [{token: []}]
paths:
  /v1/events:
    post:
      operationId: sendEvents
      summary: Store events, all or none
      description: With ce-type and ce-subject headers, a body of any type is the data of one event. Content-Encoding may be gzip.
      x-right: send
      requestBody:
        content:
          application/cloudevents+json: {schema: {$ref: "#/components/schemas/Event"}}
          application/cloudevents-batch+json: {schema: {$ref: "#/components/schemas/Events"}}
          application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Event"}, {$ref: "#/components/schemas/Events"}]}}
          application/x-ndjson: {schema: {$ref: "#/components/schemas/Events"}}
      responses:
        "202":
          description: All the events are on disk.
          content: {application/json: {schema: {type: object, required: [accepted], properties: {accepted: {type: integer}}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Malformed"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: recordEvents
      summary: The events still kept, one a line, each with the log's time
      x-right: read
      responses:
        "200": {description: Input for replay., content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Events"}}}}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/alertmanager:
    post:
      operationId: sendAlerts
      summary: Store a call of Alertmanager's webhook as events, all or none
      x-right: send
      parameters:
        - {name: subject_label, in: query, description: The label that holds the subject., schema: {type: string, default: instance}}
      requestBody:
        content:
          application/json: {schema: {type: object, required: [alerts], properties: {alerts: {type: array, items: {type: object}}}}}
      responses:
        "202":
          description: All the events are on disk.
          content: {application/json: {schema: {type: object, required: [accepted], properties: {accepted: {type: integer}}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Malformed"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/decisions:
    get:
      operationId: listDecisions
      summary: Up to 10,000 decisions, one a line, in log order
      x-right: read
      parameters:
        - {name: after, in: query, description: The Mapek-Position of an earlier answer., schema: {type: integer, minimum: 0}}
        - name: kinds
          in: query
          description: Some of symptom, request, plan, action and order, with commas between them.
          schema: {type: string, default: "symptom,request,plan,action"}
      responses:
        "200":
          description: A page of decisions.
          headers:
            Mapek-Position: {required: true, description: Where this page ends., schema: {type: integer}}
            Link: {description: "The next page, if there is one.", schema: {type: string}}
          content: {application/x-ndjson: {schema: {type: array, items: {$ref: "#/components/schemas/Decision"}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/status:
    get:
      operationId: getStatus
      summary: What the loop is doing, waiting for and saving
      x-right: read
      responses:
        "200": {description: The present., content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/savings:
    get:
      operationId: getSavings
      summary: What was saved in a period, and what that cost
      x-right: read
      parameters:
        - {name: since, in: query, description: "A time, a date or how long ago, such as 30d. The default is the start.", schema: {type: string}}
        - {name: until, in: query, description: The first moment after the period. The default is now., schema: {type: string}}
        - {name: by, in: query, description: "The default is day, or month past 62 days.", schema: {type: string, enum: [day, month, group]}}
        - {name: zone, in: query, description: "The time zone of days and dates. The default is the config's, or UTC.", schema: {type: string}}
        - {name: format, in: query, schema: {type: string, enum: [json, text, csv, html], default: json}}
      responses:
        "200":
          description: The report.
          content: {application/json: {schema: {$ref: "#/components/schemas/SavingsReport"}}, text/plain: {}, text/csv: {}, text/html: {}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/cluster:
    get:
      operationId: getCluster
      summary: The known hosts, as a cluster file to simulate
      x-right: read
      responses:
        "200": {description: Those that have hardware., content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/explain/decision:
    get:
      operationId: explainDecision
      summary: Who, when and why, and what was predicted and measured
      x-right: read
      parameters:
        - {name: id, in: query, required: true, description: Any unique start of a decision's id., schema: {type: string}}
        - {name: all, in: query, description: "Read all of the log that is kept, however long that takes.", schema: {type: boolean}}
      responses:
        "200": {description: The decision and its causes., content: {application/json: {schema: {$ref: "#/components/schemas/Account"}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/explain/subject:
    get:
      operationId: explainSubject
      summary: What each rule made of a subject, and why a host is still on
      x-right: read
      parameters:
        - {name: subject, in: query, required: true, schema: {type: string}}
        - {name: rule, in: query, description: Only this rule or action and what feeds it., schema: {type: string}}
        - {name: at, in: query, description: As things stood then., schema: {type: string, format: date-time}}
        - {name: all, in: query, description: "Read all of the log that is kept, however long that takes.", schema: {type: boolean}}
      responses:
        "200": {description: The findings., content: {application/json: {schema: {$ref: "#/components/schemas/Inquiry"}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/recording:
    get:
      operationId: recordLog
      summary: The log still kept, with the snapshots that it starts from
      x-right: read
      responses:
        "200":
          description: Input for verify. The fields of its lines are no part of this interface.
          content: {application/x-ndjson: {schema: {type: array, items: {type: object, additionalProperties: true}}}}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/backup:
    get:
      operationId: backUp
      summary: All that the loop has stored, as of one moment
      x-right: operate
      responses:
        "200":
          description: Input for restore. If the backup fails part of the way, the connection is cut.
          content: {application/gzip: {schema: {type: string, format: binary}}}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/commands:
    post:
      operationId: giveOrder
      summary: Give an order for a plan, for some hosts or for the whole loop
      x-right: operate
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/OrderRequest"}}}}
      responses:
        "200": {description: "The order is in the log, unless this was a dry run.", content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/orders:
    get:
      operationId: listHostOrders
      summary: What has become of each host's last order of each kind
      x-right: read
      parameters:
        - {name: since, in: query, description: Leave out those that ended before then., schema: {type: string, format: date-time}}
      responses:
        "200":
          description: The orders, by host.
          content: {application/json: {schema: {type: object, required: [orders], properties: {orders: {$ref: "#/components/schemas/HostOrders"}}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/page:
    get:
      operationId: getPageContent
      summary: What the operator's page shows
      description: Its parameters and fields belong to the page of the same version, and are no part of this interface.
      x-right: read
      responses:
        "200": {description: One view of the page., content: {application/json: {schema: {type: object, additionalProperties: true}}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "429": {$ref: "#/components/responses/Busy"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /:
    get:
      operationId: getPage
      summary: The operator's page, which asks for a token
      security: []
      responses:
        "200": {description: HTML., content: {text/html: {}}}
  /page/{file}:
    get:
      operationId: getPageFile
      summary: A script, style or icon of the page
      security: []
      parameters:
        - {name: file, in: path, required: true, description: The names are no part of this interface., schema: {type: string}}
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        "404": {$ref: "#/components/responses/Text"}
  /v1/openapi.json:
    get:
      operationId: getDescription
      summary: This description
      x-right: read
      responses:
        "200": {description: OpenAPI 3.0., content: {application/json: {schema: {type: object, additionalProperties: true}}}}
        "401": {$ref: "#/components/responses/UnknownToken"}
        "403": {$ref: "#/components/responses/NoRight"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether the process serves
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Whether the loop runs, and has reached its log in the last 20 s
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      security: []
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Text"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: A token with the operation's x-right.}
  responses:
    Text: {description: Plain text., content: {text/plain: {schema: {type: string}}}}
    Malformed: {description: The request cannot be read or used., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    UnknownToken: {description: The token is missing or wrong., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    NoRight: {description: The token lacks the right., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    NotFound: {description: No one thing has that id or name., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    Conflict: {description: "The plan is under way, several plans fit, or a host cannot follow the order.", content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    TooLarge: {description: The body is past the limit., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
    Busy:
      description: Overload. Nothing was stored.
      headers: {Retry-After: {required: true, schema: {type: integer}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unavailable:
      description: The loop is starting or has stopped, its disk is full, or its log does not answer.
      headers: {Retry-After: {required: true, schema: {type: integer}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Error: {type: object, required: [error], properties: {error: {type: string}}}
    Time: {type: string, format: date-time}
    Names: {type: array, items: {type: string}}
    Data: {type: object, additionalProperties: true}
    Mode: {type: string, enum: [observe, approve, act]}
    Order: {type: string, enum: [approve, reject, pause, pause_shrinking, resume, wake_all, wake, sleep, hold, drain, release, power_test]}
    Events: {type: array, items: {$ref: "#/components/schemas/Event"}}
    Event:
      type: object
      description: A CloudEvent 1.0.
      required: [type, subject]
      additionalProperties: true
      properties: {type: {type: string}, subject: {type: string}, id: {type: string}, source: {type: string}, time: {type: string}, data: {nullable: true}}
    Command:
      type: object
      description: An order as it is logged.
      required: [order]
      properties:
        order: {$ref: "#/components/schemas/Order"}
        plan: {type: string}
        hosts: {$ref: "#/components/schemas/Names"}
        for_s: {type: number}
        soft: {type: boolean, description: Of a wake_all; it pauses only shrinking.}
        by: {type: string}
        reason: {type: string}
    OrderRequest:
      type: object
      required: [order]
      properties:
        order: {$ref: "#/components/schemas/Order"}
        plan: {type: string, description: "For approve and reject: any unique start of the id."}
        hosts: {type: array, description: "Names, Slurm hostlists, or patterns with * and ?. Each must fit a host.", items: {type: string}}
        labels: {type: object, description: A host must have them all., additionalProperties: {type: string}}
        for_s: {type: number, minimum: 0, description: "For hold: how long it lasts. Without it, a hold lasts until it is released."}
        dry_run: {type: boolean, description: "Check the order and name its hosts, and log nothing."}
        by: {type: string, maxLength: 1000}
        reason: {type: string, maxLength: 1000}
    Receipt:
      type: object
      required: [order, mode, time]
      properties:
        order: {$ref: "#/components/schemas/Order"}
        plan: {type: string, description: The whole id.}
        hosts: {$ref: "#/components/schemas/Names"}
        for_s: {type: number}
        soft: {type: boolean, description: Of a wake_all; it pauses only shrinking.}
        dry_run: {type: boolean}
        time: {$ref: "#/components/schemas/Time"}
        by: {type: string}
        reason: {type: string}
        mode: {$ref: "#/components/schemas/Mode"}
        waking: {$ref: "#/components/schemas/Names"}
        left_asleep: {$ref: "#/components/schemas/Names"}
        orders: {$ref: "#/components/schemas/HostOrders"}
    HostOrders: {type: array, items: {$ref: "#/components/schemas/HostOrder"}}
    HostOrder:
      type: object
      description: What has become of an order for one host.
      required: [id, host, order, since, state]
      properties:
        id: {type: string, description: That of the order in the timeline.}
        host: {type: string}
        order: {$ref: "#/components/schemas/Order"}
        by: {type: string}
        reason: {type: string}
        since: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/Time"}
        state: {type: string, enum: [started, waiting, standing, done, failed, refused, observed, expired, released, dropped]}
        detail: {type: string, description: "What it is doing, what it waits for, or why it ended."}
        ended: {$ref: "#/components/schemas/Time"}
        stop_s: {type: number, description: From the call to the host being off.}
        boot_s: {type: number, description: From the call to the host being on.}
        host_state: {type: string, description: Only in a receipt and in /v1/orders.}
        cordoned: {type: boolean, description: Only in a receipt and in /v1/orders.}
    Decision:
      type: object
      description: A symptom, request, plan, action or order. Beside the required fields, each has those that apply to it and its place.
      required: [name, subject, state, id, cause, rule]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        kind: {type: string, enum: [symptom, request, plan, action, order]}
        name: {type: string}
        subject: {type: string}
        series: {type: string, description: "The values of its event's key fields, if it has any."}
        state: {type: string}
        id: {type: string}
        cause: {type: string}
        also: {$ref: "#/components/schemas/Names"}
        rule: {type: string, description: "The rule's place, as file:line."}
        reason: {type: string}
        values: {$ref: "#/components/schemas/Data"}
        with: {$ref: "#/components/schemas/Data"}
        output: {$ref: "#/components/schemas/Data"}
        choice: {$ref: "#/components/schemas/Choice"}
        strategy: {type: string}
        prediction: {$ref: "#/components/schemas/Prediction"}
        steps: {type: array, description: Of a plan in a status., items: {$ref: "#/components/schemas/Step"}}
        command: {$ref: "#/components/schemas/Command"}
        stop_on_failure: {type: boolean}
        trigger: {type: object, properties: {symptom: {type: string}, subject: {type: string}, series: {type: string}}}
        condition: {type: string, description: In an explanation.}
        events: {type: array, description: A symptom's evidence in an explanation., items: {$ref: "#/components/schemas/Evidence"}}
        events_omitted: {type: integer}
    Decisions: {type: array, items: {$ref: "#/components/schemas/Decision"}}
    Step:
      type: object
      required: [id, do, subject]
      additionalProperties: true
      properties:
        id: {type: string}
        do: {type: string}
        subject: {type: string}
        with: {$ref: "#/components/schemas/Data"}
        after: {$ref: "#/components/schemas/Names"}
    Choice:
      type: object
      description: How a plan was picked among those of its request.
      required: [by]
      properties:
        by: {type: string, enum: [first, best]}
        utility: {type: number}
        losers:
          type: array
          items: {type: object, properties: {name: {type: string}, utility: {type: number}, reason: {type: string}}}
    Prediction:
      type: object
      description: Always modelled.
      required: [horizon_s, chosen, do_nothing]
      properties:
        horizon_s: {type: number}
        chosen: {$ref: "#/components/schemas/Price"}
        do_nothing: {$ref: "#/components/schemas/Price"}
        runners_up: {type: array, items: {$ref: "#/components/schemas/Price"}}
        imposed_by: {type: string, description: "The published method that made the choice, if the prices did not."}
        unit: {type: string, description: "A program's own unit of the prices. It is left out for joules."}
    Price:
      type: object
      description: In a program's own unit, it has only summary and cost.
      required: [summary, cost]
      properties: {summary: {type: string}, joules: {type: number}, unserved_mi: {type: number}, cost: {type: number}}
    Evidence:
      type: object
      required: [id, time, type]
      properties:
        id: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        type: {type: string}
        data: {$ref: "#/components/schemas/Data"}
        result: {type: boolean, nullable: true}
        values: {$ref: "#/components/schemas/Data"}
    Saved:
      type: object
      description: A saving and its cost. Each hour of a host's sleep is in it once, by its meter or else by its model.
      required: [kwh, confirmed_percent, host_hours, sleep_kwh, measured_kwh, guessed_kwh, switching_kwh, boots, moves, waiting_s]
      properties:
        name: {type: string, description: "In a report's row: its day, month or group."}
        since: {type: string, format: date-time, description: "In the status: when the count began."}
        baseline: {type: string, description: "In the status: what the saving is stated against."}
        kwh: {type: number, description: The figure to quote. It is sleep_kwh less switching_kwh.}
        basis: {type: string, enum: [measured, partly modelled, modelled], description: Absent if no host has slept.}
        confirmed_percent: {type: number, description: measured_kwh as a part of sleep_kwh.}
        money: {type: number, description: Absent if no tariff gave a price.}
        co2_kg: {type: number, description: Absent if no tariff gave the carbon.}
        host_hours: {type: number}
        sleep_kwh: {type: number, description: What hosts saved while they were off.}
        measured_kwh: {type: number, description: The part of sleep_kwh that meters read.}
        guessed_kwh: {type: number, description: The part of sleep_kwh that rests on watts guessed from cores.}
        switching_kwh: {type: number, description: What stops and boots took beyond idling.}
        boots: {type: integer}
        moves: {type: integer}
        waiting_s: {type: number, description: "How long jobs and tasks waited for boots, added up."}
    SavingsReport:
      type: object
      required: [since, until, zone, by, baseline, watched_hours, total, rows, notes]
      properties:
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        zone: {type: string}
        by: {type: string, enum: [day, month, group]}
        group_by: {type: string, description: The label that gives the groups.}
        baseline: {type: string}
        watched_hours: {type: number, description: For how much of the period the loop was running.}
        total: {$ref: "#/components/schemas/Saved"}
        rows: {type: array, description: They add up to the total., items: {$ref: "#/components/schemas/Saved"}}
        notes: {type: array, description: What the figures leave out or assume., items: {type: string}}
    Saving:
      type: object
      description: What meters alone, or models alone, make of the sleep. The two overlap, so quote `saved` instead.
      required: [basis, baseline, since, host_hours, kwh]
      properties:
        basis: {type: string, enum: [measured, modelled]}
        baseline: {type: string}
        since: {$ref: "#/components/schemas/Time"}
        host_hours: {type: number}
        kwh: {type: number}
        money: {type: number}
        co2_kg: {type: number}
    Estimate:
      type: object
      description: What acting would have saved, by simulation. It has either `lacking` or the figures. A loop that acts has none.
      required: [basis]
      properties:
        basis: {type: string, enum: [modelled]}
        lacking: {type: string, description: Why there are no figures.}
        baseline: {type: string}
        limits: {type: string, enum: [default, config, none], description: The safety limits under which the loop is simulated. They are its own.}
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        kwh: {type: number}
        baseline_kwh: {type: number}
        money: {type: number}
        co2_kg: {type: number}
        added_unserved_percent: {type: number, description: Of all the demand of tasks that move.}
        added_wait_s: {type: number, description: For the average batch job.}
        boots: {type: integer}
        moves: {type: integer}
        hosts: {type: integer}
        hosts_kept_on: {type: integer, description: Those that were drained or not on for part of the period.}
        hosts_with_assumed_power: {type: integer}
    Cluster:
      type: object
      required: [version, types, hosts]
      properties:
        version: {type: integer}
        types: {type: object, additionalProperties: {type: object, additionalProperties: true}}
        hosts: {type: array, items: {type: object, additionalProperties: true}}
    Budget:
      type: object
      description: A budget in force, with its shares as numbers of hosts. A limit that is not set is left out.
      required: [name, hosts]
      properties:
        name: {type: string}
        work: {type: string, enum: [tasks, batch]}
        hosts: {type: integer, description: Those that it holds for.}
        at_once: {type: integer}
        per_minute: {type: integer}
        per_hour: {type: integer}
        drain_at_once: {type: integer}
        drain_per_hour: {type: integer}
        wake_at_once: {type: integer}
        wake_per_minute: {type: integer}
        keep_on: {type: integer}
        spare_percent: {type: number}
        tolerate_failures: {type: integer}
        least_on_s: {type: number}
        least_off_s: {type: number}
        boots_per_day: {type: integer}
    KeptOn:
      type: object
      required: [cause, hosts, could_sleep, watts, example_host, example]
      properties:
        cause: {type: string}
        hosts: {type: integer, description: The running hosts that it holds.}
        could_sleep: {type: integer, description: Those that could go off without it. No host counts under two causes.}
        watts: {type: number, description: Their idle power less their off power.}
        with: {type: array, description: Other causes that hold some of them too., items: {type: string}}
        example_host: {type: string}
        example: {type: string, description: How the cause holds that host.}
        remedy: {type: string, description: Absent if the cluster or its work needs the hosts.}
    Status:
      type: object
      required: [time, mode, orders, hosts, asleep, booting, overdue, budgets, reserve_short, kept_on, set_aside, firing, awaiting, waiting, tripped, migrations, latest_actions, dropped_events, slow_sensors, silent_hosts, lag, saved, savings, accuracy]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        mode: {$ref: "#/components/schemas/Mode"}
        paused: {$ref: "#/components/schemas/Command"}
        orders: {$ref: "#/components/schemas/HostOrders"}
        log_full: {type: string, description: Why events are refused for lack of room.}
        log_damaged: {type: string, description: The damage that the loop has met in its log.}
        log_unreachable_s: {type: number, description: "For how long NATS has not answered, once that is over 5 s."}
        lease:
          type: object
          description: Which process sends actions. Only a loop on a NATS cluster has it.
          required: [held]
          properties:
            held: {type: boolean, description: Whether it is the one that answers.}
            holder: {type: string, description: Its process id and machine. It is missing if none is known.}
        hosts: {type: object, description: Counts by state., additionalProperties: {type: integer}}
        asleep: {$ref: "#/components/schemas/Names"}
        booting: {$ref: "#/components/schemas/Names"}
        marked: {$ref: "#/components/schemas/Names"}
        left_alone: {type: object, description: Why the loop may not wake some of those asleep., additionalProperties: {type: string}}
        overdue: {$ref: "#/components/schemas/Names"}
        reserve_short: {type: array, description: What the reserve lacks., items: {type: string}}
        kept_on: {type: array, description: "What keeps hosts on, the most costly first.", items: {$ref: "#/components/schemas/KeptOn"}}
        budgets: {type: array, items: {$ref: "#/components/schemas/Budget"}}
        silent_hosts: {$ref: "#/components/schemas/Names"}
        set_aside: {type: array, items: {type: object, properties: {host: {type: string}, reason: {type: string}}}}
        firing: {$ref: "#/components/schemas/Decisions"}
        awaiting: {$ref: "#/components/schemas/Decisions"}
        waiting: {$ref: "#/components/schemas/Decisions"}
        latest_actions: {$ref: "#/components/schemas/Decisions"}
        tripped: {type: array, items: {type: object, properties: {action: {type: string}, until: {$ref: "#/components/schemas/Time"}}}}
        migrations:
          type: array
          description: The live migrations that are under way.
          items:
            type: object
            required: [task, from]
            properties:
              task: {type: string}
              from: {type: string}
              to: {type: string, description: Absent if no sensor can tell.}
              began: {$ref: "#/components/schemas/Time"}
              copied_mb: {type: integer}
              remaining_mb: {type: integer}
        uncertain:
          type: object
          description: By host, why its reported state may no longer hold.
          additionalProperties: {type: string}
        dropped_events: {type: array, items: {type: object, properties: {reason: {type: string}, name: {type: string}, events: {type: integer}}}}
        slow_sensors:
          type: array
          items: {type: object, additionalProperties: true, properties: {name: {type: string}, place: {type: string}, gaps: {type: integer}}}
        lag: {type: array, items: {type: object, properties: {component: {type: string}, entries: {type: integer}, seconds: {type: number}}}}
        saved: {$ref: "#/components/schemas/Saved"}
        savings: {type: array, items: {$ref: "#/components/schemas/Saving"}}
        would_save: {$ref: "#/components/schemas/Estimate"}
        accuracy:
          type: object
          properties: {plans_measured: {type: integer}, predicted_kwh: {type: number}, error_kwh: {type: number}, power_model_error: {type: number}}
    Account:
      type: object
      required: [chain]
      properties:
        who: {type: string}
        caveat: {type: string}
        chain: {$ref: "#/components/schemas/Decisions"}
        trial:
          type: object
          required: [plan, hosts, horizon_s, predicted_kwh]
          properties:
            plan: {type: string}
            hosts: {$ref: "#/components/schemas/Names"}
            horizon_s: {type: number}
            predicted_kwh: {type: number}
            measured_kwh: {type: number}
            lacking: {type: string, description: Why there is no measurement.}
    HostModel:
      type: object
      description: What the loop takes a host to draw, and how long to boot and stop.
      properties:
        basis: {type: string, description: "assumed, given or measured"}
        idle_watts: {type: number}
        full_watts: {type: number}
        off_watts: {type: number}
        boot: {$ref: "#/components/schemas/Timing"}
        stop: {$ref: "#/components/schemas/Timing"}
    Timing:
      type: object
      properties:
        stated_s: {type: number, description: What a sensor or the config gave.}
        expected_s: {type: number, description: What the loop reckons with.}
        seen_s: {type: array, items: {type: number}, description: "The host's own latest times, oldest first."}
    Inquiry:
      type: object
      required: [rules]
      properties:
        caveat: {type: string}
        events_since: {type: string, format: date-time, description: "From when on events are counted, unless from the first."}
        decisions_since: {type: string, format: date-time, description: "From when on decisions are counted, unless from the first."}
        orders: {$ref: "#/components/schemas/Decisions"}
        host:
          type: object
          properties:
            name: {type: string}
            state: {type: string}
            since: {$ref: "#/components/schemas/Time"}
            reasons: {$ref: "#/components/schemas/Names"}
            model: {$ref: "#/components/schemas/HostModel"}
            orders: {$ref: "#/components/schemas/HostOrders"}
        rules:
          type: array
          items:
            type: object
            properties:
              kind: {type: string}
              name: {type: string}
              rule: {type: string}
              subject: {type: string}
              state: {type: string}
              period:
                type: object
                description: Set if the rule has had no event lately, and its findings are of these earlier ones.
                properties: {from: {type: string, format: date-time}, to: {type: string, format: date-time}}
              findings: {type: array, nullable: true, items: {$ref: "#/components/schemas/Finding"}}
    Finding:
      type: object
      required: [reason, text]
      properties:
        reason: {type: string}
        text: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        id: {type: string}
        condition: {type: string}
        values: {$ref: "#/components/schemas/Data"}
