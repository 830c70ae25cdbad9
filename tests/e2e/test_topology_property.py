"""Any one fault in a generated fabric comes back as just that finding, from each kind of plan."""
import os
import random

import pytest

import harness
from topology_fabrics import Fabric, Files

SEEDS = int(os.environ.get("HCA_TOPOLOGY_SEEDS", 2 if harness.SANITIZER else 8))

# The plan's format, and whether the switches describe their slots.
PLANS = [("dump", True), ("dump", False), ("port_list", True), ("topo", True), ("topo", False),
         ("cable_list", True)]


def generate(chance, managed):
    """One or two directors, and edge switches with two uplinks to each; hosts on both kinds."""
    fabric = Fabric(managed)
    shape = dict(leaves=chance.randint(3, 11), spines=chance.randint(2, 3), front=8,
                 leaf_chips=chance.randint(1, 2), spine_chips=chance.randint(1, 3))
    directors = [fabric.director(f"core{n}", **shape) for n in range(chance.randint(1, 2))]
    edges = [fabric.switch(f"edge{n}", 12) for n in range(chance.randint(1, 3))]
    fabric.host("origin", on=edges[0])
    for edge in edges:
        for leaves in directors:
            for leaf in chance.sample(leaves[::shape["leaf_chips"]], 2):
                fabric.link(edge, chance.choice(edge.free_ports()),
                            leaf, chance.choice(leaf.free_ports()))
    places = [(chip, port) for chip in sum(directors, edges)
              for port in chance.sample(chip.free_ports(), chance.randint(2, 4))]
    chance.shuffle(places)
    while places:
        name = f"node{len(places)}"
        for adapter in range(min(chance.randint(1, 2), len(places))):
            fabric.host(name, f"mlx5_{adapter}", on=places.pop())
    return fabric


class Case:
    """Each fault changes the fabric, and returns the findings to expect: (kind, system, board)."""

    def __init__(self, seed, plan, managed):
        self.chance = random.Random(seed)
        self.format = plan
        self.fabric = generate(self.chance, managed)
        self.plan = getattr(self.fabric, plan)()
        self.knows_boards = managed or plan == "topo"

    def place(self, chip):
        if chip.switch and not self.knows_boards:
            return f"0x{chip.system_guid:016x}", ""
        return chip.system, (chip.slot if self.format == "topo" else chip.board).lower()

    def cables(self, external=False):
        external |= self.format == "cable_list"
        return [(chip, port) for chip, port in self.fabric.cables()
                if chip is not self.fabric.origin and (chip.is_external(port) or not external)]

    def any_cable(self):
        """As likely a host's as not, however many links the backplanes have."""
        between_switches = self.chance.random() < 0.5
        return self.chance.choice([(chip, port) for chip, port in self.cables(
            external=self.chance.random() < 0.5) if chip.switch == between_switches])

    def at_cable(self, kind, chip, port):
        return [(kind, {self.place(chip), self.place(chip.links[port][0])})]

    def any_board(self):
        chip = self.chance.choice([chip for chip in self.fabric.chips if chip.board and (
            chip.panel or self.format != "cable_list")])
        return self.fabric.find(chip.system, chip.board)

    def pull_board(self):
        chips = self.any_board()
        self.fabric.remove(chips)
        if not self.knows_boards:
            return [("missing_chip", {self.place(chip)}) for chip in chips]
        return [("missing_board", {self.place(chips[0])})]

    def pull_cable(self):
        chip, port = self.any_cable()
        expected = self.at_cable("missing_cable", chip, port)
        self.fabric.pull(chip, port)
        if chip.switch:
            return expected
        whole = len(self.fabric.find(chip.system)) == 1
        return [("missing_system" if whole else "missing_chip", {self.place(chip)})]

    def swap_cables(self):
        ends = self.chance.sample(self.cables(external=True), 2)
        self.fabric.swap(*ends[0], *ends[1])
        return sorted((finding for end in ends for finding in self.at_cable("wrong_cable", *end)),
                      key=order)

    def degrade_cable(self):
        chip, port = self.any_cable()
        kind, rate = self.chance.choice([("wrong_width", "1xEDR"), ("wrong_speed", "4xQDR")])
        self.fabric.degrade(chip, port, rate)
        return [] if self.format == "cable_list" else self.at_cable(kind, chip, port)

    def add_host(self):
        switch = self.chance.choice([chip for chip in self.fabric.chips
                                     if chip.switch and chip.free_ports()])
        self.fabric.host("newcomer", on=switch)
        return [("extra_system", {("newcomer", "")})]

    def replace_parts(self):
        self.fabric.replace(self.any_board())
        self.fabric.replace(self.chance.sample(self.fabric.chips, 3))
        return []


def order(finding):
    return finding[0], sorted(finding[1])


def summarise(finding):
    places = {(finding[f"{end}system"].lower(), finding.get(f"{end}board", "").lower())
              for end in ("", "peer_") if f"{end}system" in finding}
    return finding["kind"], places


@pytest.mark.parametrize("plan, managed", PLANS)
@pytest.mark.parametrize("fault", ["pull_board", "pull_cable", "swap_cables", "degrade_cable",
                                   "add_host", "replace_parts"])
def test_one_fault_comes_back_as_just_that_finding(folder, fault, plan, managed):
    for seed in range(SEEDS):
        case = Case(f"{fault} {plan} {managed} {seed}", plan, managed)
        expected = getattr(case, fault)()
        found = Files(folder).findings(case.plan, case.fabric.dump(), ibnl=case.fabric.definition)
        assert sorted(map(summarise, found), key=order) == expected, (seed, found)
