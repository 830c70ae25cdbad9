// Draws the OpenMP jobs.

const THREAD_TONES = {
  work: "ok", serial: "notice", barrier: "warning", taskwait: "receive", lock: "critical",
  idle: "faint", unknown: "unknown",
};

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

/** @param {Item} job */
function jobState(job) {
  const [all, stopped] = [value(job, "processes"), value(job, "stopped_processes")];
  if (all === 0) return stateOf(job, toned("faint", "ended"));
  if (!stopped) return stateOf(job, toned("ok", "running"));
  return [...stateOf(job, ""),
    toned("notice", stopped < all ? `${stopped} of ${all} stopped` : "stopped")];
}

/** @param {Status} status @param {Item[]} jobs */
function drawJobs(status, jobs) {
  show("jobs-note", jobs.length ? `means of ${status.window / SECOND} s` : "");
  show("jobs", !jobs.length ? absence(status, "openmp", "OpenMP jobs") : table(jobs, [
    ["Job", "", ({keys, values}) =>
      [element("b", "", keys.job_id || `pid ${keys.pid}`), note(values.user)]],
    ["State", "", jobState],
    ["Command", "", ({keys, values}) => [keys.command, note(values.runtime)]],
    ["Processes", "number", (job) => [figure(value(job, "processes"))]],
    ["Threads", "number", (job) => [figure(value(job, "threads"))]],
    ["CPUs busy", "number", (job) =>
      [`${figure(job.rates.cpu_seconds, 1)} of ${figure(value(job, "allowed_cpus"))}`]],
    ["Thread time", "", threadTime],
  ], {key: identity, tone: toneOf}));
}
