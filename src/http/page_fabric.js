// Asks for the fabric's facts and cables, and draws them.

/**
 * A switch, or a board of one.
 * @typedef {{name: string, system: string, board: string, neighbours: Set<Box>, hosts: number,
 *   tier: number, x: number, y: number, conditions: Condition[]}} Box
 * @typedef {{boxes: Map<string, Box>, cables: Map<string, Box[]>,
 *   farEnds: Map<string, string>}} Layout
 * @typedef {{survey?: Row, plan?: Row, managers: Row[], findings: Row[], layout: Layout,
 *   modules: Map<string, Reading[]>}} Fabric
 */

const MOST_CABLES = 20;
const MOST_PENDING = 10;
const MOST_PLAIN_LINES = 300; // more healthy ones would hide the bad
const CABLES_A_SECOND = 500; // a large fabric's cables are asked for less often
const PICTURE = {width: 1200, margin: 70, tierGap: 56, namedUpTo: 48, namedInRow: 12, inRow: 50};

/** @type {{stamp: number, due: number, layout: Layout}} */
let fabricCache = {stamp: NaN, due: 0, layout: layOut([])};

/** @param {Record<string, unknown> | undefined} keys */
const placeOf = (keys) => [keys?.system, keys?.board, keys?.chip, keys?.port].join("\t");

/** Tier 0 has the hosts, and each next is one cable further from them. @param {Box[]} boxes */
function findTiers(boxes) {
  // A spine may have a host or two of its own, such as the subnet manager's.
  const fewest = Math.max(1, boxes.reduce((most, {hosts}) => Math.max(most, hosts), 0) / 8);
  const queue = boxes.filter(({hosts}) => hosts >= fewest);
  for (const box of queue) box.tier = 0;
  for (const box of queue) {
    for (const next of box.neighbours) {
      if (next.tier >= 0) continue;
      next.tier = box.tier + 1;
      queue.push(next);
    }
  }
  // A leaf with few hosts or none is cabled as a full one is.
  for (const box of boxes.filter(({tier}) => tier === 2)) {
    const uplinks = [...box.neighbours];
    if ([...uplinks[0].neighbours].some((leaf) =>
      leaf.tier === 0 && uplinks.every((each) => leaf.neighbours.has(each)))) box.tier = 0;
  }
  for (const box of boxes) box.tier = Math.max(box.tier, 0);
}

/** @param {Row[]} rows of the table of cables @returns {Layout} */
function layOut(rows) {
  /** @type {Layout} */
  const {boxes, cables, farEnds} = {boxes: new Map(), cables: new Map(), farEnds: new Map()};
  /** @param {unknown} system @param {unknown} board */
  function boxOf(system, board) {
    const name = words(system, board);
    const box = boxes.get(name) ?? {name, system: String(system), board: String(board),
      neighbours: new Set(), hosts: 0, tier: -1, x: 0, y: 0, conditions: []};
    boxes.set(name, box);
    return box;
  }
  for (const {keys, values} of rows.filter(({stale}) => !stale)) {
    const near = boxOf(keys.system, keys.board);
    const far = values.peer_type === "switch" ? boxOf(values.peer_system, values.peer_board) : near;
    if (values.peer_type !== "switch") near.hosts++;
    near.neighbours.add(far).delete(near);
    far.neighbours.add(near).delete(far);
    const first = placeOf(keys);
    const second = placeOf({system: values.peer_system, board: values.peer_board,
      chip: values.peer_chip, port: values.peer_port});
    cables.set(first, [near, far]).set(second, [near, far]);
    farEnds.set(first, second).set(second, first);
  }
  findTiers([...boxes.values()]);
  return {boxes, cables, farEnds};
}

/** A wide tier wraps. Returns the tiers' titles, the boxes' size and the height of all.
 * @param {Box[]} boxes */
function arrange(boxes) {
  const named = boxes.length <= PICTURE.namedUpTo;
  const [inRow, rowHeight] = named ? [PICTURE.namedInRow, 30] : [PICTURE.inRow, 18];
  const step = (PICTURE.width - PICTURE.margin) / inRow;
  const titles = [];
  let y = 24;
  for (const tier of [...new Set(boxes.map((box) => box.tier))].sort((a, b) => b - a)) {
    const members = boxes.filter((box) => box.tier === tier)
      .sort((a, b) => byName(a.name, b.name));
    const columns = Math.min(members.length, inRow);
    members.forEach((box, index) => {
      box.x = PICTURE.margin + (index % columns + 0.5) * step * inRow / columns;
      box.y = y + Math.floor(index / columns) * rowHeight;
    });
    titles.push(caption(8, y, "start", tier ? `Tier ${tier + 1}` : "Leaves"));
    y += (Math.ceil(members.length / columns) - 1) * rowHeight + PICTURE.tierGap + rowHeight;
  }
  return {titles, named, width: step - 6, height: rowHeight - 6, total: y - PICTURE.tierGap + 8};
}

/** @param {number} x @param {number} y @param {string} anchor @param {string} text */
const caption = (x, y, anchor, text) =>
  shape("text", {x, y, "text-anchor": anchor}, document.createTextNode(text));
/** @param {string} text */
const tooltip = (text) => shape("title", {}, document.createTextNode(text));
/** @param {Condition} each */
const sentence = (each) => `${each.subject}: ${each.condition}`;

/** @param {Box[]} ends @param {string} tone @param {...Node} children */
const line = ([one, other], tone, ...children) =>
  shape("line", {class: tone, x1: one.x, y1: one.y, x2: other.x, y2: other.y}, ...children);

/** Gives each box its conditions, worst first, and returns a line for each that is between two.
 * @param {Layout} layout @param {Condition[]} conditions */
function markFaults({boxes, cables}, conditions) {
  const lines = [];
  for (const box of boxes.values()) box.conditions = [];
  for (const each of conditions) {
    const ends = cables.get(placeOf(each.keys)) ?? [...boxes.values()].filter(({system, board}) =>
      system === each.keys?.system && [board, ""].includes(each.keys.board));
    for (const box of new Set(ends)) box.conditions.push(each);
    if (cables.has(placeOf(each.keys)) && ends[0] !== ends[1]) {
      lines.unshift(line(ends, each.status, tooltip(sentence(each))));
    }
  }
  return lines;
}

/** @param {Layout} layout @param {Condition[]} conditions */
function drawPicture(layout, conditions) {
  const boxes = [...layout.boxes.values()];
  const {titles, named, width, height, total} = arrange(boxes);
  const pairs = boxes.flatMap((box) =>
    [...box.neighbours].filter(({name}) => name > box.name).map((other) => [box, other]));
  const plain = pairs.length <= MOST_PLAIN_LINES ? pairs.map((pair) => line(pair, "plain")) : [];
  const faults = markFaults(layout, conditions);
  const drawn = boxes.map((box) => shape("g", {class: box.conditions[0]?.status ?? "plain"},
    tooltip([`${box.name}, with ${box.hosts} host links`,
      ...box.conditions.slice(0, MOST_CABLES).map(sentence)].join("\n")),
    shape("rect", {x: box.x - width / 2, y: box.y - height / 2, width, height, rx: 2}),
    ...named ? [caption(box.x, box.y, "middle",
      box.name.length > 13 ? `…${box.name.slice(-12)}` : box.name)] : []));
  show("fabric-picture", ...!boxes.length ? [] : [
    shape("svg", {viewBox: `0 0 ${PICTURE.width} ${total}`, role: "img",
      "aria-label": "The switches by tier"}, ...titles, ...plain, ...faults, ...drawn),
    element("p", "", `${figure(boxes.length)} switches and boards by tier. Colour marks a bad cable ` +
      `and its switches; point at one for its name.${plain.length || !pairs.length ? "" :
        " Healthy cables are not drawn."}`)]);
}

/** @param {Row | undefined} survey @param {Row | undefined} plan @param {Row[]} managers */
function drawFacts(survey, plan, managers) {
  const known = Number.isFinite(value(survey, "chips"));
  const swept = Number.isFinite(value(survey, "ports_read"));
  const unanswered = value(survey, "ports_unanswered");
  const current = managers.filter(({stale}) => !stale);
  show("fabric-facts", table([0], [
    ["Size", "", () => [`${figure(value(survey, "chips"))} chips`,
      note(figure(value(survey, "cables")), "cables")]],
    ["Subnet managers", "", () => !known ? ["–"] : !current.length ? [tag("critical", "none")] :
      current.map(({keys, values}) => element("div", "", `${values.system ?? keys.guid} `,
        toned(values.state === "master" ? "ok" : "faint", String(values.state ?? "silent"))))],
    ["Plan", "prose", () => !plan ? ["none"] : [String(plan.values.message ?? "–"),
      note(figure(value(plan, "cables")), "cables")]],
    ["Last sweep", "", () => [value(survey, "timestamp") ? dated(value(survey, "timestamp")) : "–",
      note(swept && `${figure(value(survey, "ports_read"))} ports in ` +
        `${figure(value(survey, "sweep_seconds"), 2)} s`, unanswered && `(${unanswered} unanswered)`)]],
  ], {unfiltered: true}));
}

/** The worst cables and switches. @param {Status} status */
function worstOfFabric(status) {
  /** @param {Condition} each */
  const excess = ({value: seen, limit}) => seen && limit ? Math.max(seen / limit, limit / seen) : 1;
  const order = [...new Set(status.verdict.conditions.map((each) => each.status))];
  return conditionsOf(status, "fabric").filter((each) => each.keys?.system &&
    passesFilter(words(kindOf(each), each.subject, each.evidence)))
    .sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status) || excess(b) - excess(a) ||
      byName(a.subject, b.subject)).slice(0, MOST_CABLES);
}

/** Both ends of each. @param {Condition[]} conditions @param {Layout} layout */
const endsOf = (conditions, {farEnds}) => [...new Set(conditions.filter(({keys}) => keys?.port)
  .map(({keys}) => placeOf(keys)).flatMap((near) => [near, farEnds.get(near) ?? near]))];

/** @param {Condition[]} worst @param {Fabric} fabric */
function drawWorst(worst, {layout, modules, findings}) {
  show("fabric-worst", !worst.length ? "" : table(worst, [
    ["Worst cables and switches", "prose", (each) => [each.subject]],
    ["Condition", "", (each) => [tag(each.status, each.condition)]],
    ["Evidence", "prose", (each) => each.evidence === each.subject ? [] : [each.evidence ?? ""]],
  ], {key: (each) => words(each.condition, identity(each)), tone: (each) => each.status,
    unfiltered: true}));
  const ends = endsOf(worst, layout).filter((place) => modules.has(place)).map((place) =>
    ({name: place.split("\t").filter(Boolean).join("/"), readings: modules.get(place) ?? []}));
  show("fabric-modules", ends.length ? moduleTable("Their ends", ends) : "");
  // Of a finding's conditions, only the one that it is about to raise is zero.
  const pending = findings.filter(({values}) => Object.values(values).includes(0));
  show("fabric-pending", !pending.length ? "" : table(pending.slice(0, MOST_PENDING), [
    [`Findings that wait to be confirmed (${figure(pending.length)})`, "prose",
      ({values}) => [String(values.message)]]], {key: identity}));
}

/** @param {Status} status @returns {Promise<Fabric | undefined>} */
async function askFabric(status) {
  if (!collectorOf(status, "fabric")) return undefined;
  const [[survey], [plan], managers, findings] = await Promise.all(
    ["status", "plan", "managers", "findings"].map((name) => askRows(status, "fabric", name)));
  const stamp = value(survey, "timestamp");
  if (stamp !== fabricCache.stamp && performance.now() >= fabricCache.due) {
    const rows = await askRows(status, "fabric", "cables",
      {columns: "peer_system,peer_board,peer_chip,peer_port,peer_type"});
    fabricCache = {stamp, due: performance.now() + 1000 * rows.length / CABLES_A_SECOND,
      layout: layOut(rows)};
  }
  const {layout} = fabricCache;
  const ends = endsOf(worstOfFabric(status), layout).sort().join("\n");
  const modules = ends ? await askModules(status, "fabric", ends) : new Map();
  return {survey, plan, managers, findings, layout, modules};
}

/** @param {Status} status @param {Fabric | undefined} fabric */
function drawFabric(status, fabric) {
  byId("fabric").hidden = !fabric;
  if (!fabric) return;
  drawFacts(fabric.survey, fabric.plan, fabric.managers);
  drawPicture(fabric.layout, conditionsOf(status, "fabric"));
  drawWorst(worstOfFabric(status), fabric);
}
