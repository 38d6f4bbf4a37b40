// What the server sends, as package page and openapi.yaml define it. No browser loads this file.

/**
 * @template T
 * @typedef {{first: T[], total: number}} Some
 */

/**
 * @typedef {Record<string, unknown>} Data
 * @typedef {{summary: string, joules: number, unserved_mi: number, cost: number}} Price
 * @typedef {{id: string, do: string, subject: string, with?: Data, state?: string, wait_s?: number, until_clear?: string, on_failure?: boolean, late?: {when?: string}}} Step
 * @typedef {{horizon_s: number, chosen: Price, do_nothing: Price, runners_up?: Price[], unit?: string}} Prediction with a unit, a price has only a summary and a cost
 * @typedef {{by: string, utility?: number, losers?: {name: string, utility?: number, reason: string}[]}} Choice
 * @typedef {{id: string, name: string, subject: string, series?: string, state: string, rule: string, reason?: string}} Header
 * @typedef {Header & {steps?: Step[], prediction?: Prediction}} Plan
 * @typedef {Header & {time: string, kind: string, with?: Data, values?: Data, output?: Data, choice?: Choice, prediction?: Prediction,
 *   command?: Command}} Decision
 * @typedef {Decision & {summary?: string, predicted_kwh?: number, more_hosts?: number}} Row
 * @typedef {{rows: Row[], more: number, reading: boolean}} Listing
 *
 * @typedef {{time: string, type: string, data?: Data}} Evidence
 * @typedef {Decision & {condition?: string, events?: Evidence[], events_omitted?: number}} Link
 * @typedef {{hosts: string[], horizon_s: number, predicted_kwh: number, measured_kwh?: number, lacking?: string}} Trial
 * @typedef {{who?: string, chain: Link[], trial?: Trial, caveat?: string}} Account
 * @typedef {Account & {steps?: Step[], steps_left_out?: number, awaits?: Plan, partial?: boolean}} Sketch
 * @typedef {{text: string, id?: string, time?: string, condition?: string, values?: Data}} Finding
 * @typedef {{kind: string, name: string, rule: string, state?: string, findings: Finding[] | null}} Answer
 * @typedef {{rules: Answer[], caveat?: string}} Inquiry
 *
 * @typedef {{watts: number, basis: string}} Figure
 * @typedef {{actual: Figure, baseline: Figure, unknown: number, against: string, chart: string, mean_actual: Figure, mean_baseline: Figure}} Power
 * @typedef {{basis: string, kwh: number, money?: number, co2_kg?: number}} Amounts
 * @typedef {Amounts & {since: string, host_hours: number, confirmed_percent: number}} Saving
 * @typedef {Amounts & {lacking?: string, baseline: string, limits: "default" | "config" | "none", baseline_kwh: number, from: string, to: string, boots: number, moves: number,
 *   added_unserved_percent?: number, added_wait_s?: number, hosts_with_assumed_power?: number}} Estimate
 * @typedef {{name: string, state: string, load?: number, speed?: number, orders?: string[]}} Tile
 * @typedef {{name: string, hosts: Tile[]}} Group
 * @typedef {{groups: Group[], labels: string[]}} Hosts
 * @typedef {{title: string, lines: string[]}} Budget
 * @typedef {{cause: string, lines: string[]}} KeptOn
 * @typedef {{power: Power, saved: Saving, would_save?: Estimate, trouble: Some<string>, hosts: Hosts, kept_on: KeptOn[], budgets: Some<Budget>}} Now
 * @typedef {{text: string, decision?: string, time?: string}} Reason
 * @typedef {{tile: Tile, answer: {since: string}, reasons: Reason[], orders: Reason[], model?: [string, string][], draw: Figure,
 *   labels?: Record<string, string>, latest: Listing}} HostDetail
 *
 * @typedef {{kind: string, name: string, place: string, description?: string, on: string, when?: string, fired: number, last?: string,
 *   states?: Record<string, number>, trouble?: {errors?: number, first_error?: string, unknown?: number, gaps?: number}}} Rule
 * @typedef {{rules: Rule[], since?: string, reading: boolean}} Rulebook
 *
 * @typedef {{order: string, plan?: string, hosts?: string[], for_s?: number, by?: string, reason?: string}} Command
 * @typedef {Command & {mode: string}} Receipt
 * @typedef {{may_order: boolean, simulated: boolean, time: string, mode: string, paused?: Command, halted: boolean, asleep: number, awaiting: Some<Plan>,
 *   now?: Now, decisions?: Listing, rulebook?: Rulebook, host?: HostDetail, decision?: Sketch}} Content
 */

export {};
