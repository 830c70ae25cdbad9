/* One request and its replies, on netlink sockets that each thread keeps for itself. */
#include "plugins/hca/netlink.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>

/* The kernel fills a dump's datagrams up to the size that it has seen a reader offer. */
enum { REPLY_SIZE = 16384 };

static pthread_key_t sockets[NETLINK_BUS_COUNT];

static void release(void *socket) {
    mnl_socket_close(socket);
}

static void create_keys(void) {
    for (size_t bus = 0; bus < NETLINK_BUS_COUNT; bus++)
        pthread_key_create(&sockets[bus], release);
}

static struct mnl_socket *socket_for(enum netlink_bus bus) {
    static const int protocols[NETLINK_BUS_COUNT] = {NETLINK_RDMA, NETLINK_GENERIC, NETLINK_ROUTE};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    struct mnl_socket *socket = pthread_getspecific(sockets[bus]);
    if (!socket && (socket = mnl_socket_open2(protocols[bus], SOCK_CLOEXEC)))
        pthread_setspecific(sockets[bus], socket);
    return socket;
}

int netlink_socket(void) {
    struct mnl_socket *socket = socket_for(NETLINK_BUS_GENERIC);
    return socket ? mnl_socket_get_fd(socket) : -1;
}

struct nlmsghdr *netlink_begin(union netlink_request *request, uint16_t type, bool dump) {
    memset(request, 0, sizeof *request);
    struct nlmsghdr *header = mnl_nlmsg_put_header(request);
    header->nlmsg_type = type;
    header->nlmsg_flags = dump ? NLM_F_REQUEST | NLM_F_DUMP : NLM_F_REQUEST;
    return header;
}

int netlink_ask(enum netlink_bus bus, struct nlmsghdr *request, mnl_cb_t take, void *data) {
    struct mnl_socket *socket = socket_for(bus);
    if (!socket || mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
        return errno;
    bool dump = request->nlmsg_flags & NLM_F_DUMP;
    _Alignas(struct nlmsghdr) char reply[REPLY_SIZE];
    int result = MNL_CB_OK;
    do {
        ssize_t length = mnl_socket_recvfrom(socket, reply, sizeof reply);
        result = length < 0 ? MNL_CB_ERROR : mnl_cb_run(reply, (size_t)length, 0, 0, take, data);
    } while (dump && result == MNL_CB_OK);
    int error = result == MNL_CB_ERROR ? errno : 0;
    if (dump || error) { /* the only way to be rid of what may be left */
        release(socket);
        pthread_setspecific(sockets[bus], NULL);
    }
    return error;
}

struct attributes netlink_payload(const struct nlmsghdr *message, size_t header_size) {
    size_t length = mnl_nlmsg_get_payload_len(message);
    if (length < header_size)
        return (struct attributes){0};
    return (struct attributes){mnl_nlmsg_get_payload_offset(message, header_size),
                               length - header_size};
}

struct attributes netlink_nest(const struct nlattr *attribute) {
    if (!attribute)
        return (struct attributes){0};
    return (struct attributes){mnl_attr_get_payload(attribute),
                               mnl_attr_get_payload_len(attribute)};
}

const struct nlattr *netlink_next(struct attributes *attributes) {
    const struct nlattr *attribute = attributes->start;
    if (!attribute || !mnl_attr_ok(attribute, (int)attributes->length))
        return NULL;
    size_t step = (size_t)MNL_ALIGN(attribute->nla_len);
    *attributes = step < attributes->length
                      ? (struct attributes){mnl_attr_next(attribute), attributes->length - step}
                      : (struct attributes){0};
    return attribute;
}

const struct nlattr *netlink_find(struct attributes attributes, uint16_t type) {
    const struct nlattr *attribute = netlink_next(&attributes);
    while (attribute && mnl_attr_get_type(attribute) != type)
        attribute = netlink_next(&attributes);
    return attribute;
}

const char *netlink_text(struct attributes attributes, uint16_t type) {
    const struct nlattr *attribute = netlink_find(attributes, type);
    return attribute && mnl_attr_validate(attribute, MNL_TYPE_NUL_STRING) == 0
               ? mnl_attr_get_str(attribute)
               : NULL;
}

bool netlink_number(struct attributes attributes, uint16_t type, uint64_t *number) {
    const struct nlattr *attribute = netlink_find(attributes, type);
    switch (attribute ? mnl_attr_get_payload_len(attribute) : 0) {
    case sizeof(uint8_t):
        *number = mnl_attr_get_u8(attribute);
        return true;
    case sizeof(uint16_t):
        *number = mnl_attr_get_u16(attribute);
        return true;
    case sizeof(uint32_t):
        *number = mnl_attr_get_u32(attribute);
        return true;
    case sizeof(uint64_t):
        *number = mnl_attr_get_u64(attribute);
        return true;
    default:
        return false;
    }
}
