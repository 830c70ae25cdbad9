// Asks for the modules and bit error ratios of ports, the host's or the fabric's, and draws them.
// It finds them by their families on /metrics, which both collectors name alike.

/**
 * One value. `family` is what follows "port_", and `labels` has its lane or its stage.
 * @typedef {{family: string, name: string, labels: Keys, value: number | string}} Reading
 * @typedef {{name: string, readings: Reading[]}} ModulePort
 */

const MODULE_FAMILY = /_port_(module_(info|temperature_celsius|\w+_power_watts)|bit_error_ratio)$/;
const MODULE_REFRESH_MILLISECONDS = 6000; // they are read once a minute

/** @type {Map<string, {only: string, due: number, ports: Map<string, Reading[]>}>} */
const moduleCache = new Map();

/** @param {Row} row @param {Column[]} columns @returns {Reading[]} */
function readingsOf(row, columns) {
  return columns.filter(({name}) => name in row.values).map(({name, metric, labels}) => ({
    family: metric?.match(MODULE_FAMILY)?.[1] ?? "", name, value: row.values[name] ?? "",
    labels: {...row.keys, ...Object.fromEntries(
      [...(labels ?? "").matchAll(/(\w+)="(.*?)"/g)].map((found) => found.slice(1)))},
  }));
}

/** @param {Reading} reading */
const portOfReading = ({labels}) =>
  "device" in labels ? [labels.device, labels.port].join("\t") : placeOf(labels);

/** By the port's keys. @param {Status} status @param {string} collector
 * @param {string} only a line of keys for each port; all if it is empty */
async function askModules(status, collector, only = "") {
  const cached = moduleCache.get(collector);
  if (cached?.only === only && performance.now() < cached.due) return cached.ports;
  const readings = await Promise.all(tablesOf(collector).map(async ({name, columns = []}) => {
    const wanted = columns.filter(({metric}) => MODULE_FAMILY.test(metric ?? ""));
    const rows = !wanted.length ? [] : await askRows(status, collector, name,
      {columns: wanted.map((column) => column.name).join(","), ...only && {only}});
    return rows.flatMap((row) => readingsOf(row, wanted));
  }));
  const ports = grouped(readings.flat(), portOfReading);
  const due = ports.size ? performance.now() + MODULE_REFRESH_MILLISECONDS : 0;
  moduleCache.set(collector, {only, due, ports});
  return ports;
}

/** @param {ModulePort} port @param {string} wanted */
const ofFamily = (port, wanted) => port.readings.filter(({family}) => family === wanted);
/** @param {ModulePort} port @param {string} wanted */
const moduleText = (port, wanted) =>
  ofFamily(port, "module_info").find(({name}) => name === wanted)?.value;

/** Lane by lane. A copper cable has none. @param {ModulePort} port @param {string} direction */
function light(port, direction) {
  const lanes = ofFamily(port, `module_${direction}_power_watts`)
    .sort((a, b) => byName(a.labels.lane, b.labels.lane)).map(({value: watts}) =>
      Number(watts) > 0 ? (10 * Math.log10(1000 * Number(watts))).toFixed(1) : "dark");
  return lanes.length ? [`${lanes.join(", ")} dBm`] : [];
}

/** @param {ModulePort} port */
const bitErrorRatios = (port) => ofFamily(port, "bit_error_ratio").map(({labels, value: ratio}) =>
  element("div", "", `${ratio ? Number(ratio).toExponential(1) : 0} `, toned("faint", labels.stage)));

/** @param {string} title @param {ModulePort[]} ports */
const moduleTable = (title, ports) => table(ports, [
  [title, "", ({name}) => [element("b", "", name)]],
  ["Module", "", (port) => [words(moduleText(port, "vendor"), moduleText(port, "part")) || "–",
    note(moduleText(port, "type"), moduleText(port, "length"))]],
  ["Serial number", "", (port) => [String(moduleText(port, "serial") ?? "–")]],
  ["Temperature", "number", (port) => ofFamily(port, "module_temperature_celsius")
    .map((each) => `${figure(Number(each.value), 1)} °C`)],
  ["Light received", "prose", (port) => light(port, "receive")],
  ["Light sent", "prose", (port) => light(port, "transmit")],
  ["Bit error ratio", "", bitErrorRatios],
], {key: ({name}) => name});

/** @param {Port[]} ports @param {Map<string, Reading[]>} modules */
function drawModules(ports, modules) {
  const listed = ports.filter((port) => modules.has(identity(port))).map((port) =>
    ({name: `${port.keys.device}/${port.keys.port}`, readings: modules.get(identity(port)) ?? []}));
  byId("modules-section").hidden = !listed.length;
  show("modules", moduleTable("Port", listed));
}
