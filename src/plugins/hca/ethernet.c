/* What only the network interface knows of a RoCE port's link: errors, FEC, and flow control. */
#include "plugins/hca/ethernet.h"

#include <linux/ethtool_netlink.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "common/memory.h"
#include "common/text.h"
#include "plugins/hca/genetlink.h"

/* Most kernels fill in however many statistics there are by then, whatever room was offered, and
 * the number grows when someone adds queues. So there is room for far more. */
enum { MOST_STATISTICS = 1 << 16, SPARE_STATISTICS = 1 << 15 };

enum { SPELLINGS = 3 };

/* mlx5's, bnxt_en's and ice's. Without one, sysfs has the CRC errors and the losses. */
static const char *const error_names[ETHERNET_ERRORS][SPELLINGS] = {
    [ETHERNET_CRC] = {"rx_crc_errors_phy", "rx_fcs_err_frames", "rx_crc_errors.nic"},
    [ETHERNET_SYMBOL] = {"rx_symbol_err_phy", "rx_pcs_symbol_err", "illegal_bytes.nic"},
    [ETHERNET_LINK_DOWN] = {"link_down_events_phy", "link_down_events"},
};

/* mlx5's. It has no count of bits in the mainline kernel, but ionic has one by this name. */
static const char *const phy_names[ETHERNET_FIRST_LANE] = {"rx_bits_phy", "rx_corrected_bits_phy",
                                                           "rx_pcs_symbol_err_phy"};

/* Each is an array of the total and then the lanes, empty if the driver does not count it. */
static int take_fec(const struct nlmsghdr *message, void *data) {
    static const uint16_t types[FEC_COLUMNS] = {ETHTOOL_A_FEC_STAT_CORRECTED,
                                                ETHTOOL_A_FEC_STAT_UNCORR};
    struct plugin_value *fec = data;
    struct attributes statistics =
        netlink_nest(netlink_find(netlink_payload(message, GENL_HDRLEN), ETHTOOL_A_FEC_STATS));
    for (size_t i = 0; i < FEC_COLUMNS; i++) {
        struct attributes array = netlink_nest(netlink_find(statistics, types[i]));
        if (array.length >= sizeof fec[i].count) {
            fec[i].kind = PLUGIN_VALUE_READING;
            memcpy(&fec[i].count, array.start, sizeof fec[i].count);
        }
    }
    return MNL_CB_OK;
}

static void read_fec(uint16_t family, const char *netdev, struct plugin_value *fec) {
    union netlink_request request;
    struct nlmsghdr *header = genetlink_begin(&request, family, ETHTOOL_MSG_FEC_GET);
    struct nlattr *nest = mnl_attr_nest_start(header, ETHTOOL_A_FEC_HEADER);
    mnl_attr_put_strz(header, ETHTOOL_A_HEADER_DEV_NAME, netdev);
    mnl_attr_put_u32(header, ETHTOOL_A_HEADER_FLAGS,
                     ETHTOOL_FLAG_STATS | ETHTOOL_FLAG_COMPACT_BITSETS);
    mnl_attr_nest_end(header, nest);
    netlink_ask(NETLINK_BUS_GENERIC, header, take_fec, fec);
}

static bool ask_ethtool(const char *netdev, void *command) {
    struct ifreq request = {.ifr_data = command};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", netdev);
    return ioctl(netlink_socket(), SIOCETHTOOL, &request) == 0;
}

static uint32_t count_statistics(const char *netdev) {
    union {
        struct ethtool_sset_info info;
        char room[sizeof(struct ethtool_sset_info) + sizeof(uint32_t)];
    } sets = {.info = {.cmd = ETHTOOL_GSSET_INFO, .sset_mask = 1U << ETH_SS_STATS}};
    bool known = ask_ethtool(netdev, &sets) && sets.info.sset_mask;
    return known && sets.info.data[0] <= MOST_STATISTICS ? sets.info.data[0] : 0;
}

/* Empty if there is no such spelling. The pauses' are mlx5's, bnxt_en's and mlx4's. */
static void spell(char name[ETH_GSTRING_LEN], size_t statistic, size_t spelling) {
    if (statistic < ETHERNET_ERRORS) {
        const char *known = error_names[statistic][spelling];
        snprintf(name, ETH_GSTRING_LEN, "%s", known ? known : "");
        return;
    }
    if (statistic >= ETHERNET_FIRST_PHY) {
        size_t index = statistic - ETHERNET_FIRST_PHY;
        if (spelling || index < ETHERNET_FIRST_LANE)
            snprintf(name, ETH_GSTRING_LEN, "%s", spelling ? "" : phy_names[index]);
        else
            snprintf(name, ETH_GSTRING_LEN, "rx_err_lane_%zu_phy",
                     (index - ETHERNET_FIRST_LANE) % PHY_LANES);
        return;
    }
    const char *way = statistic - ETHERNET_ERRORS < PAUSE_PRIORITIES ? "rx" : "tx";
    size_t priority = (statistic - ETHERNET_ERRORS) % PAUSE_PRIORITIES;
    if (priority == PAUSE_PRIORITIES - 1)
        snprintf(name, ETH_GSTRING_LEN, spelling ? "%s_pause_duration" : "%s_global_pause_duration",
                 way);
    else if (spelling == 0)
        snprintf(name, ETH_GSTRING_LEN, "%s_prio%zu_pause_duration", way, priority);
    else if (spelling == 1)
        snprintf(name, ETH_GSTRING_LEN, "pfc_pri%zu_%s_duration_us", priority, way);
    else
        snprintf(name, ETH_GSTRING_LEN, "%s_pause_duration_prio_%zu", way, priority);
}

static int32_t find_place(const char *names, uint32_t count, size_t statistic) {
    for (size_t spelling = 0; spelling < SPELLINGS; spelling++) {
        char name[ETH_GSTRING_LEN];
        spell(name, statistic, spelling);
        for (size_t i = 0; *name && i < count; i++)
            if (strncmp(names + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0)
                return (int32_t)i;
    }
    return -1;
}

static void locate(struct ethernet_member *member, const char *netdev, uint32_t count) {
    struct ethtool_gstrings *names =
        memory_new(1, sizeof *names + (size_t)(count + SPARE_STATISTICS) * ETH_GSTRING_LEN);
    *names = (struct ethtool_gstrings){
        .cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS, .len = count};
    bool known = ask_ethtool(netdev, names) && names->len == count;
    snprintf(member->name, sizeof member->name, "%s", netdev);
    member->statistics = known ? count : 0;
    for (size_t i = 0; i < ETHERNET_STATISTICS; i++)
        member->places[i] = find_place((char *)names->data, member->statistics, i);
    free(names);
}

static void read_statistics(struct ethernet *ethernet, struct ethernet_member *member,
                            const char *netdev, struct ethernet_reading *reading) {
    uint32_t count = count_statistics(netdev);
    if (!count)
        return;
    /* mlx5 lists pauses only for priorities with PFC, so moving PFC renames them in place. */
    if (count != member->statistics || strcmp(netdev, member->name) != 0 ||
        reading->dcb.pfc != member->pfc)
        locate(member, netdev, count);
    member->pfc = reading->dcb.pfc;
    bool any = false;
    for (size_t i = 0; i < ETHERNET_STATISTICS; i++)
        any |= member->places[i] >= 0;
    if (!any)
        return;
    size_t size = sizeof *ethernet->buffer + (count + SPARE_STATISTICS) * sizeof(uint64_t);
    struct ethtool_stats *statistics = ethernet->buffer =
        memory_grow(ethernet->buffer, &ethernet->capacity, size, 1);
    *statistics = (struct ethtool_stats){.cmd = ETHTOOL_GSTATS, .n_stats = count};
    if (!ask_ethtool(netdev, statistics) || statistics->n_stats != count)
        return;
    for (size_t i = 0; i < ETHERNET_STATISTICS; i++)
        if (member->places[i] >= 0)
            reading->statistics[i] =
                plugin_reading(statistics->data[member->places[i]], (struct plugin_format){0});
}

static struct plugin_value read_file(const char *sysfs, const char *netdev, const char *file) {
    double count = netdev_number(sysfs, netdev, file);
    return count >= 0 && count < 0x1p63
               ? plugin_reading((uint64_t)count, (struct plugin_format){.source = 1})
               : (struct plugin_value){0};
}

static void read_member(struct ethernet *ethernet, struct ethernet_member *member,
                        const char *netdev, struct ethernet_reading *reading) {
    if (!ethernet->family)
        ethernet->family = genetlink_family(ETHTOOL_GENL_NAME);
    if (ethernet->family)
        read_fec(ethernet->family, netdev, reading->fec);
    reading->dcb = dcb_read(netdev);
    read_statistics(ethernet, member, netdev, reading);
}

/* A sum that lacks a member would look like a reset, so it is absent. */
static void add(struct plugin_value *sums, const struct plugin_value *terms, size_t count,
                bool first, uint8_t members) {
    for (size_t i = 0; i < count; i++) {
        struct plugin_value sum =
            first ? plugin_reading(0, (struct plugin_format){.source = members}) : sums[i];
        sum.count += terms[i].count;
        sum.format.source += terms[i].format.source;
        sums[i] = sum.kind && terms[i].kind ? sum : (struct plugin_value){0};
    }
}

void ethernet_read(struct ethernet *ethernet, const char *sysfs, const char *netdev, bool live,
                   struct ethernet_reading *reading) {
    struct members members;
    bool is_bond = netdev_members(sysfs, netdev, &members);
    /* Other members are another source, under a number that outlives this collector. */
    uint8_t source = (uint8_t)text_hash((const char *)members.names, sizeof members.names);
    for (size_t i = 0; i < members.count; i++) {
        struct ethernet_reading own = {0};
        if (live)
            read_member(ethernet, &ethernet->members[i], members.names[i], &own);
        if (!own.statistics[ETHERNET_CRC].kind)
            own.statistics[ETHERNET_CRC] =
                read_file(sysfs, members.names[i], "statistics/rx_crc_errors");
        add(reading->fec, own.fec, FEC_COLUMNS, i == 0, source);
        add(reading->statistics, own.statistics, ETHERNET_STATISTICS, i == 0, source);
        if (is_bond) {
            own.member_losses =
                read_file(sysfs, members.names[i], "bonding_slave/link_failure_count");
            add(&reading->member_losses, &own.member_losses, 1, i == 0, source);
        }
        reading->mixed |= i > 0 && (own.dcb.pfc != reading->dcb.pfc ||
                                    own.dcb.trusts_dscp != reading->dcb.trusts_dscp);
        own.dcb.known &= i == 0 || reading->dcb.known;
        reading->dcb = own.dcb;
    }
    /* A bond that rides out the loss of each member in turn has not flapped. */
    struct plugin_value *losses = &reading->statistics[ETHERNET_LINK_DOWN];
    if (is_bond || !losses->kind) {
        struct plugin_value carrier = read_file(sysfs, netdev, "carrier_down_count");
        add(losses, &carrier, 1, true, source);
    }
}

void ethernet_free(struct ethernet *ethernet) {
    free(ethernet->buffer);
}
