/* Any bytes as the attributes in the kernel's reply to each netlink request. */
#include <assert.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "plugins/hca/devlink.h"
#include "plugins/hca/ethernet.h"
#include "plugins/hca/netlink.h"
#include "plugins/hca/rdma.h"

enum { LONGEST = 4096, LIMIT = 3 };

static struct attributes input;
static size_t taken;

/* It calls back as libmnl would, with the message at the very end of its memory. */
int __wrap_netlink_ask(enum netlink_bus bus, struct nlmsghdr *request, mnl_cb_t take, void *data) {
    static _Alignas(8) char reply[sizeof(struct nlmsghdr) + LONGEST];
    (void)bus, (void)request;
    ASAN_UNPOISON_MEMORY_REGION(reply, sizeof reply);
    struct nlmsghdr *message = mnl_nlmsg_put_header(reply);
    memcpy(mnl_nlmsg_get_payload(message), input.start, input.length);
    message->nlmsg_len += (uint32_t)input.length;
    ASAN_POISON_MEMORY_REGION(reply + message->nlmsg_len, sizeof reply - message->nlmsg_len);
    return take(message, data) == MNL_CB_ERROR;
}

int __wrap_netlink_socket(void) {
    return -1;
}

static void take_counter(void *data, const char *name, uint64_t raw) {
    (void)data, (void)raw;
    assert(strlen(name) < input.length);
}

static void take_queue_pair(void *data, uint32_t pid, const char *module) {
    (void)data, (void)pid;
    taken++;
    assert(taken <= LIMIT && (!module || strlen(module) < input.length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input = (struct attributes){data, size < LONGEST ? size : LONGEST};
    taken = 0;
    uint32_t device = 0;
    uint64_t count = 0;
    rdma_find_device("rxe0", &device);
    rdma_read_link(0, 1, &(struct link){0});
    rdma_read_counters(0, 1, take_counter, NULL);
    rdma_count_queue_pairs(0, &count);
    rdma_list_queue_pairs(0, LIMIT, take_queue_pair, NULL);
    rdma_read_netdev(0, 1, (char[IF_NAMESIZE]){0});
    ethernet_read(&(struct ethernet){.family = 21}, "/dev/null", "eth0", true,
                  &(struct ethernet_reading){0});
    devlink_read_health(&(struct health){.family = 22}, "0000:01:00.0", 0);
    return 0;
}
