// Draws the conditions of the daemon's verdict, a row for each kind.

const LISTED_OF_A_KIND = 4; // the rest are folded, so that one kind cannot push the others away

/** @param {Condition} each */
function particulars({subject, meaning, evidence, since, unconfirmed, why}) {
  const parts = [evidence !== meaning && !subject.includes(evidence ?? "") && evidence,
    since && `since ${dated(since)}`,
    unconfirmed && "unconfirmed", why && `acknowledged: ${why}`];
  return keyed(subject,
    element("div", "", element("b", "", subject), note(parts.filter(Boolean).join("; "))));
}

/** @param {Condition} each */
const kindOf = (each) => words(each.collector, each.condition, each.status);

/** @param {Condition[]} alike */
function places(alike) {
  const all = [...alike].sort((a, b) => byName(a.subject, b.subject)).map(particulars);
  const rest = all.slice(LISTED_OF_A_KIND);
  return [...all.slice(0, LISTED_OF_A_KIND), ...!rest.length ? [] :
    [element("details", "", element("summary", "", `and ${figure(rest.length)} more`), ...rest)]];
}

/** @param {Status} status */
function drawConditions({verdict}) {
  const passing = verdict.conditions.filter((each) =>
    passesFilter(words(kindOf(each), each.subject, each.evidence)));
  const none = verdict.conditions.length ? "Nothing matches the filter." : "None is raised.";
  show("conditions", !passing.length ? element("p", "", none) :
    table([...grouped(passing, kindOf).values()], [
      ["Severity", "", ([each]) => [tag(each.status, each.status)]],
      ["Where", "prose", places],
      ["What is wrong", "prose", ([each]) =>
        [element("b", "", each.condition), each.meaning ? `: ${each.meaning}` : ""]],
      ["What to try", "prose", ([each]) => [each.advice ?? ""]],
    ], {key: ([each]) => kindOf(each), tone: ([each]) => each.status, unfiltered: true}),
  verdict.omitted ? element("p", "", `And ${figure(verdict.omitted)} more, which /metrics has.`) : "");
}

/** Such as "126 down", worst first, without what is acknowledged. @param {Status} status */
function countKinds({verdict}) {
  const open = verdict.conditions.filter((each) => each.status !== "acknowledged");
  return [...grouped(open, (each) => each.condition)]
    .map(([name, alike]) => words(alike.length > 1 && figure(alike.length), name));
}
