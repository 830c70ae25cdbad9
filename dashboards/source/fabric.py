"""The fabric. Several hosts may report it, so each query takes the highest of them."""
from panels import Column, Json, dashboard, events, graph, link, row, stat, table, variable, words
from queries import (AGO, CABLE, CELSIUS, COUNT, JOB, LARGE, MODULE, NARROW, PEER, RATIO, SEVERITY,
                     SHARE, WORST, count_or_zero, raised_events, severities, since, with_labels,
                     with_module, with_peer)
from queries import FABRIC_PORT as PORT

HERE = f'{JOB}, system=~"$system"'
SYSTEM = Column("System", "system", link("fabric", "Only this system", system="system"))
PLACE = [SYSTEM, Column("Board", "board", NARROW), Column("Chip", "chip"),
         Column("Port", "port", NARROW)]
FINDINGS = f"max by (kind, {PORT}, subject) ({severities('ibfabric_finding_condition', HERE)})"
CONDITIONS = "ibfabric_port_condition|ibfabric_switch_condition|ibfabric_condition"
# A cable's condition has the labels of its first end, and the fabric's own have no system.
ALSO_WHOLE = f'{JOB}, system=~"$system|"'
RAISED = with_labels(f"topk by ({PORT}, condition) (1, max by ({PORT}, condition, subject,"
                     f" evidence) ({severities(CONDITIONS, ALSO_WHOLE)}))",
                     f"ibfabric_port_cable_info{{{HERE}}}", PORT, "cable")
MASTER = f'max by (system, guid) (ibfabric_subnet_manager_info{{{JOB}, state="master"}}%s)'
# From the counters, since only ports in trouble have ibfabric_port_bit_error_ratio.
BIT_ERROR_RATIO = (f'(increase(ibfabric_port_phy_errors_total{{{HERE}, stage="effective"}}'
                   "[$__range]) > 0) / ignoring (stage)"
                   f" increase(ibfabric_port_phy_received_bits_total{{{HERE}}}[$__range])")
CHECKER = f'ibfabric_condition{{{JOB}, condition=~"discovery_failed|plan_broken"}}'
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


def worst_modules(title: str, about: str, heading: str, query: str, settings: Json) -> Json:
    ranked = with_module(f"topk({WORST}, max by ({PORT}) ({query}))",
                         f"ibfabric_port_module_info{{{HERE}}}", PORT)
    return table(title, f"{about} It needs --collector.fabric.phy. {WORST} at most.",
                 [*PLACE, Column(heading, ranked, settings), *MODULE], heading, width=12,
                 empty="None is read")


def by_chip(family: str, how: str = "max", labels: str = "") -> str:
    return f"{how} by (system, board, chip{labels}) (ibfabric_switch_{family}{{{HERE}}})"


def highest(family: str) -> str:
    return f"max(ibfabric_{family}{{{JOB}}})"


DASHBOARD = dashboard("fabric", "HCA / Fabric", "The plan's findings, and the worst links.", [
    variable("system", "System", f"ibfabric_port_state{{{JOB}}}"),
], [
    raised_events(f"{CONDITIONS}|ibfabric_finding_condition", ALSO_WHOLE, "{{subject}}"),
    events("New master", "purple", f"{MASTER % ''} unless {MASTER % ' offset 2m'}",
           "{{system}} is the master subnet manager"),
], [
    stat("Findings", "Ways in which the fabric differs from its plan. Unknown without a plan.",
         f"sum(max by (kind) (ibfabric_findings{{{JOB}}}))", "orange"),
    stat("Checker faults", "Hosts whose discovery fails, or whose plan cannot be read.",
         count_or_zero(f"{CHECKER} == 1", CHECKER), "red"),
    stat("Silent ports", "Ports whose counters the last sweep could not read.",
         highest("sweep_unanswered_ports"), "orange"),
    stat("Chips", "Switch chips and adapters that the last discovery found.", highest("chips")),
    stat("Links", "Links that it found, those inside a switch included.", highest("cables")),
    stat("Discovered", "When a discovery last succeeded.",
         f"1000 * {highest('discovery_timestamp_seconds')}", unit="dateTimeFromNow"),
    table("Raised now", "Cables, switches and subnet managers, the worst first.",
          [Column("Severity", RAISED, SEVERITY), Column("Condition", "condition"),
           Column("Where", "subject"), Column("Evidence", "evidence"),
           Column("Since", f"min by ({PORT}, condition) ({since(CONDITIONS, ALSO_WHOLE)})", AGO),
           CABLE], "Severity", empty="No condition is raised"),
    table("Differences from the plan", "Findings that have persisted, the worst first.",
          [Column("Severity", FINDINGS, SEVERITY),
           Column("Kind", "kind", {"custom.width": 140}),
           Column("System", "system", {**(SYSTEM.settings or {}), "custom.width": 160}),
           Column("Finding", "subject")], "Severity", width=16, height=6),
    table("Subnet managers", "There should be one master, and one or more that stand by. One that "
          "does not answer has no state.",
          [Column("Host or switch", "system"), Column("State", "state"),
           Column("Priority", "priority", NARROW), Column("GUID", "guid", {"custom.width": 180}),
           Column("", "max by (system, state, priority, guid)"
                  f" (ibfabric_subnet_manager_info{{{JOB}}})")], width=8, height=6),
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
    row("Cables and modules"),
    worst_modules("Bit errors", "Those that were left after error correction in the time range.",
                  "Error ratio", BIT_ERROR_RATIO, RATIO),
    worst_modules("Hottest modules", "A module that runs hot ages fast.", "Temperature",
                  f"ibfabric_port_module_temperature_celsius{{{HERE}}}", CELSIUS),
    table("Switches", "Each chip's temperature beside its own limit, its fans and its firmware.",
          [*PLACE[:3], Column("Temperature", by_chip("temperature_celsius"), CELSIUS),
           Column("Limit", by_chip("temperature_limit_celsius"), CELSIUS),
           Column("Slowest fan", by_chip("fan_rpm", "min"), {"unit": "rotrpm"}),
           Column("Fans", by_chip("fan_fault"), words((0, "ok", "green"), (1, "fault", "red"))),
           Column("Up for", by_chip("uptime_seconds"), {"unit": "s"}),
           Column("Firmware", "firmware"),
           Column("", by_chip("firmware_info", labels=", firmware"))], "Temperature",
          empty="None is read"),
])
