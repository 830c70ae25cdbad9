"""The pieces of PromQL, and the columns, that several dashboards share."""
from panels import Column, Json, events, link, words

JOB = 'job="$job"'
PORT = "instance, device, port"
FABRIC_PORT = "system, board, chip, port"
WORST = 25  # rows in a ranking

SEVERITY = {**words((0, "acknowledged", "text"), (1, "notice", "blue"), (2, "warning", "orange"),
                    (3, "critical", "red"), (4, "raised", "purple")), "custom.width": 120}
COUNT = {"unit": "locale", "decimals": 0}
LARGE = {"unit": "short", "decimals": 1}
SHARE = {"unit": "percentunit", "decimals": 0, "min": 0, "max": 1,
         "color": {"mode": "fixed", "fixedColor": "blue"},
         "custom.cellOptions": {"type": "gauge", "mode": "basic"}}
NARROW = {"custom.width": 80}
AGO = {"unit": "dateTimeFromNow", "custom.width": 120}
CELSIUS = {"unit": "celsius", "decimals": 0}
DBM = {"unit": "dBm", "decimals": 1}
RATIO = {"unit": "sci", "decimals": 1}
LINEAR, LOGARITHMIC = {"type": "linear"}, {"type": "log", "log": 10}
STATE = words((1, "down", "red"), (2, "init", "orange"), (3, "armed", "orange"),
              (4, "active", "green"))

NODE = Column("Node", "instance", link("node", "This node", instance="instance"))
PLACE = [NODE, Column("Device", "device"), Column("Port", "port", NARROW)]
PEER = [Column("Other end", "peer_system",
               link("fabric", "That switch in the fabric", system="peer_system")),
        Column("Its board", "peer_board", NARROW), Column("Its chip", "peer_chip", NARROW),
        Column("Its port", "peer_port", NARROW)]
CABLE = Column("Cable", "cable", link("cable", "This cable", cable="cable"))
MODULE = [Column("Serial number", "serial"), Column("Vendor", "vendor"), Column("Part", "part")]


def with_labels(query: str, info: str, keys: str, labels: str) -> str:
    """Adds labels from an info series. A row that has none stays."""
    return (f"({query}) * on ({keys}) group_left ({labels}) topk by ({keys}) (1, {info})"
            f" or on ({keys}) ({query})")


def with_peer(query: str, info: str = f"hca_port_peer_info{{{JOB}}}", keys: str = PORT) -> str:
    return with_labels(query, info, keys, "peer_system, peer_board, peer_chip, peer_port")


def with_module(query: str, info: str, keys: str) -> str:
    return with_labels(query, info, keys, "vendor, part, serial")


def series(families: str, suffix: str, selector: str) -> str:
    """`families` has | between its names."""
    return (f'{{__name__=~"({families}){suffix}", {selector}}}' if "|" in families
            else f"{families}{suffix}{{{selector}}}")


# The conditions' own families have a series for every port and name. These siblings have one only
# while it is raised, so they cost little however large the fleet.
def unacknowledged(families: str, selector: str, severity: str) -> str:
    return (series(families, "_info", f'{selector}, severity="{severity}"')
            + " unless ignoring (severity, subject, evidence) "
            + series(families, "_acknowledged", selector))


def severities(families: str, selector: str) -> str:
    """Raised conditions, as the numbers of SEVERITY."""
    ranked = [f"{rank} * ({unacknowledged(families, selector, name)})"
              for rank, name in enumerate(("notice", "warning", "critical"), start=1)]
    return " or ".join([*ranked, f"0 * {series(families, '_info', selector)}"])


def since(families: str, selector: str) -> str:
    return f"1000 * {series(families, '_since_seconds', selector)}"


def raised_events(families: str, selector: str, title: str) -> Json:
    return events("Conditions", "red", series(families, "_info", selector),
                  title + ": {{condition}}", "{{evidence}}")


def in_dbm(watts: str) -> str:
    """No light at all is shown as -40 dBm, the least that a module can report."""
    return f"10 * log10(clamp_min(1000 * {watts}, 0.0001))"


def count_or_zero(query: str, witness: str) -> str:
    """Zero only if the witness shows that something is being watched."""
    return f"count({query}) or 0 * count({witness})"


def collector_up(name: str, selector: str = JOB) -> str:
    return f'hca_exporter_collector_up{{{selector}, collector="{name}"}} == 1'
