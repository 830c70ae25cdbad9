// Builds the status page's elements, and brings those on the screen up to date. What the daemon
// sends only ever becomes a text node, and what it leaves out is shown as a dash, never as zero.

/** @typedef {Node | string} Child */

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

/** Says what an element stands for, so that it stays the same element when its place changes.
 * @param {string} key @param {HTMLElement} made */
function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

/** @param {Node} node */
const keyOfNode = (node) =>
  `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key ?? "" : ""}`;

/** @param {Node} shown @param {Node} wanted */
function patch(shown, wanted) {
  if (!(shown instanceof Element && wanted instanceof Element)) {
    if (shown.nodeValue !== wanted.nodeValue) shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) {
    // It is the reader who opens a <details>.
    if (name !== "open" && !wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const {name, value: text} of wanted.attributes) {
    if (shown.getAttribute(name) !== text) shown.setAttribute(name, text);
  }
  patchChildren(shown, [...wanted.childNodes]);
}

/** @param {Element} parent @param {Node[]} wanted */
function patchChildren(parent, wanted) {
  const spare = grouped([...parent.childNodes], keyOfNode);
  const children = wanted.map((node) => {
    const shown = spare.get(keyOfNode(node))?.shift();
    if (shown) patch(shown, node);
    return shown ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();

  // Moving a node ends a selection in it, so the others move around the one that has it.
  const selected = getSelection()?.anchorNode ?? null;
  const fixed = children.find((node) => node.contains(selected));
  let place = parent.firstChild;
  for (const node of children) {
    if (node === fixed || node === place) place = node.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/** Changes only what differs, so a name can be selected and copied while its row goes on changing.
 * @param {string} id @param {...Child} children */
function show(id, ...children) {
  patchChildren(byId(id), [...element("div", "", ...children).childNodes]);
}

/** Whether the text has every word of the filter. @param {string} text */
function passesFilter(text) {
  const filter = /** @type {HTMLInputElement} */ (byId("filter")).value.toLowerCase();
  return filter.split(/\s+/).every((word) => text.toLowerCase().includes(word));
}

/** A column is its title, its class and what fills a cell. One with nothing in it is left out.
 * @template T @param {T[]} rows @param {[string, string, (row: T) => Child[]][]} columns
 * @param {{key?: (row: T) => string, tone?: (row: T) => string, unfiltered?: boolean}} options */
function table(rows, columns, {key, tone, unfiltered} = {}) {
  const filled = columns.map(([title, kind, fill]) => ({title, kind, cells: rows.map(fill)}))
    .filter(({cells}) => cells.some((cell) => cell.length));
  const lines = rows.map((row, index) => keyed(key?.(row) ?? "", element("tr", tone?.(row) ?? "",
    ...filled.map(({title, kind, cells}) => keyed(title, element("td", kind, ...cells[index]))))))
    .filter((line) => unfiltered || passesFilter(line.textContent ?? ""));
  if (!lines.length) return element("p", "", rows.length ? "Nothing matches the filter." : "None.");
  return element("table", "",
    element("thead", "", element("tr", "",
      ...filled.map(({title, kind}) => element("th", kind, title)))),
    element("tbody", "", ...lines));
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

