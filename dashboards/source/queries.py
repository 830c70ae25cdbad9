"""The pieces of PromQL, and the columns, that several dashboards share."""
from panels import Column, link, words

JOB = 'job="$job"'
PORT = "instance, device, port"
CRITICAL, NOTICE = "down|flapping", "counter_overflow|retries_exceeded"  # of a port
WORST = 25  # rows in a ranking

SEVERITY = words((1, "notice", "blue"), (2, "warning", "orange"), (3, "critical", "red"))
COUNT = {"unit": "locale", "decimals": 0}
LARGE = {"unit": "short", "decimals": 1}
SHARE = {"unit": "percentunit", "decimals": 0, "min": 0, "max": 1,
         "color": {"mode": "fixed", "fixedColor": "blue"},
         "custom.cellOptions": {"type": "gauge", "mode": "basic"}}
NARROW = {"custom.width": 80}

NODE = Column("Node", "instance", link("node", "This node", instance="instance"))
PLACE = [NODE, Column("Device", "device"), Column("Port", "port", NARROW)]
PEER = [Column("Other end", "peer_system",
               link("fabric", "That switch in the fabric", system="peer_system")),
        Column("Its board", "peer_board", NARROW), Column("Its chip", "peer_chip", NARROW),
        Column("Its port", "peer_port", NARROW)]


def with_labels(query: str, info: str, keys: str, labels: str) -> str:
    """Adds labels from an info series. A row that has none stays."""
    return (f"({query}) * on ({keys}) group_left ({labels}) topk by ({keys}) (1, {info})"
            f" or on ({keys}) ({query})")


def with_peer(query: str, info: str = f"hca_port_peer_info{{{JOB}}}", keys: str = PORT) -> str:
    return with_labels(query, info, keys, "peer_system, peer_board, peer_chip, peer_port")


def severities(family: str, selector: str, critical: str, notice: str) -> str:
    """Raised conditions as 3, 2 or 1. What is neither critical nor a notice is a warning."""
    return (f'3 * ({family}{{{selector}, condition=~"{critical}"}} == 1)'
            f' or 1 * ({family}{{{selector}, condition=~"{notice}"}} == 1)'
            f' or 2 * ({family}{{{selector}, condition!~"{critical}|{notice}"}} == 1)')


def hardware_conditions(selector: str) -> str:
    ports = severities("hca_port_condition", selector, CRITICAL, NOTICE)
    peers = f"hca_port_peer_info{{{selector}}}"
    return f"{with_peer(ports, peers)} or 3 * (hca_node_condition{{{selector}}} == 1)"


def count_or_zero(query: str, witness: str) -> str:
    """Zero only if the witness shows that something is being watched."""
    return f"count({query}) or 0 * count({witness})"


def collector_up(name: str, selector: str = JOB) -> str:
    return f'hca_exporter_collector_up{{{selector}, collector="{name}"}} == 1'
