// Asks the JSON routes (docs/api.md) for what the status page shows.

/**
 * @typedef {Record<string, string>} Keys
 * @typedef {Record<string, number | undefined>} Numbers
 * @typedef {{id: number, keys: Keys, stale: boolean, rates: Numbers, peaks: Numbers,
 *   overflowed: Numbers, gains: Numbers, present?: Numbers, trend?: Frame[],
 *   values: Record<string, number | string | undefined>}} Row
 * @typedef {{ended: number, rates: Numbers}} Frame
 * @typedef {{name: string, metric?: string, labels?: string, help?: string,
 *   states?: string[]}} Column
 * @typedef {{name: string, rows: number, columns?: Column[]}} Table
 * @typedef {{name: string, help?: string, state: string, tables: Table[]}} Collector
 * @typedef {{collector?: string, condition: string, status: string, subject: string,
 *   meaning?: string, advice?: string, keys?: Keys, since?: number, evidence?: string,
 *   unconfirmed?: boolean, why?: string, value?: number, limit?: number,
 *   twin?: Condition}} Condition
 * @typedef {{id: number, time: number, event: string, subject: string, condition?: string,
 *   severity?: string, evidence?: string}} JournalEvent
 * @typedef {{host: string, version: string, now: number, window: number, history: number,
 *   collectors: Collector[],
 *   verdict: {status: string, conditions: Condition[], omitted: number}}} Status
 * @typedef {Row & {conditions: Condition[]}} Item
 */

const TIMEOUT_MILLISECONDS = 5000;
const SECOND = 1e9;

/** The daemon answered, with an error. */
class Refusal extends Error {
  /** @param {number} status */
  constructor(status) {
    super(`HTTP ${status}`);
    this.status = status;
  }
}

/** The collectors with their tables' columns, which change only when the daemon restarts.
 * @type {Collector[]} */
let catalogue = [];
let catalogueStamp = "";

/** @param {string} route @param {Record<string, string>} query
 * @param {RequestCredentials} credentials @returns {Promise<any>} */
async function ask(route, query = {}, credentials = "same-origin") {
  // From the origin, since fetch() refuses an address that has a user and password in it.
  const url = new URL(`api/v1/${route}?${new URLSearchParams(query)}`,
    location.origin + location.pathname);
  const response = await fetch(url, {credentials, signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS)});
  if (!response.ok) throw new Refusal(response.status);
  return response.json();
}

/** @param {Status} status @param {string} name */
const collectorOf = (status, name) => status.collectors.find((each) => each.name === name);

async function askStatus() {
  /** @type {Status} */
  const status = await ask("status", {brief: "1"});
  const stamp = JSON.stringify([status.version,
    status.collectors.map(({name, tables}) => [name, tables.map((table) => table.name)])]);
  if (stamp !== catalogueStamp) catalogue = (await ask("status")).collectors;
  catalogueStamp = stamp;
  return status;
}

/** @param {string} collector */
const tablesOf = (collector) => catalogue.find(({name}) => name === collector)?.tables ?? [];
/** @param {string} collector @param {string} table */
const columnsOf = (collector, table) =>
  tablesOf(collector).find(({name}) => name === table)?.columns ?? [];

/** An empty table costs no request.
 * @param {Status} status @param {string} collector @param {string} table */
async function askRows(status, collector, table, query = {}) {
  /** @type {Row[]} */
  const rows = [];
  let more = collectorOf(status, collector)?.tables.some((each) => each.name === table && each.rows);
  while (more) {
    const page = await ask("rows", {collector, table, offset: String(rows.length), ...query});
    rows.push(...page.rows);
    more = page.more;
  }
  return rows;
}

/** @param {{keys?: Keys}} row */
const identity = (row) => Object.values(row.keys ?? {}).join("\t");
/** @param {Row | undefined} row @param {string} name NaN if it is unknown */
const value = (row, name) => Number(row?.values[name]);
/** Puts mlx5_2 before mlx5_10. */
const byName = new Intl.Collator("en", {numeric: true}).compare;

/** In the order of first appearance.
 * @template T @param {T[]} items @param {(item: T) => string} keyOf */
function grouped(items, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** The verdict lists this host's own cable once, but its port and the fabric must both show it.
 * @param {Status} status @param {string} collector */
const conditionsOf = ({verdict}, collector) => verdict.conditions
  .flatMap((each) => each.twin ? [each, {...each.twin, status: each.status}] : [each])
  .filter((each) => each.collector === collector);

/** In the order of the daemon's verdict, which has the worst first, and then by name.
 * @param {Row[]} rows @param {Status} status @param {string} collector @returns {Item[]} */
function withConditions(rows, status, collector) {
  const conditions = conditionsOf(status, collector);
  const ofRow = grouped(conditions, identity);
  const order = [...new Set(conditions.map((each) => each.status))];
  /** @param {Item} item */
  const rank = ({conditions: [worst]}) => worst ? order.indexOf(worst.status) : order.length;
  return rows.map((row) => ({...row, conditions: ofRow.get(identity(row)) ?? []}))
    .sort((a, b) => rank(a) - rank(b) || byName(identity(a), identity(b)));
}
