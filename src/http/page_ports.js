// Asks for this node's ports and their traffic, and draws them.

/** @typedef {Item & {traffic?: Row, frames: Frame[]}} Port */

const SPARK_POINTS = 60;
const PORT_DOWN = 1;
const PORT_ACTIVE = 4;
const LINK_UP = 5;
const PORT_FACTS = ["state", "physical_state", "link_rate_bytes_per_second", "netdev", "width",
  "speed", "peer_system", "peer_board", "peer_chip", "peer_port"];

/** Each port's sparkline so far, so that a refresh asks only for what is new.
 * @type {Map<string, Frame[]>} */
let trends = new Map();

const errorColumns = () =>
  columnsOf("hca", "port").filter(({metric}) => metric === "hca_port_errors_total");

/** @param {Status} status */
async function askTraffic(status) {
  const ends = [...trends.values()].flatMap((frames) => frames.at(-1)?.ended ?? []);
  const rebooted = ends.some((ended) => ended > status.now + status.history);
  if (rebooted) trends.clear();
  const rows = await askRows(status, "hca", "traffic", {
    columns: "transmit_bytes,receive_bytes", trend: "1",
    step: String(Math.round(status.history / SPARK_POINTS)),
    after: String(ends.length && !rebooted ? Math.min(...ends) : 0),
  });
  trends = new Map(rows.filter(({stale}) => !stale && status.history).map((row) => {
    const known = trends.get(identity(row)) ?? [];
    const fresh = (row.trend ?? []).filter(({ended}) => ended > (known.at(-1)?.ended ?? 0));
    return [identity(row),
      [...known, ...fresh].filter(({ended}) => ended > status.now - status.history)];
  }));
  return new Map(rows.map((row) => [identity(row), row]));
}

/** @param {Status} status @returns {Promise<Port[]>} */
async function askPorts(status) {
  const columns = [...PORT_FACTS, ...errorColumns().map(({name}) => name)].join(",");
  const [rows, traffic] =
    await Promise.all([askRows(status, "hca", "port", {columns}), askTraffic(status)]);
  return withConditions(rows, status, "hca").map((port) =>
    ({...port, traffic: traffic.get(identity(port)), frames: trends.get(identity(port)) ?? []}));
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
    element("div", "", bitRate(port.traffic?.present?.[column]),
      note("peak", bitRate(port.traffic?.peaks[column]))))];
}

/** The kinds that have any, those that rose most first. @param {Status} status @param {Port} port
 * @param {Column[]} columns */
function errors(status, port, columns) {
  const known = columns.filter(({name}) => name in port.values);
  const kinds = known.filter(({name}) => value(port, name) > 0)
    .sort((a, b) => (port.gains[b.name] ?? 0) - (port.gains[a.name] ?? 0));
  if (!kinds.length) return [toned("faint", known.length ? "none" : "–")];
  return kinds.map(({name, help}) => {
    const total = (name in port.overflowed ? "over " : "") + figure(value(port, name));
    const gain = port.gains[name];
    const line = element("div", "", `${total} ${name.replace(/_errors$/, "")} `,
      gain ? toned("warning", `+${figure(gain)} in ${status.window / SECOND} s`) : "");
    line.title = help ?? "";
    return line;
  });
}

/** @param {Port} port */
function portState(port) {
  /** @param {string} column */
  const named = (column) =>
    columnsOf("hca", "port").find(({name}) => name === column)?.states?.[value(port, column)];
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
  const columns = errorColumns();
  show("ports-note", ports.length ? `the present rate, and the peak of ${status.window / SECOND} s; ` +
    `sparklines show ${status.history / SECOND} s, up to the link's rate` : "");
  show("ports", !ports.length ? absence(status, "hca", "RDMA ports") : table(ports, [
    ["Port", "", ({keys, values}) =>
      [element("b", "", `${keys.device}/${keys.port}`), note(values.netdev)]],
    ["State", "", (port) => portState(port)],
    // A link that is down still reports some rate.
    ["Link", "", (port) => value(port, "state") === PORT_DOWN ? ["–"] : [
      bitRate(value(port, "link_rate_bytes_per_second")), note(port.values.width, port.values.speed)]],
    ["Transmit", "", (port) => flow(status, port, "transmit")],
    ["Receive", "", (port) => flow(status, port, "receive")],
    ["Errors", "", (port) => errors(status, port, columns)],
    ["Other end", "", ({values}) => values.peer_port ? [words(values.peer_system),
      note(values.peer_board, values.peer_chip, "port", values.peer_port)] : []],
  ], {key: identity, tone: toneOf}));
}
