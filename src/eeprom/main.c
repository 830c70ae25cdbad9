/* hca-exporter-eeprom: the one process that uses CAP_NET_ADMIN, which the kernel demands for
 * reading a module's EEPROM. A collector starts it, and names an interface and a span over
 * descriptor 3. It makes the request itself, and passes the bytes back without looking at them. */
#include <errno.h>
#include <linux/ethtool_netlink.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/confine.h"
#include "collector/record.h"
#include "common/log.h"
#include "eeprom/protocol.h"
#include "plugins/hca/genetlink.h"

enum { MODULE_ADDRESS = 0x50 };

struct answer {
    struct eeprom_reply reply;
    size_t length;
};

static int take_bytes(const struct nlmsghdr *message, void *context) {
    struct answer *answer = context;
    struct attributes data = netlink_nest(
        netlink_find(netlink_payload(message, GENL_HDRLEN), ETHTOOL_A_MODULE_EEPROM_DATA));
    if (data.start && data.length == answer->length) {
        memcpy(answer->reply.bytes, data.start, data.length);
        answer->reply.error = 0;
    }
    return MNL_CB_OK;
}

static struct eeprom_reply read_span(uint16_t family, const struct eeprom_request *asked) {
    if (asked->span >= EEPROM_SPANS || !memchr(asked->netdev, '\0', sizeof asked->netdev))
        return (struct eeprom_reply){asked->id, .error = EINVAL};
    const struct eeprom_place *place = &EEPROM_PLACES[asked->span];
    struct answer answer = {{asked->id, .error = ENODATA}, place->length};
    union netlink_request request;
    struct nlmsghdr *header = genetlink_begin(&request, family, ETHTOOL_MSG_MODULE_EEPROM_GET);
    struct nlattr *nest = mnl_attr_nest_start(header, ETHTOOL_A_MODULE_EEPROM_HEADER);
    mnl_attr_put_strz(header, ETHTOOL_A_HEADER_DEV_NAME, asked->netdev);
    mnl_attr_nest_end(header, nest);
    mnl_attr_put_u32(header, ETHTOOL_A_MODULE_EEPROM_OFFSET, place->offset);
    mnl_attr_put_u32(header, ETHTOOL_A_MODULE_EEPROM_LENGTH, place->length);
    mnl_attr_put_u8(header, ETHTOOL_A_MODULE_EEPROM_PAGE, place->page);
    mnl_attr_put_u8(header, ETHTOOL_A_MODULE_EEPROM_I2C_ADDRESS, MODULE_ADDRESS);
    int error = family ? netlink_ask(NETLINK_BUS_GENERIC, header, take_bytes, &answer) : EOPNOTSUPP;
    answer.reply.error = error ? error : answer.reply.error;
    return answer.reply;
}

/* It can open no file, run nothing, and use no ioctl and no socket but generic netlink.
 * AddressSanitizer calls sigaltstack before _exit, and aborts if that fails. */
static bool refuse_other_calls(void) {
    static const char *const CALLS[] = {
        "read",  "pread64",    "write",        "sendto",          "recvmsg",
        "close", "brk",        "mmap",         "munmap",          "madvise",
        "futex", "exit_group", "rt_sigreturn", "restart_syscall", "sigaltstack"};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int error = filter ? seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(socket), 2,
                                          SCMP_A0(SCMP_CMP_EQ, AF_NETLINK, 0),
                                          SCMP_A2(SCMP_CMP_EQ, NETLINK_GENERIC, 0))
                       : -ENOMEM;
    for (size_t i = 0; !error && i < PLUGIN_COUNT(CALLS); i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(CALLS[i]), 0);
    error = error ? error : seccomp_load(filter);
    seccomp_release(filter);
    errno = -error;
    return !error;
}

int main(void) {
    if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0 ||
        !confine_capabilities(CONFINE_BIT(CAP_NET_ADMIN)) || !refuse_other_calls()) {
        log_error("hca-exporter-eeprom cannot give up its other rights: %m");
        _exit(EXIT_FAILURE);
    }
    uint16_t family = genetlink_family(ETHTOOL_GENL_NAME);
    for (struct eeprom_request asked; read(RECORD_SOCKET, &asked, sizeof asked) == sizeof asked;) {
        struct eeprom_reply reply = read_span(family, &asked);
        if (write(RECORD_SOCKET, &reply, sizeof reply) < 0)
            break;
    }
    _exit(EXIT_SUCCESS);
}
