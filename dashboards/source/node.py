"""One node."""
from panels import Column, Json, dashboard, events, graph, link, row, stroke, table, variable
from queries import (AGO, CABLE, CELSIUS, COUNT, JOB, LINEAR, LOGARITHMIC, MODULE, NARROW, PEER,
                     PORT, SEVERITY, STATE, in_dbm, raised_events, series, severities, since,
                     with_labels, with_peer)

HERE = f'{JOB}, instance="$instance"'
PORTS = f'{HERE}, device=~"$device"'
NAME = "{{device}}/{{port}}"
PLACE = [Column("Device", "device"), Column("Port", "port", NARROW)]
CONDITIONS = "hca_port_condition|hca_node_condition|hca_exporter_condition"


def rate(family: str, more: str = "") -> str:
    return f"rate({family}{{{PORTS}{more}}}[$__rate_interval])"


def per_port(query: str) -> str:
    return f"max by ({PORT}) ({query})"


def throughput() -> Json:
    queries = {"port {{port}} link rate": f"8 * hca_port_link_rate_bytes_per_second{{{PORTS}}}"}
    styles = {"link rate": stroke("red", (10, 10))}
    for way, color in (("transmit", "blue"), ("receive", "green")):
        peak = f"hca_port_{way}_peak_bytes_per_second{{{PORTS}}}"
        queries[f"port {{{{port}}}} {way}"] = f"8 * {rate(f'hca_port_{way}_bytes_total')}"
        queries[f"port {{{{port}}}} {way} peak"] = f"8 * max_over_time({peak}[$__rate_interval])"
        styles |= {way: stroke(color), f"{way} peak": stroke(f"light-{color}", (2, 4))}
    return {**graph("$device", "Each port's mean, its peak between two of the exporter's samples, "
                    "and its link's rate. Peaks at the link's rate over a low mean are bursts.",
                    "bps", queries, width=24, styles=styles),
            "repeat": "device", "repeatDirection": "h", "maxPerRow": 4}


def faults(title: str, about: str, queries: dict[str, str]) -> Json:
    """Only the series that rose in the time range, since most are always zero."""
    return graph(title, about, "cpm", {
        legend: f"60 * {rate(family)} and increase({family}{{{PORTS}}}[$__range] @ end()) > 0"
        for legend, family in queries.items()}, width=8, empty="None counted in this time range")


SILENT = f'label_replace(2 + (up{{{HERE}}} == 0), "condition", "exporter_down", "", "")'
# An old exporter has no _info families, and its node must not look healthy for that.
UNRANKED = (f'4 * ({series(CONDITIONS, "", HERE)} == 1)'
            f' unless ignoring (severity, subject, evidence) {series(CONDITIONS, "_info", HERE)}')
RAISED = f"{severities(CONDITIONS, HERE)} or {UNRANKED} or {SILENT}"
DESCRIBED = with_peer(with_labels(per_port(f"hca_port_state{{{PORTS}}}"),
                                  f"hca_port_info{{{PORTS}}}", PORT, "netdev, width, speed"),
                      f"hca_port_peer_info{{{PORTS}}}")
CABLED = with_labels(DESCRIBED, f"hca_port_cable_info{{{PORTS}}}", PORT, "cable")

DASHBOARD = dashboard("node", "HCA / Node", "One node's ports, errors and traffic.", [
    variable("instance", "Node", f"up{{{JOB}}}", several=False),
    # "All" is the list here, so that a panel repeats for each.
    {**variable("device", "Device", f"hca_port_sample_timestamp_seconds{{{HERE}}}"),
     "allValue": ""},
], [
    raised_events(CONDITIONS, HERE, "{{subject}}"),
    events("Link losses", "orange",
           f'increase(hca_port_errors_total{{{PORTS}, error="link_downed"}}[2m]) > 0',
           NAME + " lost its link"),
    events("Jobs", "blue", f"hca_job_start_timestamp_seconds{{{HERE}}}", "job {{job_id}} started",
           dated=True),
    events("Restarts", "purple", f"process_start_time_seconds{{{HERE}}}", "the exporter started",
           dated=True),
], [
    table("Raised now", "The runbook says what to try for each, as does hcactl check on the node.",
          [Column("Severity", RAISED, SEVERITY),
           Column("Condition", "condition"), Column("Device", "device"), Column("Where", "subject"),
           Column("Evidence", "evidence"), Column("Since", since(CONDITIONS, HERE), AGO)],
          "Severity", height=6, empty="No condition is raised"),
    table("Ports and their cables", "The other end is as last seen while the link was up. It is "
          "known on InfiniBand, where the exporter may send MADs.",
          [*PLACE, Column("State", CABLED, STATE), Column("Width", "width", NARROW),
           Column("Speed", "speed", NARROW), Column("Interface", "netdev"), *PEER, CABLE],
          height=10),
    row("Errors"),
    faults("Link errors by kind", "Physical ones point to the cable, congestion to the traffic, "
           "and configuration to the subnet.",
           {NAME + " {{error}} ({{class}})": "hca_port_errors_total"}),
    faults("Lost FEC blocks", "Blocks that error correction could not repair, so data was lost.",
           {NAME: "hca_port_fec_uncorrectable_blocks_total"}),
    faults("Transport errors by kind", "Errors of queue pairs. They often start at the peer, and "
           "completion errors also come with a job's ordinary end.",
           {NAME + " {{side}} {{error}}": "hca_port_transport_errors_total"}),
    row("Cables and modules"),
    table("Modules", "What is plugged into each port. This row needs --collector.hca.phy.",
          [*PLACE, *MODULE, Column("Type", "type"), Column("Length", "length"),
           Column("", f"max by ({PORT}, vendor, part, serial, type, length)"
                  f" (hca_port_module_info{{{PORTS}}})"),
           Column("Temperature", per_port(f"hca_port_module_temperature_celsius{{{PORTS}}}"),
                  CELSIUS)], height=6, empty="None is read"),
    graph("Bit error ratio", "Raw is before error correction, and is high on a healthy link. "
          "Effective is what is left after it.", "sci",
          {NAME + " {{stage}}": f"hca_port_bit_error_ratio{{{PORTS}}} > 0"}, axis=LOGARITHMIC),
    graph("Light received", "One lane that fades is a dirty connector or a dying laser.", "dBm",
          {NAME + " lane {{lane}}": in_dbm(f"hca_port_module_receive_power_watts{{{PORTS}}}")},
          axis=LINEAR),
    row("Throughput"),
    throughput(),
    row("Congestion and the adapters"),
    graph("Transmit wait", "Ticks a second with data to send and no credit from the switch.", "cps",
          {NAME: rate("hca_port_transmit_wait_ticks_total")}, width=8),
    graph("Paused (RoCE)", "The share of time for which flow control paused a priority.",
          "percentunit", {NAME + " {{direction}} {{priority}}":
                          rate("hca_port_pause_seconds_total") + " > 0"}, width=8,
          empty="None counted"),
    graph("Temperature", "Each adapter's chip, and its cables' modules, where the driver tells.",
          "celsius", {"{{device}} {{sensor}}": f"hca_device_temperature_celsius{{{PORTS}}}"},
          width=8),
    table("Error totals", "Totals of the kinds that have any, kept across clears.",
          [*PLACE, Column("Error", "error"), Column("Class", "class"),
           Column("Total", f"hca_port_errors_total{{{PORTS}}} > 0", COUNT)], "Total", width=12),
    table("Adapters", "What to quote to the vendor.",
          [Column("Device", "device"), Column("Model", "hca_type"), Column("Firmware", "firmware"),
           Column("PCI address", "pci_address"),
           Column("GUID", "node_guid", {"custom.width": 180}),
           Column("", f"hca_device_info{{{PORTS}}}")], width=12),
    table("OpenMP jobs here", "Click a command for this node's jobs.",
          [Column("Command", "command", link("jobs", "This node's jobs", instance="instance")),
           Column("Job", "job_id"), Column("Process", "pid"), Column("Node", "instance"),
           Column("Threads", f"omp_threads{{{HERE}}} > 0", COUNT)], "Threads", height=6),
])
