"""The fleet. Whatever spans time reads recorded series, and every list is bounded or of faults."""
from panels import Column, Json, dashboard, graph, link, stat, stroke, table
from queries import (AGO, CABLE, CELSIUS, COUNT, JOB, LARGE, MODULE, NODE, PEER, PLACE, PORT, RATIO,
                     SEVERITY, SHARE, WORST, collector_up, count_or_zero, raised_events, severities,
                     since, unacknowledged, with_labels, with_module, with_peer)

HARDWARE = "hca_port_condition|hca_node_condition"
WATCHED = collector_up("hca")
SILENT = (f'label_replace(up{{{JOB}}} == 0, "collector", "(the exporter)", "", "")'
          f" or hca_exporter_collector_up{{{JOB}}} == 0"
          f' or label_replace(hca_exporter_build_info{{{JOB}, plugin_abi="1.0"}}, "collector",'
          ' "(too old to list its conditions)", "", "")')
RAISED = with_labels(severities(HARDWARE, JOB), f"hca_port_cable_info{{{JOB}}}", PORT, "cable")


def worst_modules(title: str, about: str, heading: str, query: str, settings: Json) -> Json:
    ranked = with_module(f"topk({WORST}, {query})", f"hca_port_module_info{{{JOB}}}", PORT)
    return table(title, f"{about} It needs --collector.hca.phy. {WORST} at most.",
                 [*PLACE, Column(heading, ranked, settings), *MODULE], heading, width=12,
                 empty="None is read")


def worst(title: str, about: str, rule: str, heading: str, settings: Json, scale: str = "") -> Json:
    query = f"topk({WORST}, max_over_time({rule}{{{JOB}}}[$__range]){scale} > 0)"
    return table(title, f"{about} The highest five-minute mean in the time range; {WORST} at most.",
                 [*PLACE, Column(heading, with_peer(query), settings), *PEER], heading, width=12,
                 empty="None counted")


DASHBOARD = dashboard("fleet", "HCA / Fleet", "The worst ports of all nodes first.", [], [
    raised_events(HARDWARE, f'{JOB}, severity="critical"', "{{instance}} {{subject}}"),
], [
    stat("Critical", "Ports that are down or flapping, and nodes that are short of ports, unless "
         "that is acknowledged.",
         count_or_zero(unacknowledged(HARDWARE, JOB, "critical"), WATCHED), "red"),
    stat("Warnings", "Such as links that are degraded or damage data, unless acknowledged.",
         count_or_zero(unacknowledged(HARDWARE, JOB, "warning"), WATCHED), "orange"),
    stat("Nodes not watched", "Nodes whose exporter, or one of its collectors, does not report.",
         count_or_zero(f"count by (instance) ({SILENT})", f"up{{{JOB}}}"), "purple"),
    {**stat("Hung jobs", "OpenMP jobs that hang on some node.", count_or_zero(
        f'count by (job_id, pid) (omp_condition_info{{{JOB}, '
        'condition=~"deadlocked|stalled|no_progress"})',
        collector_up("openmp")), "orange"), **link("jobs", "The jobs")},
    stat("Nodes", "Nodes whose adapters are being read.", f"count({WATCHED})"),
    stat("Active ports", "Ports in the state Active.",
         count_or_zero(f"hca_port_state{{{JOB}}} == 4", WATCHED)),
    table("Raised now", "Every hardware condition, the worst first. Click a node for its errors, "
          "or a cable for both of its ends.",
          [Column("Severity", RAISED, SEVERITY), Column("Condition", "condition"), NODE,
           Column("Where", "subject"), Column("Evidence", "evidence"),
           Column("Since", since(HARDWARE, JOB), AGO), CABLE], "Severity",
          empty="No condition is raised"),
    worst("Worst cables: physical errors", "Errors that point to this link's cable or modules.",
          "port:hca_physical_errors:rate5m", "Per hour", COUNT, " * 3600"),
    worst("Worst cables: lost FEC blocks", "Blocks that error correction could not repair: on EDR "
          "and later, the first sign of a bad cable.",
          "port:hca_fec_uncorrectable_blocks:rate5m", "Per hour", COUNT, " * 3600"),
    worst("Most congested ports", "Ticks a second with data to send and no credit. A tick's length "
          "depends on the hardware, so compare like ports.",
          "port:hca_transmit_wait_ticks:rate5m", "Ticks/s", LARGE),
    worst("Busiest ports", "The busier direction, as a share of the link's rate.",
          "port:hca_utilization:ratio5m", "Use", SHARE),
    worst_modules("Worst cables: bit errors", "Bit errors that are left after error correction.",
                  "Error ratio", f'hca_port_bit_error_ratio{{{JOB}, stage="effective"}} > 0',
                  RATIO),
    worst_modules("Hottest modules", "A module that runs hot ages fast.", "Temperature",
                  f"hca_port_module_temperature_celsius{{{JOB}}}", CELSIUS),
    graph("Throughput", "The sum over all ports.", "bps",
          {"transmit": f"8 * job:hca_transmit_bytes:rate5m{{{JOB}}}",
           "receive": f"8 * job:hca_receive_bytes:rate5m{{{JOB}}}"}, width=8,
          styles={"transmit": stroke("blue"), "receive": stroke("green")}),
    graph("Ports with a condition", "Many at once point to a switch or the subnet manager.",
          "short", {"{{condition}}": f"job_condition:hca_port_condition:sum{{{JOB}}} > 0"},
          width=8, empty="None", stacked=True,
          styles={".": stroke("yellow"), "errors": stroke("orange"), "stale": stroke("purple"),
                  "down|flapping": stroke("red")}),
    table("Not watched", "What does not report. Its ports are in no other panel.",
          [NODE, Column("Silent", "collector"),
           Column("", SILENT)], width=8, empty="All report"),
])
