/* What only ethtool knows of a RoCE port's link: FEC, and the time spent paused. */
#include "plugins/hca/ethernet.h"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "common/memory.h"
#include "common/text.h"
#include "plugins/hca/catalogue.h"
#include "plugins/hca/netlink.h"
#include "plugins/hca/sysfs.h"

/* Most kernels fill in however many statistics there are by then, whatever room was offered, and
 * the number grows when someone adds queues. So there is room for far more. */
enum { MOST_STATISTICS = 1 << 16, SPARE_STATISTICS = 1 << 15 };

static struct nlmsghdr *begin(union netlink_request *request, uint16_t family, uint8_t command) {
    struct nlmsghdr *header = netlink_begin(request, family, false);
    struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(header, sizeof *generic);
    *generic = (struct genlmsghdr){.cmd = command, .version = 1};
    return header;
}

static int take_family(const struct nlmsghdr *message, void *family) {
    netlink_number(netlink_payload(message, GENL_HDRLEN), CTRL_ATTR_FAMILY_ID, family);
    return MNL_CB_OK;
}

static uint16_t find_family(void) {
    union netlink_request request;
    struct nlmsghdr *header = begin(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
    mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, ETHTOOL_GENL_NAME);
    uint64_t family = 0;
    netlink_ask(NETLINK_BUS_GENERIC, header, take_family, &family);
    return (uint16_t)family;
}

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
    struct nlmsghdr *header = begin(&request, family, ETHTOOL_MSG_FEC_GET);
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

static void name_pause(char name[ETH_GSTRING_LEN], size_t pause) {
    const char *direction = pause < PAUSE_PRIORITIES ? "rx" : "tx";
    size_t priority = pause % PAUSE_PRIORITIES;
    if (priority == PAUSE_PRIORITIES - 1)
        snprintf(name, ETH_GSTRING_LEN, "%s_global_pause_duration", direction);
    else
        snprintf(name, ETH_GSTRING_LEN, "%s_prio%zu_pause_duration", direction, priority);
}

static void locate_pauses(struct ethernet_member *member, const char *netdev, uint32_t count) {
    struct ethtool_gstrings *names =
        memory_new(1, sizeof *names + (size_t)(count + SPARE_STATISTICS) * ETH_GSTRING_LEN);
    *names = (struct ethtool_gstrings){
        .cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS, .len = count};
    bool known = ask_ethtool(netdev, names) && names->len == count;
    snprintf(member->name, sizeof member->name, "%s", netdev);
    member->statistics = known ? count : 0;
    for (size_t pause = 0; pause < PAUSE_COUNT; pause++) {
        char name[ETH_GSTRING_LEN];
        name_pause(name, pause);
        member->pauses[pause] = -1;
        for (size_t i = 0; i < member->statistics; i++)
            if (strncmp((char *)names->data + i * ETH_GSTRING_LEN, name, ETH_GSTRING_LEN) == 0)
                member->pauses[pause] = (int32_t)i;
    }
    free(names);
}

static void read_pauses(struct ethernet *ethernet, struct ethernet_member *member,
                        const char *netdev, struct plugin_value *pauses) {
    uint32_t count = count_statistics(netdev);
    if (!count)
        return;
    if (count != member->statistics || strcmp(netdev, member->name) != 0)
        locate_pauses(member, netdev, count);
    bool any = false;
    for (size_t i = 0; i < PAUSE_COUNT; i++)
        any |= member->pauses[i] >= 0;
    if (!any)
        return;
    size_t size = sizeof *ethernet->buffer + (count + SPARE_STATISTICS) * sizeof(uint64_t);
    struct ethtool_stats *statistics = ethernet->buffer =
        memory_grow(ethernet->buffer, &ethernet->capacity, size, 1);
    *statistics = (struct ethtool_stats){.cmd = ETHTOOL_GSTATS, .n_stats = count};
    if (!ask_ethtool(netdev, statistics) || statistics->n_stats != count)
        return;
    for (size_t i = 0; i < PAUSE_COUNT; i++)
        if (member->pauses[i] >= 0)
            pauses[i] =
                plugin_reading(statistics->data[member->pauses[i]], (struct plugin_format){0});
}

/* A sum that lacks a member would look like a reset, so it is absent. */
static void add(struct plugin_value *sums, const struct plugin_value *terms, size_t count,
                bool first, uint8_t source) {
    for (size_t i = 0; i < count; i++)
        sums[i] = terms[i].kind && (first || sums[i].kind)
                      ? plugin_reading((first ? 0 : sums[i].count) + terms[i].count,
                                       (struct plugin_format){.source = source})
                      : (struct plugin_value){0};
}

void ethernet_read(struct ethernet *ethernet, const char *sysfs, const char *netdev,
                   struct plugin_value *fec, struct plugin_value *pauses) {
    char members[ETHERNET_MAX_MEMBERS * IF_NAMESIZE], *rest = NULL;
    if (sysfs_read(members, sizeof members, "%s/class/net/%s/bonding/slaves", sysfs, netdev))
        snprintf(members, sizeof members, "%s", netdev);
    if (!ethernet->family)
        ethernet->family = find_family();
    /* Other members are another source, under a number that outlives this collector. */
    uint8_t source = (uint8_t)text_hash(members, strlen(members));
    const char *name = strtok_r(members, " ", &rest);
    for (size_t i = 0; name && i < ETHERNET_MAX_MEMBERS; i++, name = strtok_r(NULL, " ", &rest)) {
        struct plugin_value own_fec[FEC_COLUMNS] = {0}, own_pauses[PAUSE_COUNT] = {0};
        if (ethernet->family)
            read_fec(ethernet->family, name, own_fec);
        read_pauses(ethernet, &ethernet->members[i], name, own_pauses);
        add(fec, own_fec, FEC_COLUMNS, i == 0, source);
        add(pauses, own_pauses, PAUSE_COUNT, i == 0, source);
    }
}

void ethernet_free(struct ethernet *ethernet) {
    free(ethernet->buffer);
}
