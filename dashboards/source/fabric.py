"""The fabric. Several hosts may report it, so each query takes the highest of them."""
from panels import Column, Json, dashboard, graph, link, stat, table, variable
from queries import (COUNT, JOB, LARGE, NARROW, PEER, SEVERITY, SHARE, WORST, count_or_zero,
                     severities, with_labels, with_peer)

HERE = f'{JOB}, system=~"$system"'
PORT = "system, board, chip, port"
SYSTEM = Column("System", "system", link("fabric", "Only this system", system="system"))
PLACE = [SYSTEM, Column("Board", "board", NARROW), Column("Chip", "chip"),
         Column("Port", "port", NARROW)]
RAISED = severities("ibfabric_finding_condition", HERE, "switch_missing|unreachable", "unplanned")
FINDINGS = with_labels(f"max by (kind, {PORT}) ({RAISED})", f"ibfabric_finding_info{{{HERE}}}",
                       f"kind, {PORT}", "message")
ERRORS = f"ibfabric_port_errors_total{{{HERE}}}"
# A kind's series starts with its first error, which increase() alone would miss.
NEW_ERRORS = (f"({ERRORS} unless {ERRORS} offset $__range) and on (instance, {PORT})"
              f" ibfabric_port_all_errors_total{{{HERE}}} offset $__range"
              f" or increase({ERRORS}[$__range])")


def rate(family: str, span: str = "5m") -> str:
    return f"max by ({PORT}) (rate(ibfabric_port_{family}{{{HERE}}}[{span}]))"


def worst(title: str, about: str, heading: str, query: str, settings: Json, *more: Column) -> Json:
    ranked = with_peer(f"topk({WORST}, {query} > 0)", f"ibfabric_port_peer_info{{{HERE}}}", PORT)
    return table(title, f"{about} {WORST} at most.",
                 [*PLACE, *more, Column(heading, ranked, settings), *PEER], heading,
                 empty="None counted")


def highest(family: str) -> str:
    return f"max(ibfabric_{family}{{{JOB}}})"


DASHBOARD = dashboard("fabric", "HCA / Fabric", "The plan's findings, and the worst links.", [
    variable("system", "System", f"ibfabric_port_state{{{JOB}}}"),
], [
    stat("Findings", "Ways in which the fabric differs from its plan. Unknown without a plan.",
         f"sum(max by (kind) (ibfabric_findings{{{JOB}}}))", "orange"),
    stat("Checker faults", "Hosts whose discovery fails, or whose plan cannot be read.",
         count_or_zero(f"ibfabric_condition{{{JOB}}} == 1", f"ibfabric_condition{{{JOB}}}"), "red"),
    stat("Silent ports", "Ports whose counters the last sweep could not read.",
         highest("sweep_unanswered_ports"), "orange"),
    stat("Chips", "Switch chips and adapters that the last discovery found.", highest("chips")),
    stat("Links", "Links that it found, those inside a switch included.", highest("cables")),
    stat("Discovered", "When a discovery last succeeded.",
         f"1000 * {highest('discovery_timestamp_seconds')}", unit="dateTimeFromNow"),
    table("Differences from the plan", "Findings that have persisted, the worst first.",
          [Column("Severity", FINDINGS, {**SEVERITY, "custom.width": 100}),
           Column("Kind", "kind", {"custom.width": 140}),
           Column("System", "system", {**(SYSTEM.settings or {}), "custom.width": 160}),
           Column("Finding", "message")], "Severity", height=6),
    worst("Ports with errors", "Errors in the time range, by kind. A port counts what it receives, "
          "so suspect the cable or either end.", "Errors",
          f"max by ({PORT}, error, class) ({NEW_ERRORS})", COUNT, Column("Error", "error"),
          Column("Class", "class")),
    worst("Lost FEC blocks", "Blocks that error correction could not repair in the time range.",
          "Blocks", f"{rate('fec_uncorrectable_blocks_total', '$__range')} * $__range_s", COUNT),
    worst("Most congested ports", "Ticks a second with data and no credit, over five minutes. The "
          "cause lies beyond the other end.", "Ticks/s", rate("transmit_wait_ticks_total"), LARGE),
    worst("Busiest ports", "Data sent over five minutes, as a share of the link's rate.", "Use",
          f"{rate('transmit_bytes_total')} / max by ({PORT})"
          f" (ibfabric_port_link_rate_bytes_per_second{{{HERE}}} > 0)", SHARE),
    graph("Findings by kind", "When each difference came and went, in the whole fabric.", "short",
          {"{{kind}}": f"max by (kind) (ibfabric_findings{{{JOB}}}) > 0"}, empty="None",
          stacked=True),
    graph("Time to read the fabric", "Both should stay well below the collector's interval.", "s",
          {"discovery": highest("discovery_duration_seconds"),
           "counter sweep": highest("sweep_duration_seconds")}),
])
