// Makes the dashboards' tables as Grafana would. It reads [{transformations, results}] on its input,
// where `results` has Prometheus's answer to each of a panel's queries by refId, and prints the
// frames that each panel is left with, as {names, rows}.
globalThis.navigator ??= {languages: ["en"]};
globalThis.window ??= globalThis;

// The package's index wants a browser, and does not export the transformers themselves.
const library = `${process.argv[2]}/@grafana/data/dist/cjs`;
const {transformDataFrame} = require(`${library}/transformations/transformDataFrame.cjs`);
const {standardTransformers} = require(`${library}/transformations/transformers.cjs`);
const {standardTransformersRegistry} =
  require(`${library}/transformations/standardTransformersRegistry.cjs`);
const {getFieldDisplayName} = require(`${library}/field/fieldState.cjs`);

standardTransformersRegistry.setInit(() => [...new Set(Object.values(standardTransformers))]
  .map((each) => ({id: each.id, name: each.name, transformation: () => each})));

// The shape that Grafana's Prometheus data source gives a query whose format is "table".
function frameOf(refId, series, alone) {
  const labels = [...new Set(series.flatMap(({metric}) => Object.keys(metric)))].sort();
  const field = (name, type, read) => ({name, type, config: {}, values: series.map(read)});
  return {refId, length: series.length, fields: [
    field("Time", "time", ({value}) => 1000 * value[0]),
    ...labels.map((label) => field(label, "string", ({metric}) => metric[label] ?? "")),
    field(alone ? "Value" : `Value #${refId}`, "number", ({value}) => Number(value[1]))]};
}

async function tablesOf({transformations, results}) {
  for (const {id} of transformations) standardTransformersRegistry.get(id); // else it is skipped
  const answers = Object.entries(results);
  const frames = answers.map(([refId, series]) => frameOf(refId, series, answers.length === 1));
  const made = await new Promise((next, error) =>
    transformDataFrame(transformations, frames).subscribe({next, error}));
  return made.map((frame) => ({
    names: frame.fields.map((field) => getFieldDisplayName(field, frame, made)),
    rows: Array.from({length: frame.length},
      (_, row) => frame.fields.map(({values}) => values[row] ?? null)),
  }));
}

Promise.all(JSON.parse(require("fs").readFileSync(0, "utf8")).map(tablesOf))
  .then((tables) => console.log(JSON.stringify(tables)));
