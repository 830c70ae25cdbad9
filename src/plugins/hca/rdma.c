/* What the kernel's RDMA netlink interface tells any user. */
#include "plugins/hca/rdma.h"

#include <errno.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <string.h>

#include "plugins/hca/netlink.h"

enum { NO_PORT = -1 };

static struct nlmsghdr *begin(union netlink_request *request, int command, bool dump) {
    return netlink_begin(request, (uint16_t)RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), dump);
}

static int ask(int command, uint32_t device, int port, mnl_cb_t take, void *data) {
    union netlink_request request;
    struct nlmsghdr *header = begin(&request, command, command == RDMA_NLDEV_CMD_RES_QP_GET);
    mnl_attr_put_u32(header, RDMA_NLDEV_ATTR_DEV_INDEX, device);
    if (port != NO_PORT)
        mnl_attr_put_u32(header, RDMA_NLDEV_ATTR_PORT_INDEX, (uint32_t)port);
    return netlink_ask(NETLINK_BUS_RDMA, header, take, data);
}

static struct attributes list_in(const struct nlmsghdr *message, uint16_t type) {
    return netlink_nest(netlink_find(netlink_payload(message, 0), type));
}

static int malformed(void) {
    errno = EPROTO;
    return MNL_CB_ERROR;
}

struct search {
    const char *name;
    uint64_t number;
    bool found;
};

static int take_device(const struct nlmsghdr *message, void *data) {
    struct search *search = data;
    struct attributes device = netlink_payload(message, 0);
    const char *name = netlink_text(device, RDMA_NLDEV_ATTR_DEV_NAME);
    search->found = name && strcmp(name, search->name) == 0 &&
                    netlink_number(device, RDMA_NLDEV_ATTR_DEV_INDEX, &search->number);
    return search->found ? MNL_CB_STOP : MNL_CB_OK;
}

int rdma_find_device(const char *name, uint32_t *device) {
    union netlink_request request;
    struct search search = {.name = name};
    int error = netlink_ask(NETLINK_BUS_RDMA, begin(&request, RDMA_NLDEV_CMD_GET, true),
                            take_device, &search);
    *device = (uint32_t)search.number;
    return error ? error : search.found ? 0 : ENODEV;
}

static int take_link(const struct nlmsghdr *message, void *data) {
    struct attributes port = netlink_payload(message, 0);
    uint64_t state = 0, physical_state = 0, lid = 0;
    if (!netlink_number(port, RDMA_NLDEV_ATTR_PORT_STATE, &state) ||
        !netlink_number(port, RDMA_NLDEV_ATTR_PORT_PHYS_STATE, &physical_state))
        return malformed();
    netlink_number(port, RDMA_NLDEV_ATTR_LID, &lid);
    struct link *link = data;
    link->state = (double)state;
    link->physical_state = (double)physical_state;
    link->lid = (uint32_t)lid;
    return MNL_CB_OK;
}

int rdma_read_link(uint32_t device, unsigned port, struct link *link) {
    return ask(RDMA_NLDEV_CMD_PORT_GET, device, (int)port, take_link, link);
}

static int take_netdev(const struct nlmsghdr *message, void *name) {
    const char *found = netlink_text(netlink_payload(message, 0), RDMA_NLDEV_ATTR_NDEV_NAME);
    snprintf(name, IF_NAMESIZE, "%s", found ? found : "");
    return MNL_CB_OK;
}

int rdma_read_netdev(uint32_t device, unsigned port, char name[IF_NAMESIZE]) {
    return ask(RDMA_NLDEV_CMD_PORT_GET, device, (int)port, take_netdev, name);
}

struct counter_taker {
    void (*take)(void *data, const char *name, uint64_t raw);
    void *data;
};

static int take_counters(const struct nlmsghdr *message, void *data) {
    const struct counter_taker *taker = data;
    struct attributes list = list_in(message, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
    if (!list.start)
        return malformed();
    for (const struct nlattr *item = netlink_next(&list); item; item = netlink_next(&list)) {
        struct attributes entry = netlink_nest(item);
        const char *name = netlink_text(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
        uint64_t raw = 0;
        if (name && netlink_number(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, &raw))
            taker->take(taker->data, name, raw);
    }
    return MNL_CB_OK;
}

int rdma_read_counters(uint32_t device, unsigned port,
                       void (*take)(void *data, const char *name, uint64_t raw), void *data) {
    return ask(RDMA_NLDEV_CMD_STAT_GET, device, (int)port, take_counters,
               &(struct counter_taker){take, data});
}

static int take_summary(const struct nlmsghdr *message, void *count) {
    struct attributes list = list_in(message, RDMA_NLDEV_ATTR_RES_SUMMARY);
    for (const struct nlattr *item = netlink_next(&list); item; item = netlink_next(&list)) {
        struct attributes entry = netlink_nest(item);
        const char *name = netlink_text(entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME);
        if (name && strcmp(name, "qp") == 0 &&
            netlink_number(entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, count))
            return MNL_CB_OK;
    }
    return malformed();
}

int rdma_count_queue_pairs(uint32_t device, uint64_t *count) {
    return ask(RDMA_NLDEV_CMD_RES_GET, device, NO_PORT, take_summary, count);
}

struct queue_pair_taker {
    size_t left;
    void (*take)(void *data, uint32_t pid, const char *module);
    void *data;
};

static int take_queue_pairs(const struct nlmsghdr *message, void *data) {
    struct queue_pair_taker *taker = data;
    struct attributes list = list_in(message, RDMA_NLDEV_ATTR_RES_QP);
    for (const struct nlattr *item = NULL; taker->left && (item = netlink_next(&list));) {
        struct attributes entry = netlink_nest(item);
        uint64_t pid = 0;
        if (mnl_attr_get_type(item) != RDMA_NLDEV_ATTR_RES_QP_ENTRY)
            continue;
        netlink_number(entry, RDMA_NLDEV_ATTR_RES_PID, &pid);
        taker->take(taker->data, (uint32_t)pid, netlink_text(entry, RDMA_NLDEV_ATTR_RES_KERN_NAME));
        taker->left--;
    }
    return taker->left ? MNL_CB_OK : MNL_CB_STOP;
}

int rdma_list_queue_pairs(uint32_t device, size_t limit,
                          void (*take)(void *data, uint32_t pid, const char *module), void *data) {
    return ask(RDMA_NLDEV_CMD_RES_QP_GET, device, NO_PORT, take_queue_pairs,
               &(struct queue_pair_taker){limit, take, data});
}
