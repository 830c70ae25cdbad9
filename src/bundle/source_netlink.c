/* A port as RDMA netlink shows it. */
#include <rdma/rdma_netlink.h>

#include "bundle/source.h"
#include "common/buffer.h"
#include "plugins/hca/netlink.h"

struct exchange {
    const struct source_port *port;
    json_t *values;
    struct buffer replies;
    uint64_t index; /* of the device */
};

static struct attributes keep(struct exchange *exchange, const struct nlmsghdr *message) {
    buffer_append(&exchange->replies, message, message->nlmsg_len);
    return netlink_payload(message, 0);
}

static int take_device(const struct nlmsghdr *message, void *data) {
    struct exchange *exchange = data;
    const char *name = netlink_text(netlink_payload(message, 0), RDMA_NLDEV_ATTR_DEV_NAME);
    if (!name || strcmp(name, exchange->port->device) != 0)
        return MNL_CB_OK;
    netlink_number(keep(exchange, message), RDMA_NLDEV_ATTR_DEV_INDEX, &exchange->index);
    return MNL_CB_STOP;
}

static int take_port(const struct nlmsghdr *message, void *data) {
    static const struct {
        uint16_t type;
        const char *file;
    } FIELDS[] = {{RDMA_NLDEV_ATTR_PORT_STATE, "state"},
                  {RDMA_NLDEV_ATTR_PORT_PHYS_STATE, "phys_state"},
                  {RDMA_NLDEV_ATTR_LID, "lid"}};
    struct exchange *exchange = data;
    struct attributes port = keep(exchange, message);
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++)
        if (netlink_number(port, FIELDS[i].type, &number))
            source_set_number(exchange->values, FIELDS[i].file, number);
    return MNL_CB_OK;
}

static int take_counters(const struct nlmsghdr *message, void *data) {
    struct exchange *exchange = data;
    struct attributes list =
        netlink_nest(netlink_find(keep(exchange, message), RDMA_NLDEV_ATTR_STAT_HWCOUNTERS));
    for (const struct nlattr *item; (item = netlink_next(&list));) {
        struct attributes counter = netlink_nest(item);
        const char *name = netlink_text(counter, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
        uint64_t count = 0;
        if (name && netlink_number(counter, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, &count))
            source_set_number(exchange->values, files_path("hw_counters/%s", name).text, count);
    }
    return MNL_CB_OK;
}

/* Returns NULL, or why there is no reply. */
static const char *ask(struct exchange *exchange, int command, const char *name, mnl_cb_t take) {
    const struct source_port *port = exchange->port;
    struct path path = files_path("netlink/%s/%u/%s", port->device, port->number, name);
    if (!worker_begin(port->worker, path.text))
        return "a request hangs";
    union netlink_request request;
    bool dump = command == RDMA_NLDEV_CMD_GET;
    struct nlmsghdr *header =
        netlink_begin(&request, (uint16_t)RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), dump);
    if (!dump) {
        mnl_attr_put_u32(header, RDMA_NLDEV_ATTR_DEV_INDEX, (uint32_t)exchange->index);
        mnl_attr_put_u32(header, RDMA_NLDEV_ATTR_PORT_INDEX, port->number);
    }
    struct buffer *replies = &exchange->replies;
    replies->length = 0;
    int error = netlink_ask(NETLINK_BUS_RDMA, header, take, exchange);
    if (replies->length)
        worker_add(port->worker, path.text,
                   (struct entry){ENTRY_FILE, replies->data, replies->length});
    return error ? strerror(error) : replies->length ? NULL : "it does not list the device";
}

const char *source_netlink(const struct source_port *port, json_t *values) {
    struct exchange exchange = {.port = port, .values = values};
    const char *failure = ask(&exchange, RDMA_NLDEV_CMD_GET, "GET", take_device);
    if (!failure) {
        failure = ask(&exchange, RDMA_NLDEV_CMD_PORT_GET, "PORT_GET", take_port);
        const char *later = ask(&exchange, RDMA_NLDEV_CMD_STAT_GET, "STAT_GET", take_counters);
        failure = failure ? failure : later;
    }
    buffer_free(&exchange.replies);
    return failure;
}
