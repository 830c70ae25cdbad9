"""One cable, as its host and the fabric collector see it. They may be in different scrape jobs."""
from panels import Column, dashboard, events, graph, link, table, variable
from queries import (AGO, CELSIUS, LINEAR, LOGARITHMIC, MODULE, NARROW, NODE, SEVERITY, STATE,
                     in_dbm, series, severities, since)

KEYS = "instance, device, system, board, chip, port"  # a port has the first two or the next three
# alerts.yml remembers the ends of a bad cable, and gives a name to one that has none.
NAMED = '{__name__=~"hca_port_cable_info|ibfabric_port_cable_info|port:cable_end:info"%s}'
ENDS = NAMED % ', cable="$cable"'
# Only the ends' own systems are read, not the whole fabric.
NEAR = 'instance=~"$instance", system=~"$system|"'
CONDITIONS = "hca_port_condition|ibfabric_port_condition|ibfabric_finding_condition"
END = "{{instance}}: {{device}}{{system}} {{chip}} port {{port}}"
PLACE = [Column("Seen by", "instance", NODE.settings), Column("Device", "device"),
         Column("System", "system", link("fabric", "This system", system="system")),
         Column("Board", "board", NARROW), Column("Chip", "chip", NARROW),
         Column("Port", "port", NARROW)]


def at_ends(query: str) -> str:
    return f"({query}) and on ({KEYS}) {ENDS}"


def family(name: str) -> str:
    return series("hca|ibfabric", f"_port_{name}", NEAR)


def by_end(name: str, labels: str = "") -> str:
    return f"max by ({KEYS}{labels}) ({at_ends(family(name))})"


def rising(name: str) -> str:
    return at_ends(f"60 * rate({family(name)}[$__rate_interval])")


DASHBOARD = dashboard("cable", "HCA / Cable", "Both ends of one cable.", [
    variable("cable", "Cable", NAMED % "", several=False),
    *({**variable(name, name, ENDS), "allValue": "", "hide": 2} for name in ("instance", "system")),
], [
    events("Conditions", "red", at_ends(series(CONDITIONS, "_info", NEAR)),
           "{{instance}}: {{condition}}", "{{evidence}}"),
], [
    table("Raised now", "What each daemon says. hcactl cable prints the ticket.",
          [Column("Severity", at_ends(severities(CONDITIONS, NEAR)), SEVERITY),
           Column("Condition", "condition"), Column("Seen by", "instance"),
           Column("Where", "subject"), Column("Evidence", "evidence"),
           Column("Since", at_ends(since(CONDITIONS, NEAR)), AGO)], "Severity", height=5,
          empty="No condition is raised"),
    table("Ends", "Where to find them. Connectors, racks and labels come from the plan.",
          [*PLACE, Column("State", by_end("state"), STATE), Column("Connector", "connector"),
           Column("Rack", "rack"), Column("Label", "label"),
           Column("", by_end("cable_info", ", connector, rack, label"))], height=5),
    table("Modules", "What to quote to the vendor. It needs the collectors' phy flags.",
          [*PLACE, *MODULE, Column("Type", "type"), Column("Length", "length"),
           Column("", by_end("module_info", ", vendor, part, serial, type, length")),
           Column("Temperature", by_end("module_temperature_celsius"), CELSIUS)], height=5,
          empty="None is read"),
    graph("Errors by kind", "An end counts what it receives.", "cpm",
          {END + " {{error}}": f"{rising('errors_total')} > 0",
           END + " lost FEC blocks": f"{rising('fec_uncorrectable_blocks_total')} > 0"},
          empty="None counted in this time range"),
    graph("Bit error ratio", "Raw is before error correction, and effective after it.", "sci",
          {END + " {{stage}}": at_ends(f"{family('bit_error_ratio')} > 0")}, axis=LOGARITHMIC),
    graph("Light received", "One lane that fades is a dirty connector or a dying laser.", "dBm",
          {END + " lane {{lane}}": at_ends(in_dbm(family("module_receive_power_watts")))},
          axis=LINEAR),
    graph("Temperature", "Of the module at each end.", "celsius",
          {END: by_end("module_temperature_celsius")}),
    table("Jobs at its host", "The batch jobs on the node that it is plugged into.",
          [Column("Job", "job_id", link("jobs", "This job", job_id="job_id")),
           Column("User", "user"), NODE,
           Column("", 'hca_job_info{instance=~"$instance"} and on (instance) '
                  + NAMED % ', cable="$cable", device!=""')], height=5),
])
