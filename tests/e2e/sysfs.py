"""Generates trees for --path.sysfs, with the files that each driver really has.

    tree = sysfs.Tree(folder / "sys")
    port = tree.add("mlx5_0").port
    port.set("counters/symbol_error", 7)

As a program: sysfs.py FOLDER COUNT writes COUNT busy mlx5 devices.
"""
import random
import shutil
import sys
from pathlib import Path

import harness

# The `error` label of each file in counters/.
ERRORS = {
    "symbol_error": "symbol",
    "link_error_recovery": "link_recovery",
    "link_downed": "link_downed",
    "port_rcv_errors": "receive",
    "port_rcv_remote_physical_errors": "receive_remote_physical",
    "port_rcv_switch_relay_errors": "receive_switch_relay",
    "port_xmit_discards": "transmit_discard",
    "port_xmit_constraint_errors": "transmit_constraint",
    "port_rcv_constraint_errors": "receive_constraint",
    "local_link_integrity_errors": "local_link_integrity",
    "excessive_buffer_overrun_errors": "excessive_buffer_overrun",
    "VL15_dropped": "vl15_dropped",
}
TRAFFIC = ["port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets"]
CASTS = ["unicast_xmit_packets", "unicast_rcv_packets", "multicast_xmit_packets",
         "multicast_rcv_packets"]
NARROW_COUNTERS = [*ERRORS, "port_xmit_wait", *TRAFFIC]
PORT_COUNTERS = [*NARROW_COUNTERS, *CASTS]

MLX5 = """duplicate_request implied_nak_seq_err local_ack_timeout_err np_cnp_sent
    np_ecn_marked_roce_packets out_of_buffer out_of_sequence packet_seq_err req_cqe_error
    req_cqe_flush_error req_remote_access_errors req_remote_invalid_request resp_cqe_error
    resp_cqe_flush_error resp_local_length_error resp_remote_access_errors rnr_nak_retry_err
    roce_adp_retrans roce_adp_retrans_to roce_slow_restart roce_slow_restart_cnps
    roce_slow_restart_trans rp_cnp_handled rp_cnp_ignored rx_atomic_requests rx_dct_connect
    rx_icrc_encapsulated rx_read_requests rx_write_requests""".split()
MLX4 = """rq_num_lle sq_num_lle rq_num_lqpoe sq_num_lqpoe rq_num_lpe sq_num_lpe rq_num_wrfe
    sq_num_wrfe sq_num_mwbe sq_num_bre sq_num_rire rq_num_rire sq_num_rae rq_num_rae sq_num_roe
    sq_num_tree sq_num_rree rq_num_rnr sq_num_rnr rq_num_oos sq_num_oos rq_num_dup
    sq_num_to""".split()
BNXT_RE = """active_qps watermark_qps rx_pkts rx_bytes tx_pkts tx_bytes recoverable_errors
    to_retransmits seq_err_naks_rcvd max_retry_exceeded rnr_naks_rcvd missing_resp bad_resp_err
    local_qp_op_err local_protection_err remote_invalid_req_err remote_access_err remote_op_err
    dup_req oos_drop_count""".split()
RXE = """sent_pkts rcvd_pkts duplicate_request out_of_seq_request rcvd_rnr_err send_rnr_err
    rcvd_seq_err ack_deferred retry_exceeded_err retry_rnr_exceeded_err completer_retry_err
    send_err link_downed rdma_sends rdma_recvs""".split()

# Each driver's files in counters/ and in hw_counters/, its link layer and its rate.
DRIVERS = {
    "mlx5_core": (PORT_COUNTERS, MLX5, "InfiniBand", "400 Gb/sec (4X NDR)"),
    "mlx4_core": (NARROW_COUNTERS, MLX4, "InfiniBand", "56 Gb/sec (4X FDR)"),
    "bnxt_en": ([], BNXT_RE, "Ethernet", "100 Gb/sec (4X EDR)"),
    "rxe": ([], RXE, "Ethernet", "10 Gb/sec (1X FDR10)"),
}


class Folder:
    def __init__(self, path):
        self.path = path

    def set(self, name, value):
        harness.write(self.path / name, value)

    def update(self, files):
        for name, value in files.items():
            self.set(name, value)

    def get(self, name):
        return (self.path / name).read_text().strip()

    def add(self, name, count):
        self.set(name, int(self.get(name)) + count)

    def remove(self, name):
        path = self.path / name
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


class Port(Folder):
    def up(self):
        self.update({"phys_state": "5: LinkUp", "state": "4: ACTIVE"})

    def down(self):
        self.update({"state": "1: DOWN", "phys_state": "2: Polling"})


class Device(Folder):
    def __init__(self, path, ports):
        super().__init__(path)
        self.name = path.name
        self.ports = [Port(path / f"ports/{number + 1}") for number in range(ports)]
        self.port = self.ports[0] if ports else None


class Tree:
    def __init__(self, path):
        self.path = Path(path)
        self.devices = {}
        self.made = 0
        self.path.mkdir(parents=True, exist_ok=True)

    @property
    def flag(self):
        return f"--path.sysfs={self.path}"

    def add(self, name, driver="mlx5_core", ports=1, pci=True, virtual=False, files=()):
        """A healthy, idle device, which appears all at once, with `files` changed."""
        self.made += 1
        draft = Device(self.path / f"draft-{self.made}", ports)
        counters, driver_counters, link_layer, rate = DRIVERS[driver]
        guid = f"b83f:d203:00a0:{self.made:04x}"
        draft.update({"node_guid": guid, "sys_image_guid": guid, "fw_ver": "28.41.1000",
                      "board_id": "MT_0000000838", "hca_type": "MT4129", "node_type": "1: CA",
                      "node_desc": f"node01 {name}"})
        if pci and driver != "rxe":
            self.plug(draft, driver, virtual)
        for port in draft.ports:
            port.up()
            port.update({"link_layer": link_layer, "rate": rate, "hw_counters/lifespan": 10,
                         "lid": hex(self.made if link_layer == "InfiniBand" else 0),
                         "gids/0": f"fe80:0000:0000:0000:{guid}"})
            port.update({f"counters/{counter}": 0 for counter in counters})
            port.update({f"hw_counters/{counter}": 0 for counter in driver_counters})
        draft.update(dict(files))
        device = self.devices[name] = Device(self.path / "class/infiniband" / name, ports)
        device.path.parent.mkdir(parents=True, exist_ok=True)
        draft.path.rename(device.path)
        return device

    def plug(self, device, driver, virtual):
        address = f"{self.made // 256:04x}:{self.made % 256:02x}:00.0"
        function = Folder(self.path / f"devices/pci0000:00/bridge{self.made}" / address)
        function.update({"current_link_speed": "32.0 GT/s PCIe", "current_link_width": 16,
                         "max_link_speed": "32.0 GT/s PCIe", "max_link_width": 16,
                         "../max_link_speed": "32.0 GT/s PCIe",
                         f"net/ib{self.made - 1}/dev_port": 0})
        (function.path / "driver").symlink_to(f"../../../../bus/pci/drivers/{driver}")
        if virtual:
            (function.path / "physfn").symlink_to(".")
        (device.path / "device").symlink_to(function.path.resolve())

    def rename(self, name, new_name):
        old = self.devices.pop(name)
        self.devices[new_name] = Device(old.path.rename(old.path.with_name(new_name)),
                                        len(old.ports))
        return self.devices[new_name]

    def remove(self, name):
        shutil.rmtree(self.devices.pop(name).path.rename(self.path / "removed"))


def mlx5(path, count, seed=1):
    """A tree of mlx5_0 and on, with 21 port and 29 driver counters each, after long healthy use."""
    tree, numbers = Tree(path), random.Random(seed)
    for index in range(count):
        port = tree.add(f"mlx5_{index}").port
        port.update({f"counters/{name}": numbers.randrange(10**14) for name in TRAFFIC + CASTS})
        port.update({f"hw_counters/{name}": numbers.randrange(2**31) for name in MLX5
                     if name.endswith("_requests")})
        port.set("counters/port_xmit_wait", numbers.randrange(2**31))
    return tree


if __name__ == "__main__":
    mlx5(sys.argv[1], int(sys.argv[2]))
