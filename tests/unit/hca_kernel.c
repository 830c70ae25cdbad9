/* The kernel of the rig in hca_rig.h, with messages laid out as Linux 6.12 sends them. */
#include <errno.h>
#include <linux/dcbnl.h>
#include <linux/devlink.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugins/hca/netlink.h"
#include "unit/hca_rig.h"

enum { DEVICE_INDEX = 3, ETHTOOL_FAMILY = 21, DEVLINK_FAMILY = 22, SOCKET = 999 };

static _Thread_local union netlink_request request;
static _Thread_local unsigned part; /* of a dump */

bool __wrap_sysfs_is_live(const char *path, const char *name) {
    (void)path, (void)name;
    return true;
}

bool __wrap_sysfs_function_is_live(const char *path, const char *address) {
    return __wrap_sysfs_is_live(path, address);
}

static void spare(struct mad_wire *wire) {
    (void)wire;
}

/* The fabric outlives the transports that use it. */
struct mad_wire *__wrap_mad_wire_umad(void) {
    rig.fabric->wire.destroy = spare;
    return &rig.fabric->wire;
}

struct mnl_socket *__wrap_mnl_socket_open2(int bus, int flags) {
    (void)bus, (void)flags;
    return (struct mnl_socket *)&request;
}

int __wrap_mnl_socket_close(struct mnl_socket *socket) {
    (void)socket;
    return 0;
}

int __wrap_mnl_socket_get_fd(const struct mnl_socket *socket) {
    (void)socket;
    return SOCKET;
}

ssize_t __wrap_mnl_socket_sendto(const struct mnl_socket *socket, const void *bytes, size_t size) {
    (void)socket;
    rig.netlink_requests++;
    part = 0;
    memcpy(&request, bytes, size);
    return (ssize_t)size;
}

static void put_named(struct nlmsghdr *reply, uint16_t entry, uint16_t name_type, const char *name,
                      uint64_t value) {
    struct nlattr *nest = mnl_attr_nest_start(reply, entry);
    mnl_attr_put_strz(reply, name_type, name);
    mnl_attr_put_u64(reply, name_type + 1, value);
    mnl_attr_nest_end(reply, nest);
}

static void put_counters(struct nlmsghdr *reply) {
    enum {
        ENTRY = RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY,
        NAME = RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME
    };
    struct nlattr *list = mnl_attr_nest_start(reply, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
    put_named(reply, ENTRY, NAME, "out_of_sequence", rig.out_of_sequence);
    if (rig.optional_counter)
        put_named(reply, ENTRY, NAME, "cc_rx_ce_pkts", 12);
    mnl_attr_nest_end(reply, list);
}

static void put_queue_pair(struct nlmsghdr *reply) {
    struct nlattr *list = mnl_attr_nest_start(reply, RDMA_NLDEV_ATTR_RES_QP);
    struct nlattr *entry = mnl_attr_nest_start(reply, RDMA_NLDEV_ATTR_RES_QP_ENTRY);
    mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_RES_PID, 100 + part);
    mnl_attr_nest_end(reply, entry);
    mnl_attr_nest_end(reply, list);
    if (part++ == rig.queue_pairs)
        reply->nlmsg_type = NLMSG_DONE;
}

static bool answer_rdma(struct nlmsghdr *reply) {
    struct nlattr *list = NULL;
    switch (RDMA_NL_GET_OP(request.header.nlmsg_type)) {
    case RDMA_NLDEV_CMD_GET:
        mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_DEV_INDEX, DEVICE_INDEX);
        mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_DEV_NAME, "mlx5_0");
        break;
    case RDMA_NLDEV_CMD_PORT_GET:
        mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_LID, rig.adapter->lid);
        mnl_attr_put_u8(reply, RDMA_NLDEV_ATTR_PORT_STATE, rig.state);
        mnl_attr_put_u8(reply, RDMA_NLDEV_ATTR_PORT_PHYS_STATE, rig.state == 1 ? 2 : 5);
        break;
    case RDMA_NLDEV_CMD_STAT_GET:
        put_counters(reply);
        break;
    case RDMA_NLDEV_CMD_RES_GET:
        list = mnl_attr_nest_start(reply, RDMA_NLDEV_ATTR_RES_SUMMARY);
        put_named(reply, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME,
                  "qp", rig.queue_pairs);
        mnl_attr_nest_end(reply, list);
        break;
    default:
        put_queue_pair(reply);
    }
    return !rig.netlink_broken;
}

static const struct rig_interface *find_interface(const char *name) {
    for (const struct rig_interface *found = rig.interfaces; found < rig.interfaces + 2; found++)
        if (name && found->name && strcmp(found->name, name) == 0 && !found->broken)
            return found;
    return NULL;
}

static bool answer_fec(struct nlmsghdr *reply) {
    struct attributes header = netlink_nest(
        netlink_find(netlink_payload(&request.header, GENL_HDRLEN), ETHTOOL_A_FEC_HEADER));
    const struct rig_interface *asked =
        find_interface(netlink_text(header, ETHTOOL_A_HEADER_DEV_NAME));
    uint64_t flags = 0;
    if (!asked || !netlink_number(header, ETHTOOL_A_HEADER_FLAGS, &flags) ||
        !(flags & ETHTOOL_FLAG_STATS))
        return false;
    uint64_t with_lanes[] = {asked->corrected, 1, 2};
    struct nlattr *nest = mnl_attr_nest_start(reply, ETHTOOL_A_FEC_STATS);
    mnl_attr_put(reply, ETHTOOL_A_FEC_STAT_CORRECTED, sizeof with_lanes, with_lanes);
    mnl_attr_put_u64(reply, ETHTOOL_A_FEC_STAT_UNCORR, asked->uncorrectable);
    mnl_attr_put(reply, ETHTOOL_A_FEC_STAT_CORR_BITS, 0, "");
    mnl_attr_nest_end(reply, nest);
    return true;
}

static bool answer_dcb(struct nlmsghdr *reply) {
    const struct rig_interface *asked = find_interface(
        netlink_text(netlink_payload(&request.header, sizeof(struct dcbmsg)), DCB_ATTR_IFNAME));
    if (!asked || !asked->pfc)
        return false;
    struct dcb_app app = {asked->dscp ? IEEE_8021QAZ_APP_SEL_DSCP : IEEE_8021QAZ_APP_SEL_DGRAM, 3,
                          26};
    mnl_nlmsg_put_extra_header(reply, sizeof(struct dcbmsg));
    struct nlattr *ieee = mnl_attr_nest_start(reply, DCB_ATTR_IEEE);
    mnl_attr_put(reply, DCB_ATTR_IEEE_PFC, sizeof(struct ieee_pfc),
                 &(struct ieee_pfc){.pfc_cap = 8, .pfc_en = asked->pfc});
    struct nlattr *table = mnl_attr_nest_start(reply, DCB_ATTR_IEEE_APP_TABLE);
    mnl_attr_put(reply, DCB_ATTR_IEEE_APP, sizeof app, &app);
    mnl_attr_nest_end(reply, table);
    mnl_attr_nest_end(reply, ieee);
    return true;
}

static bool asks_for(uint16_t type, const char *text) {
    const char *asked = netlink_text(netlink_payload(&request.header, GENL_HDRLEN), type);
    return asked && strcmp(asked, text) == 0;
}

static bool answer_health(struct nlmsghdr *reply) {
    struct nlattr *nest = mnl_attr_nest_start(reply, DEVLINK_ATTR_HEALTH_REPORTER);
    mnl_attr_put_u8(reply, DEVLINK_ATTR_HEALTH_REPORTER_STATE, rig.health_state);
    mnl_attr_put_u64(reply, DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT, rig.health_errors);
    mnl_attr_nest_end(reply, nest);
    return rig.has_health && asks_for(DEVLINK_ATTR_BUS_NAME, "pci") &&
           asks_for(DEVLINK_ATTR_HEALTH_REPORTER_NAME, "fw_fatal");
}

static bool answer(struct nlmsghdr *reply) {
    if (RDMA_NL_GET_CLIENT(reply->nlmsg_type) == RDMA_NL_NLDEV)
        return answer_rdma(reply);
    if (reply->nlmsg_type == RTM_GETDCB)
        return answer_dcb(reply);
    mnl_nlmsg_put_extra_header(reply, sizeof(struct genlmsghdr));
    if (reply->nlmsg_type == ETHTOOL_FAMILY)
        return answer_fec(reply);
    if (reply->nlmsg_type == DEVLINK_FAMILY)
        return answer_health(reply);
    mnl_attr_put_u16(reply, CTRL_ATTR_FAMILY_ID,
                     asks_for(CTRL_ATTR_FAMILY_NAME, DEVLINK_GENL_NAME) ? DEVLINK_FAMILY
                                                                        : ETHTOOL_FAMILY);
    return true;
}

ssize_t __wrap_mnl_socket_recvfrom(const struct mnl_socket *socket, void *bytes, size_t size) {
    (void)socket, (void)size;
    struct nlmsghdr *reply = mnl_nlmsg_put_header(bytes);
    reply->nlmsg_type = request.header.nlmsg_type;
    if (!answer(reply)) {
        mnl_nlmsg_put_header(bytes)->nlmsg_type = NLMSG_ERROR;
        struct nlmsgerr *refusal = mnl_nlmsg_put_extra_header(reply, sizeof *refusal);
        refusal->error = -EIO;
    }
    return reply->nlmsg_len;
}

int __wrap_ioctl(int descriptor, unsigned long call, struct ifreq *interface) {
    const struct rig_interface *asked = find_interface(interface->ifr_name);
    if (descriptor != SOCKET || call != SIOCETHTOOL || !asked)
        return -1;
    struct ethtool_sset_info *sets = (void *)interface->ifr_data;
    struct ethtool_gstrings *names = (void *)interface->ifr_data;
    struct ethtool_stats *statistics = (void *)interface->ifr_data;
    const char *const last_names[] = {NULL, "rx_crc_errors_phy", "link_down_events_phy",
                                      "rx_corrected_bits_phy", "rx_pcs_symbol_err_phy"};
    const uint64_t last_values[] = {asked->paused, asked->crc_errors, asked->link_downs,
                                    asked->corrected_bits, asked->symbol_errors};
    unsigned count = asked->queues + (unsigned)PLUGIN_COUNT(last_names) - (asked->has_phy ? 0 : 2);
    if (sets->cmd == ETHTOOL_GSSET_INFO)
        sets->data[0] = count;
    for (size_t i = 0; i < count; i++) {
        char *name = (char *)names->data + i * ETH_GSTRING_LEN;
        if (names->cmd == ETHTOOL_GSTRINGS && i == asked->queues)
            snprintf(name, ETH_GSTRING_LEN, "rx_prio%d_pause_duration",
                     asked->pfc ? __builtin_ctz(asked->pfc) : 3);
        else if (names->cmd == ETHTOOL_GSTRINGS)
            snprintf(name, ETH_GSTRING_LEN, "%s",
                     i < asked->queues ? "rx_prio3_pause" : last_names[i - asked->queues]);
        if (statistics->cmd == ETHTOOL_GSTATS)
            statistics->data[i] = i < asked->queues ? 1 : last_values[i - asked->queues];
    }
    return 0;
}

int __real_file_read(void *file, char *text, size_t size);
int __wrap_file_read(void *file, char *text, size_t size) {
    rig.file_reads++;
    return __real_file_read(file, text, size);
}

/* All that the plugin allocates comes from these. */
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
    rig.allocations++;
    return __real_calloc(count, size);
}

void *__real_reallocarray(void *array, size_t count, size_t size);
void *__wrap_reallocarray(void *array, size_t count, size_t size) {
    rig.allocations++;
    return __real_reallocarray(array, count, size);
}
