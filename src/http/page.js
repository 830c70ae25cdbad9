// The status page: asks the daemon every two seconds, and draws the header, the events and the
// collectors. It is served as one script, after the files page_*.js.

/**
 * All that one refresh was told.
 * @typedef {{status: Status, ports: Port[], modules: Map<string, Reading[]>, jobs: Item[],
 *   collectors: Row[], events: JournalEvent[], fabric?: Fabric}} Answers
 */

const REFRESH_MILLISECONDS = 2000;
const MOST_EVENTS = 30;
const MOST_KINDS_IN_TITLE = 4;

/** @type {Answers | undefined} */
let answers;

/** @param {JournalEvent[]} events */
function drawEvents(events) {
  /** @param {JournalEvent} each */
  const tone = ({event, severity}) =>
    event === "raised" ? severity ?? "" : event === "cleared" ? "ok" : "faint";
  show("events", table([...events].reverse(), [
    ["When", "", ({time}) => [dated(time)]],
    ["Event", "", (each) => [toned(tone(each), words(each.event, each.condition))]],
    ["Where", "prose", ({subject}) => [subject]],
    ["Evidence", "prose", ({evidence}) => [evidence ?? ""]],
  ], {key: ({id}) => String(id)}));
}

/** @param {Status} status @param {Row[]} rows the exporter's own table of collectors */
function drawCollectors(status, rows) {
  /** @param {Collector} collector */
  const own = ({name}) => rows.find(({keys}) => keys.collector === name);
  const collectors = status.collectors.filter(own);
  show("version", `hca-exporter ${status.version}`);
  show("collectors", !collectors.length ? element("p", "", "None is enabled.") :
    table(collectors, [
      ["Collector", "", ({name}) => [element("b", "", name)]],
      ["State", "", ({state}) => [state === "up" ? toned("ok", state) : tag("unknown", state)]],
      ["Last round", "number", (each) => [`${figure(1000 * value(own(each), "duration"), 1)} ms`]],
      ["Restarts", "number", (each) => [figure(value(own(each), "restarts"))]],
      ["Purpose", "prose", ({help}) => [help ?? ""]],
    ], {key: ({name}) => name, tone: ({state}) => state === "up" ? "" : "unknown",
      unfiltered: true}));
}

/** @param {string} tone @param {string} badge @param {string[]} kinds */
function drawBadge(tone, badge, kinds = []) {
  byId("verdict").className = `badge ${tone}`;
  show("verdict", badge);
  document.title = words(badge, byId("host").textContent) +
    (kinds.length ? `: ${kinds.slice(0, MOST_KINDS_IN_TITLE).join(", ")}` : "");
}

/** The verdict is the daemon's. It is OK on a node with a hung job, or with no link that was ever
 * up, since neither should drain the node. The badge then says so too, and is not green.
 * @param {Answers} answers */
function drawHeader({status, ports}) {
  const active = ports.filter((port) => value(port, "state") === PORT_ACTIVE).length;
  const counted = collectorOf(status, "hca")?.state === "up" && !ports.some(({stale}) => stale);
  const verdict = status.verdict.status;
  const watched = collectorOf(status, "hca") ?? collectorOf(status, "fabric");
  const kinds = [...counted && !active ? ["no active port"] : [],
    ...watched ? [] : ["no port is watched"], ...countKinds(status)];
  const qualified = verdict === "ok" && kinds.length > 0;
  show("host", status.host);
  show("summary", [...counted && ports.length ? [`${active} of ${ports.length} ports active`] : [],
    ...qualified ? [] : countKinds(status).slice(0, MOST_KINDS_IN_TITLE)].join(" · "));
  if (qualified) drawBadge("notice", `OK, but ${kinds.slice(0, MOST_KINDS_IN_TITLE).join(", ")}`);
  else drawBadge(verdict, verdict.toUpperCase(), kinds);
}

function drawSections() {
  if (!answers) return;
  const {status, ports, modules, jobs, collectors, events, fabric} = answers;
  drawConditions(status);
  drawFabric(status, fabric);
  drawPorts(status, ports);
  drawModules(ports, modules);
  drawJobs(status, jobs);
  drawEvents(events);
  drawCollectors(status, collectors);
}

async function refresh() {
  const status = await askStatus();
  const [ports, modules, jobs, collectors, journal, fabric] = await Promise.all([
    askPorts(status), askModules(status, "hca"), askRows(status, "openmp", "job"),
    askRows(status, "exporter", "collector"),
    // While a long write holds the journal, the last events stay.
    ask("events", {last: String(MOST_EVENTS)}).catch(() => ({events: answers?.events ?? []})),
    askFabric(status)]);
  answers = {status, ports, modules, jobs: withConditions(jobs, status, "openmp"), collectors,
    events: journal.events, fabric};
  show("updated", `as of ${new Date().toLocaleTimeString("en-GB")}`);
  drawHeader(answers);
  drawSections();
}

/** A request times out while the browser asks for a password. One that is made without credentials
 * gets the 401 itself. @param {Error} error */
async function explain(error) {
  const cause = error.name !== "TimeoutError" ? error :
    await ask("status", {brief: "1"}, "omit").then(() => error, (again) => again);
  if (!(cause instanceof Refusal)) return `hca-exporter does not answer (${error.message}).`;
  return cause.status === 401 ? "hca-exporter wants a user and password: reload this page to log in." :
    `hca-exporter answers with an error (${cause.message}).`;
}

/** @param {string} reason empty once the daemon answers again */
function drawFailure(reason) {
  byId("failure").hidden = !reason;
  show("failure", reason && `${reason} What is below is old. This page keeps trying.`);
  byId("main").classList.toggle("old", Boolean(reason));
  if (!reason) return;
  catalogueStamp = ""; // it may come back as another build
  show("summary");
  drawBadge("unknown", "UNKNOWN");
}

// A tab in the background asks nothing, so its title must not go on saying "OK".
async function poll() {
  if (document.hidden) document.title = byId("host").textContent ?? "";
  else drawFailure(await refresh().then(() => "", explain));
  setTimeout(poll, REFRESH_MILLISECONDS);
}

byId("filter").addEventListener("input", drawSections);
poll();
