"""Verdicts on whole fabrics that were captured at real sites, and on one that is generated."""
import random
import re
from collections import Counter

import pytest

import harness
import ibsim
from fabric_watch import Watch

LINK = re.compile(r'^\[(\d+)\][^"\n]*"([^"]+)"\[(\d+)\].*?(\d+x[A-Z]+\d*)\b.*$', re.MULTILINE)
NODE = re.compile(r'^(Switch|Ca)\s+\d+\s+"([^"]+)".*\n((?:\[.*\n?)*)', re.MULTILINE)
KINDS = {"link_errors": 30, "flapping": 15, "counter_overflow": 10, "rate_degraded": 15,
         "not_active": 10, "link_lost": 10, "host_lost": 10}


def read_cables(text):
    """Each cable as its two (node, port), a switch's first; and the GUIDs of the switches."""
    guids = dict(zip((name for kind, name, _ in NODE.findall(text) if kind == "Switch"),
                     (int(guid, 16) for guid in re.findall(r"switchguid=(\w+)", text))))
    cables = [((name, int(port)), (peer, int(far))) for _, name, lines in NODE.findall(text)
              for port, peer, far, _ in LINK.findall(lines)
              if name in guids and (peer not in guids or guids[name] < guids[peer])]
    return cables, guids


def choose(cables, guids, origin):
    """Faults that leave every switch a way to the others, and so explain none of each other."""
    faults = {}
    uplinks = Counter(node for cable in cables if cable[1][0] in guids for node, _ in cable)
    spare = {node: count // 3 for node, count in uplinks.items()}
    pool = [cable for cable in cables if origin not in (cable[0][0], cable[1][0])]
    random.Random(14).shuffle(pool)
    for kind, count in reversed(KINDS.items()):
        for cable in pool:
            nodes = {cable[0][0], cable[1][0]}
            uplink = cable[1][0] in guids
            if not count or cable in faults or (kind == "host_lost" and uplink):
                continue
            if kind in ("link_lost", "not_active") and uplink != (kind == "link_lost"):
                continue
            if kind == "link_lost":
                if not all(spare[node] for node in nodes):
                    continue
                spare.update({node: spare[node] - 1 for node in nodes})
            faults[cable] = kind
            count -= 1
    return faults


def narrow(text, cables):
    ends = {end for cable in cables for end in cable}

    def in_node(node):
        return LINK.sub(lambda link: link[0].replace(link[4], re.sub(r"\d+x", "1x", link[4]))
                        if (node[2], int(link[1])) in ends else link[0], node[0])
    return NODE.sub(in_node, text)


def plant(fabric, cable, kind, index):
    end = cable[index % 2]
    unlink = 'Unlink "{}"[{}]'.format(*cable[0])
    if kind == "link_errors":
        fabric.set_counters(*end, **({"SymbolErrorCounter": 121} if index % 3
                                     else {"PortRcvErrors": 11}))
    elif kind == "flapping":
        fabric.set_counters(*end, LinkDownedCounter=3)
    elif kind == "not_active":
        fabric.console(unlink, unlink.replace("Unlink", "ReLink"))
    elif kind in ("link_lost", "host_lost"):
        fabric.console(unlink)


@pytest.mark.unsanitized
@pytest.mark.parametrize("dump", [None, pytest.param("sx6036.ibnd", marks=pytest.mark.shared)])
def test_a_hundred_faults_are_all_named_and_nothing_else(exporter, folder, started, dump):
    text = ((harness.SHARED / "topology" / dump).read_text() if dump
            else str(ibsim.fat_tree(leaves=16, hosts_per_leaf=10, spines=6)))
    cables, guids = read_cables(text)
    origin = next(far for _, (far, _) in cables if far not in guids)
    faults = choose(cables, guids, origin)
    assert len(faults) == 100
    slow = [cable for cable, kind in faults.items() if kind == "rate_degraded"]
    fabric = started(ibsim.Simulator(folder, narrow(text, slow), host=origin))
    for index, (cable, kind) in enumerate(faults.items()):
        if kind == "counter_overflow":
            fabric.set_counters(*cable[index % 2], SymbolErrorCounter=65535)
    seen = Watch(exporter, folder, fabric)
    paths = {row["values"]["cable"]: "/".join(filter(None, row["keys"].values()))
             for row in seen.rows("cables")}
    seen.daemon.stop()  # a sweep that raced a pulled cable would make ibsim count errors
    for index, (cable, kind) in enumerate(faults.items()):
        if index == KINDS["host_lost"] + KINDS["link_lost"]:  # which come first
            fabric.sweep()  # routes around them
        plant(fabric, cable, kind, index)
    seen.start()
    seen.expect(*(f"{kind}/{paths[f'{guids[node]:#018x}/{port}']}"
                  for ((node, port), _), kind in faults.items()))


@pytest.mark.shared
@pytest.mark.parametrize("dump", ["sx6036", "looped-cables", "mySwitch-whole"])
def test_a_real_fabric_at_rest_has_no_condition(folder, started, dump):
    fabric = started(ibsim.Simulator(folder, harness.SHARED / f"topology/{dump}.ibnd"))
    metrics = harness.once(*ibsim.FABRIC_ONLY, prefix=fabric.prefix, cwd=folder)
    assert metrics.select("ibfabric_port_cable_info")
    assert metrics.select("ibfabric_port_condition") == []
