// Draws the status page from the JSON routes (docs/api.md). What the daemon sends only ever becomes
// a text node, and what it leaves out is shown as a dash, never as zero.
/* global updateFabric */

/**
 * @typedef {Record<string, string>} Keys
 * @typedef {Record<string, number | undefined>} Numbers
 * @typedef {{id: number, keys: Keys, stale: boolean, rates: Numbers, peaks: Numbers,
 *   overflowed: Numbers, values: Record<string, number | string | undefined>}} Row
 * @typedef {{ended: number, rates: Numbers}} Frame
 * @typedef {{name: string, metric?: string, help?: string, states?: string[]}} Column
 * @typedef {{name: string, help?: string, state: string,
 *   tables: {name: string, rows: number, columns: Column[]}[]}} Collector
 * @typedef {{collector?: string, condition: string, status: string, subject: string,
 *   meaning?: string, advice?: string, keys?: Keys, since?: number, evidence?: string,
 *   unconfirmed?: boolean, why?: string, value?: number, limit?: number}} Condition
 * @typedef {{time: number, event: string, subject: string, condition?: string, severity?: string,
 *   evidence?: string}} JournalEvent
 * @typedef {{host: string, version: string, now: number, window: number, history: number,
 *   collectors: Collector[],
 *   verdict: {status: string, conditions: Condition[], omitted: number}}} Status
 * @typedef {Row & {conditions: Condition[]}} Item
 * @typedef {Item & {traffic?: Row, frames: Frame[]}} Port
 * @typedef {Node | string} Child
 */

const REFRESH_MILLISECONDS = 2000;
const TIMEOUT_MILLISECONDS = 5000;
const SPARK_POINTS = 60;
const MOST_CONDITIONS = 200;
const MOST_EVENTS = 30;
const MOST_SPARKLINES = 32; // each is a request at every refresh
const SECOND = 1e9;
const PORT_DOWN = 1;
const PORT_ACTIVE = 4;
const LINK_UP = 5;

const THREAD_TONES = {
  work: "ok", serial: "notice", barrier: "warning", taskwait: "receive", lock: "critical",
  idle: "faint", unknown: "unknown",
};

// Asking.

/** @param {string} route @param {Record<string, string>} query @returns {Promise<any>} */
async function ask(route, query = {}) {
  // From the origin, since fetch() refuses an address that has a user and password in it.
  const url = new URL(`api/v1/${route}?${new URLSearchParams(query)}`,
    location.origin + location.pathname);
  const response = await fetch(url, {signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS)});
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

/** @param {Status} status @param {string} name */
const collectorOf = (status, name) => status.collectors.find((each) => each.name === name);

/** @param {Status} status @param {string} collector @param {string} table */
async function askRows(status, collector, table, query = {}) {
  /** @type {Row[]} */
  const rows = [];
  for (let more = Boolean(collectorOf(status, collector)); more;) {
    const page = await ask("rows", {collector, table, offset: String(rows.length), ...query});
    rows.push(...page.rows);
    more = page.more;
  }
  return rows;
}

/** A row may go between two requests. @param {Status} status @param {Row} row */
function askFrames(status, row) {
  return ask("history", {
    collector: "hca", table: "traffic", row: String(row.id), columns: "transmit_bytes,receive_bytes",
    step: String(Math.round(status.history / SPARK_POINTS)),
  }).then((history) => /** @type {Frame[]} */ (history.frames), () => []);
}

// Joining.

/** @param {{keys?: Keys}} row */
const identity = (row) => Object.values(row.keys ?? {}).join("\n");

/** In the order of the daemon's verdict, which has the worst first, and then by name.
 * @param {Row[]} rows @param {Condition[]} conditions */
function withConditions(rows, conditions) {
  /** @param {Item} item */
  const rank = ({conditions: [worst]}) =>
    worst ? conditions.findIndex(({status}) => status === worst.status) : conditions.length;
  return rows
    .map((row) => ({...row, conditions: conditions.filter((each) => identity(each) === identity(row))}))
    .sort((a, b) => rank(a) - rank(b) || identity(a).localeCompare(identity(b), "en", {numeric: true}));
}

/** @param {Status} status */
const portColumns = (status) =>
  collectorOf(status, "hca")?.tables.find(({name}) => name === "port")?.columns ?? [];

// Drawing.

/** @param {string} tag @param {string} classes @param {...Child} children */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children);
  return made;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {...Node} children */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} tone @param {string} text */
const toned = (tone, text) => element("span", tone, text);
/** @param {string} tone @param {string} text */
const tag = (tone, text) => toned(`tag ${tone}`, text);
/** @param {...unknown} parts */
const words = (...parts) => parts.filter(Boolean).join(" ");
/** @param {...unknown} parts */
const note = (...parts) => element("small", "", words(...parts));
/** @param {Row | undefined} row @param {string} name NaN if it is unknown */
const value = (row, name) => Number(row?.values[name]);
/** @param {number | undefined} number */
const figure = (number, decimals = 0) => Number.isFinite(number) ?
  Number(number).toLocaleString("en", {maximumFractionDigits: decimals}) : "–";

/** @param {number} seconds since the Unix epoch */
const dated = (seconds) => new Date(1000 * seconds).toLocaleString("sv");

/** @param {number | undefined} bytes in a second */
function bitRate(bytes) {
  let bits = 8 * Number(bytes);
  let power = 0;
  for (; bits >= 999.5 && power < 4; power++) bits /= 1000;
  return Number.isNaN(bits) ? "–" :
    `${figure(bits, bits < 100 ? 1 : 0)} ${["", "k", "M", "G", "T"][power]}b/s`;
}

/** Leaves alone what the reader is selecting, so that a name can be copied.
 * @param {string} id @param {...Child} children */
function show(id, ...children) {
  const selection = getSelection();
  if (!selection || selection.isCollapsed || !byId(id).contains(selection.anchorNode)) {
    byId(id).replaceChildren(...children);
  }
}

/** A column is its title, its class and what fills a cell. One with nothing in it is left out.
 * @template T @param {T[]} rows @param {(row: T) => string} tone
 * @param {[string, string, (row: T) => Child[]][]} columns */
function table(rows, tone, columns) {
  const filled = columns.map(([title, kind, fill]) => ({title, kind, cells: rows.map(fill)}))
    .filter(({cells}) => cells.some((cell) => cell.length));
  return element("table", "",
    element("thead", "", element("tr", "",
      ...filled.map(({title, kind}) => element("th", kind, title)))),
    element("tbody", "", ...rows.map((row, index) => element("tr", tone(row),
      ...filled.map(({kind, cells}) => element("td", kind, ...cells[index]))))));
}

/** An empty table means "none" only if its collector is reporting.
 * @param {Status} status @param {string} collector @param {string} things */
function absence(status, collector, things) {
  const state = collectorOf(status, collector)?.state ?? "off";
  return element("p", "", state === "up" ? `No ${things}.` :
    `${things} are unknown: the ${collector} collector is ${state}.`);
}

/** @param {Item} item */
const toneOf = (item) => item.conditions[0]?.status ?? "";

/** @param {Item} item @param {Child} otherwise */
function stateOf(item, otherwise) {
  if (item.conditions.length) return item.conditions.map((each) => tag(each.status, each.condition));
  return [item.stale ? tag("unknown", "unknown") : otherwise];
}

/** @param {Condition} each */
function particulars({subject, meaning, evidence, since, unconfirmed, why}) {
  const parts = [evidence !== meaning && !subject.includes(evidence ?? "") && evidence,
    since && `since ${dated(since)}`,
    unconfirmed && "unconfirmed", why && `acknowledged: ${why}`];
  return element("div", "", element("b", "", subject), note(parts.filter(Boolean).join("; ")));
}

/** A condition has one row, however many ports or jobs have it.
 * @param {Status} status @param {Condition[]} conditions */
function drawConditions(status, conditions) {
  const listed = conditions.slice(0, MOST_CONDITIONS);
  const more = conditions.length - listed.length + status.verdict.omitted;
  /** @param {Condition} each */
  const kind = (each) => words(each.collector, each.condition, each.status);
  const kinds = [...new Map(listed.map((each) => [kind(each), each])).values()];
  show("conditions", !listed.length ? element("p", "", "None is raised.") :
    table(kinds, (each) => each.status, [
      ["Severity", "", (each) => [tag(each.status, each.status)]],
      ["Where", "prose", (each) => listed.filter((other) => kind(other) === kind(each))
        .map(particulars)],
      ["What is wrong", "prose", (each) =>
        [element("b", "", each.condition), each.meaning ? `: ${each.meaning}` : ""]],
      ["What to try", "prose", (each) => [each.advice ?? ""]],
    ]), more ? element("p", "", `And ${figure(more)} more, which /metrics has.`) : "");
}

/** The line breaks where a rate is unknown. @param {Status} status @param {Port} port
 * @param {string} direction */
function sparkline(status, port, direction) {
  const rates = port.frames.map((frame) => frame.rates[`${direction}_bytes`]);
  const ceiling = Math.max(value(port, "link_rate_bytes_per_second") || 1,
    ...rates.map((rate) => rate ?? 0));
  /** @type {number[][][]} */
  const runs = [[]];
  rates.forEach((rate, index) => {
    const x = 100 - 100 * (status.now - port.frames[index].ended) / status.history;
    if (rate === undefined) runs.push([]);
    else runs[runs.length - 1].push([x, 98 - 94 * rate / ceiling]);
  });
  const drawn = runs.filter((run) => run.length);
  const areas = drawn.map((run) => `M${run[0][0]},100 ${run.join(" ")} V100Z`);
  return shape("svg", {
    class: `spark ${direction}`, viewBox: "0 0 100 100", preserveAspectRatio: "none",
    "aria-hidden": "true",
  }, shape("path", {class: "area", d: areas.join("")}),
  shape("path", {d: drawn.map((run) => `M${run.join(" ")}`).join("")}));
}

/** @param {Status} status @param {Port} port @param {string} direction */
function flow(status, port, direction) {
  const column = `${direction}_bytes`;
  return [element("div", "flow", port.frames.length ? sparkline(status, port, direction) : "",
    element("div", "", bitRate(port.traffic?.rates[column]),
      note("peak", bitRate(port.traffic?.peaks[column]))))];
}

/** The kinds that have any, the fastest first. @param {Port} port @param {Column[]} columns */
function errors(port, columns) {
  const known = columns.filter(({name}) => name in port.values);
  const kinds = known.filter(({name}) => value(port, name) > 0)
    .sort((a, b) => (port.rates[b.name] ?? 0) - (port.rates[a.name] ?? 0));
  if (!kinds.length) return [toned("faint", known.length ? "none" : "–")];
  return kinds.map(({name, help}) => {
    const rate = 60 * (port.rates[name] ?? 0);
    const total = (name in port.overflowed ? "over " : "") + figure(value(port, name));
    const line = element("div", "", `${total} ${name.replace(/_errors$/, "")} `,
      rate > 0 ? toned("warning", `+${figure(Math.max(rate, 1))}/min`) : "");
    line.title = help ?? "";
    return line;
  });
}

/** @param {Status} status @param {Port} port */
function portState(status, port) {
  /** @param {string} column */
  const named = (column) =>
    portColumns(status).find(({name}) => name === column)?.states?.[value(port, column)];
  const state = value(port, "state");
  const physical = state === PORT_DOWN && value(port, "physical_state") !== LINK_UP &&
    named("physical_state");
  const name = named("state") || "–";
  const shown = stateOf(port, toned(state === PORT_ACTIVE ? "ok" : "faint", name));
  const hidden = port.conditions.length && !port.stale && state !== PORT_DOWN;
  return [...shown, note(hidden && name, physical)];
}

/** @param {Status} status @param {Port[]} ports */
function drawPorts(status, ports) {
  const errorColumns = portColumns(status).filter(({metric}) => metric === "hca_port_errors_total");
  show("ports-note", ports.length ? `mean and peak of ${status.window / SECOND} s; sparklines ` +
    `show ${status.history / SECOND} s, up to the link's rate` : "");
  show("ports", !ports.length ? absence(status, "hca", "RDMA ports") : table(ports, toneOf, [
    ["Port", "", ({keys, values}) =>
      [element("b", "", `${keys.device}/${keys.port}`), note(values.netdev)]],
    ["State", "", (port) => portState(status, port)],
    // A link that is down still reports some rate.
    ["Link", "", (port) => value(port, "state") === PORT_DOWN ? ["–"] : [
      bitRate(value(port, "link_rate_bytes_per_second")), note(port.values.width, port.values.speed)]],
    ["Transmit", "", (port) => flow(status, port, "transmit")],
    ["Receive", "", (port) => flow(status, port, "receive")],
    ["Errors", "", (port) => errors(port, errorColumns)],
    ["Other end", "", ({values}) => values.peer_port ? [words(values.peer_system),
      note(values.peer_board, values.peer_chip, "port", values.peer_port)] : []],
  ]));
}

/** @param {Item} job */
function threadTime(job) {
  const states = Object.entries(THREAD_TONES)
    .map(([state, tone]) => ({state, tone, threads: job.rates[`${state}_seconds`] ?? 0}));
  const total = states.reduce((sum, {threads}) => sum + threads, 0);
  if (!total) return [toned("faint", "–")];
  let x = 0;
  const bars = states.map(({tone, threads}) =>
    shape("rect", {class: tone, x: (x += threads) - threads, width: threads, height: 1}));
  const legend = states.filter(({threads}) => threads >= total / 20).flatMap(
    ({state, tone, threads}) => [toned(tone, `${figure(100 * threads / total)}% ${state}`), "  "]);
  return [
    shape("svg", {class: "shares", viewBox: `0 0 ${total} 1`, preserveAspectRatio: "none"}, ...bars),
    element("small", "", ...legend)];
}

/** @param {Status} status @param {Item[]} jobs */
function drawJobs(status, jobs) {
  show("jobs-note", jobs.length ? `means of ${status.window / SECOND} s` : "");
  show("jobs", !jobs.length ? absence(status, "openmp", "OpenMP jobs") : table(jobs, toneOf, [
    ["Job", "", ({keys, values}) =>
      [element("b", "", keys.job_id || `pid ${keys.pid}`), note(values.user)]],
    ["State", "", (job) => stateOf(job,
      value(job, "processes") === 0 ? toned("faint", "ended") : toned("ok", "running"))],
    ["Command", "", ({keys, values}) => [keys.command, note(values.runtime)]],
    ["Processes", "number", (job) => [figure(value(job, "processes"))]],
    ["Threads", "number", (job) => [figure(value(job, "threads"))]],
    ["CPUs busy", "number", (job) =>
      [`${figure(job.rates.cpu_seconds, 1)} of ${figure(value(job, "allowed_cpus"))}`]],
    ["Thread time", "", threadTime],
  ]));
}

/** Newest first. @param {JournalEvent[] | undefined} events undefined while the journal is busy */
function drawEvents(events) {
  if (!events) return;
  /** @param {JournalEvent} each */
  const tone = ({event, severity}) =>
    event === "raised" ? severity ?? "" : event === "cleared" ? "ok" : "faint";
  show("events", table([...events].reverse(), () => "", [
    ["When", "", ({time}) => [dated(time)]],
    ["Event", "", (each) => [toned(tone(each), words(each.event, each.condition))]],
    ["Where", "prose", ({subject}) => [subject]],
    ["Evidence", "prose", ({evidence}) => [evidence ?? ""]],
  ]));
}

/** @param {Status} status @param {Row[]} rows the exporter's own table of collectors */
function drawCollectors(status, rows) {
  /** @param {Collector} collector */
  const own = ({name}) => rows.find(({keys}) => keys.collector === name);
  const collectors = status.collectors.filter(own);
  show("version", `hca-exporter ${status.version}`);
  show("collectors", !collectors.length ? element("p", "", "None is enabled.") :
    table(collectors, ({state}) => state === "up" ? "" : "unknown", [
      ["Collector", "", ({name}) => [element("b", "", name)]],
      ["State", "", ({state}) => [state === "up" ? toned("ok", state) : tag("unknown", state)]],
      ["Last round", "number", (each) => [`${figure(1000 * value(own(each), "duration"), 1)} ms`]],
      ["Restarts", "number", (each) => [figure(value(own(each), "restarts"))]],
      ["Purpose", "prose", ({help}) => [help ?? ""]],
    ]));
}

/** @param {string} severity @param {string} summary */
function drawVerdict(severity, summary) {
  byId("verdict").className = `badge ${severity}`;
  if (byId("verdict").textContent !== severity) byId("verdict").textContent = severity;
  byId("summary").textContent = summary;
  document.title = `${severity.toUpperCase()} ${byId("host").textContent}`;
}

/** @param {Status} status @param {Port[]} ports */
function drawHeader(status, ports) {
  const active = ports.filter((port) => value(port, "state") === PORT_ACTIVE).length;
  const counted = ports.length && !ports.some((port) => port.stale);
  show("host", status.host);
  show("updated", `as of ${new Date().toLocaleTimeString("en-GB")}`);
  drawVerdict(status.verdict.status, counted ? `${active} of ${ports.length} ports active` : "");
}

async function update() {
  /** @type {Status} */
  const status = await ask("status");
  const [portRows, traffic, jobRows, collectors, journal] = await Promise.all([
    askRows(status, "hca", "port"), askRows(status, "hca", "traffic"),
    askRows(status, "openmp", "job"), askRows(status, "exporter", "collector"),
    ask("events", {last: String(MOST_EVENTS)}).catch(() => ({}))]);
  const {conditions} = status.verdict;
  const ports = await Promise.all(withConditions(portRows, conditions).map(async (port, index) => {
    const row = traffic.find((each) => identity(each) === identity(port));
    const wanted = row && status.history && index < MOST_SPARKLINES;
    return {...port, traffic: row, frames: wanted ? await askFrames(status, row) : []};
  }));
  drawHeader(status, ports);
  drawConditions(status, conditions);
  drawPorts(status, ports);
  drawJobs(status, withConditions(jobRows, conditions));
  drawEvents(journal.events);
  drawCollectors(status, collectors);
  await updateFabric(status);
}

/** @param {string} reason empty once the daemon answers again */
function drawFailure(reason) {
  byId("failure").hidden = !reason;
  byId("failure").textContent =
    `hca-exporter does not answer (${reason}). What is below is old. This page keeps trying.`;
  byId("main").classList.toggle("old", Boolean(reason));
  if (reason) drawVerdict("unknown", "");
}

// A tab in the background asks nothing, so its title must not go on saying "OK".
async function poll() {
  if (document.hidden) document.title = byId("host").textContent ?? "";
  else drawFailure(await update().then(() => "", (error) => error.message || "failed"));
  setTimeout(poll, REFRESH_MILLISECONDS);
}

poll();
