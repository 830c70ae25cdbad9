"""OpenMP jobs, and traced runs."""
from panels import Column, dashboard, graph, link, row, stroke, table, variable, words
from queries import (CABLE, COUNT, JOB, LARGE, NODE, PEER, PLACE, PORT, SHARE, STATE, WORST,
                     raised_events, with_labels, with_peer)

JOBS = f'{JOB}, instance=~"$instance", job_id=~"$job_id"'
RUNS = f'{JOB}, application=~"$application"'
KEYS = "instance, job_id, pid, command"
NAMES = [Column("Job", "job_id", link("jobs", "This job alone", job_id="job_id")),
         Column("Command", "command"), Column("Process", "pid"), NODE]
STATE_COLORS = {"work": "green", "serial": "blue", "barrier": "orange", "taskwait": "yellow",
                "lock": "red", "idle": "#808080", "unknown": "purple"}
RAISED = (f'2 * omp_condition_info{{{JOBS}, condition=~"deadlocked|stalled|no_progress"}}'
          f" or 1 * omp_condition_info{{{JOBS}}}")
SECONDS = {"unit": "s"}


def rate(family: str, more: str = "", span: str = "$__rate_interval") -> str:
    return f"rate({family}{{{JOBS}{more}}}[{span}])"


WAITING = rate("omp_thread_seconds_total", ', state=~"barrier|lock"', "5m")
WASTERS = (f"topk({WORST}, sum by ({KEYS}) ({WAITING})"
           f" and on ({KEYS}) omp_processes{{{JOBS}}} > 0)")


def of_wasters(query: str) -> str:
    return f"max by ({KEYS}) ({query}) and {WASTERS}"


NODES = f'{JOB}, instance=~"$instance"'
MOST_LINKS = 100
ERRORS = f"3600 * max by ({PORT}) (port:hca_physical_errors:rate5m{{{NODES}}})"
# The adapters on which it has queue pairs. Where those are not known, all of its nodes' adapters.
LINKS = (f"topk({MOST_LINKS}, {ERRORS} and on (instance, device)"
         f' hca_device_queue_pairs{{{JOBS}, job_id!=""}}'
         f" or {ERRORS} and on (instance) hca_job_info{{{JOBS}}}"
         f" unless on (instance) hca_device_queue_pairs{{{NODES}}})")
CABLED = with_labels(with_peer(LINKS, f"hca_port_peer_info{{{NODES}}}"),
                     f"hca_port_cable_info{{{NODES}}}", PORT, "cable")


def of_links(family: str) -> str:
    return f"max by ({PORT}) ({family}{{{NODES}}}) and {LINKS}"


def run(family: str) -> str:
    return f"max by (application) ({family}{{{RUNS}}})"


def region(family: str) -> str:
    by = "max by (application, kind, region)"
    return (f"{by} ({family}{{{RUNS}}})"
            f" and topk({WORST}, {by} (otf2_region_exclusive_seconds{{{RUNS}}}))")


DASHBOARD = dashboard("jobs", "HCA / Jobs", "OpenMP jobs, and runs that left an OTF2 trace.", [
    variable("instance", "Node", f"hca_exporter_build_info{{{JOB}}}"),
    variable("job_id", "Batch job", f"hca_job_info{{{NODES}}}"),
    variable("application", "Traced application", f"otf2_ranks{{{JOB}}}"),
], [
    raised_events("omp_condition", JOBS, "{{instance}} {{subject}}"),
], [
    table("Sick jobs", "Hung jobs first, then those that waste CPUs. The node is not at fault.",
          [Column("Verdict", with_labels(RAISED, f"omp_info{{{JOBS}}}", KEYS, "user"),
                  words((1, "wasteful", "blue"), (2, "hung", "red"))),
           Column("Condition", "condition"), Column("User", "user"), *NAMES,
           Column("Evidence", "evidence")], "Verdict",
          empty="No job has a condition"),
    table("Its links", "The ports that the chosen jobs use, as means of five minutes. One bad link "
          f"slows a whole job. The {MOST_LINKS} with most physical errors.",
          [*PLACE, Column("State", of_links("hca_port_state"), STATE),
           Column("Errors an hour", CABLED, COUNT),
           Column("Wait ticks/s", of_links("port:hca_transmit_wait_ticks:rate5m"), LARGE),
           Column("Use", of_links("port:hca_utilization:ratio5m"), SHARE), *PEER, CABLE],
          "Errors an hour", empty="No batch job is running"),
    graph("Threads by state", "The mean number of threads in each state. A thread that spins at a "
          "barrier looks busy to top, and shows here as waiting.", "short",
          {"{{state}}": f"sum by (state) ({rate('omp_thread_seconds_total')})"}, stacked=True,
          styles={state: stroke(color) for state, color in STATE_COLORS.items()}),
    graph("CPUs", "CPUs in use, spinning included, and threads that wait for one.", "short",
          {"in use": f"sum({rate('omp_cpu_seconds_total')})",
           "waiting for a CPU": f"sum({rate('omp_runqueue_wait_seconds_total')})"},
          styles={"in use": stroke("green"), "waiting": stroke("red")}),
    table("Jobs that wait most", f"The {WORST} with most threads at barriers and locks, as means "
          "of five minutes.",
          [*NAMES, Column("Threads waiting", WASTERS, {"unit": "short", "decimals": 1}),
           Column("Threads", of_wasters(f"omp_threads{{{JOBS}}}"), COUNT),
           Column("CPUs busy", of_wasters(rate("omp_cpu_seconds_total", span="5m")),
                  {"unit": "short", "decimals": 1}),
           Column("CPUs allowed", of_wasters(f"omp_allowed_cpus{{{JOBS}}}"), COUNT)],
          "Threads waiting"),
    row("Traced runs"),
    table("Latest run of each application", "Imbalance is how far the slowest rank's time outside "
          "MPI is above the mean.",
          [Column("Application", "application",
                  link("jobs", "Only this", application="application")),
           Column("Ended", f"1000 * {run('otf2_run_timestamp_seconds')}",
                  {"unit": "dateTimeFromNow"}),
           Column("Took", run("otf2_run_seconds"), SECONDS),
           Column("Ranks", run("otf2_ranks"), COUNT),
           Column("In MPI", run("otf2_mpi_ratio"), SHARE),
           Column("Imbalance", run("otf2_imbalance_ratio"), {"unit": "percentunit", "decimals": 0}),
           Column("Slowest rank", run("otf2_slowest_rank"), {"unit": "none"})],
          "Ended", height=6, empty="No trace has been read"),
    table("Where the time went", "Summed over ranks. Own time leaves out what a region called.",
          [Column("Application", "application"), Column("Region", "region", {"custom.width": 220}),
           Column("Kind", "kind"),
           Column("Own time", region("otf2_region_exclusive_seconds"), SECONDS),
           Column("With calls", region("otf2_region_seconds"), SECONDS),
           Column("Calls", region("otf2_region_calls"), COUNT)], "Own time", width=14),
    graph("Run time", "The length of each application's latest run. A step up is a slower run.",
          "s", {"{{application}}": run("otf2_run_seconds")}, width=10),
])
