/* Preloaded, this answers ethtool netlink's requests for a module's EEPROM in the kernel's place,
 * for ethtool and for our reader alike. $MODULES/INTERFACE has bytes 0 to 127, then the upper half
 * of each page in turn. It is mapped at the start, since our reader can open no file later. Each
 * request is a line in $MODULES/requests. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

enum { HALF = 128, SIZE = HALF * 0x13, MOST_MODULES = 16 };

static struct module {
    char name[256];
    const uint8_t *bytes;
} modules[MOST_MODULES];
static int requests = -1;
static _Thread_local struct {
    _Alignas(struct nlmsghdr) char messages[2][256];
    unsigned count, next;
} replies;

__attribute__((constructor)) static void map_modules(void) {
    const char *path = getenv("MODULES");
    DIR *folder = path ? opendir(path) : NULL;
    struct module *module = modules;
    for (struct dirent *entry;
         folder && module < modules + MOST_MODULES && (entry = readdir(folder));) {
        int file = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (entry->d_type == DT_REG && lseek(file, 0, SEEK_END) == SIZE &&
            strcmp(entry->d_name, "requests") != 0) {
            snprintf(module->name, sizeof module->name, "%s", entry->d_name);
            module++->bytes = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
        }
        close(file);
    }
    if (folder) {
        requests = openat(dirfd(folder), "requests", O_WRONLY | O_APPEND | O_CLOEXEC);
        closedir(folder);
    }
}

static int index_attribute(const struct nlattr *attribute, void *table) {
    if (mnl_attr_get_type(attribute) <= ETHTOOL_A_MODULE_EEPROM_MAX)
        ((const struct nlattr **)table)[mnl_attr_get_type(attribute)] = attribute;
    return MNL_CB_OK;
}

static struct nlmsghdr *add_reply(const struct nlmsghdr *request, uint16_t type) {
    struct nlmsghdr *reply = mnl_nlmsg_put_header(replies.messages[replies.count++]);
    reply->nlmsg_type = type;
    reply->nlmsg_seq = request->nlmsg_seq;
    return reply;
}

/* Returns an errno. A module whose first byte is zero has been pulled. */
static int add_bytes(const struct nlmsghdr *request) {
    const struct nlattr
        *fields[ETHTOOL_A_MODULE_EEPROM_MAX + 1] = {0},
                                              *header[ETHTOOL_A_MODULE_EEPROM_MAX + 1] = {0};
    mnl_attr_parse(request, GENL_HDRLEN, index_attribute, fields);
    mnl_attr_parse_nested(fields[ETHTOOL_A_MODULE_EEPROM_HEADER], index_attribute, header);
    const char *name = mnl_attr_get_str(header[ETHTOOL_A_HEADER_DEV_NAME]);
    size_t page = mnl_attr_get_u8(fields[ETHTOOL_A_MODULE_EEPROM_PAGE]);
    size_t offset = mnl_attr_get_u32(fields[ETHTOOL_A_MODULE_EEPROM_OFFSET]);
    size_t length = mnl_attr_get_u32(fields[ETHTOOL_A_MODULE_EEPROM_LENGTH]);
    char line[96];
    int used = snprintf(line, sizeof line, "%.16s %zu %zu %zu\n", name, page, offset, length);
    if (write(requests, line, (size_t)used) < 0 || offset % HALF + length > HALF ||
        (page && offset < HALF))
        return EINVAL;
    const struct module *module = modules;
    while (module < modules + MOST_MODULES && strcmp(module->name, name) != 0)
        module++;
    if (module == modules + MOST_MODULES || !module->bytes[0] || HALF * page + offset >= SIZE)
        return EIO;
    struct nlmsghdr *reply = add_reply(request, request->nlmsg_type);
    ((struct genlmsghdr *)mnl_nlmsg_put_extra_header(reply, GENL_HDRLEN))->cmd =
        ETHTOOL_MSG_MODULE_EEPROM_GET_REPLY;
    mnl_attr_put(reply, ETHTOOL_A_MODULE_EEPROM_DATA, length, module->bytes + HALF * page + offset);
    return 0;
}

ssize_t mnl_socket_sendto(const struct mnl_socket *nl, const void *req, size_t siz) {
    const struct nlmsghdr *request = req;
    const struct genlmsghdr *command = mnl_nlmsg_get_payload(request);
    if (!strstr(program_invocation_short_name, "eeprom") &&
        !strstr(program_invocation_short_name, "ethtool"))
        return NEXT(mnl_socket_sendto)(nl, req, siz);
    if (request->nlmsg_type == GENL_ID_CTRL || command->cmd != ETHTOOL_MSG_MODULE_EEPROM_GET)
        return NEXT(mnl_socket_sendto)(nl, req, siz);
    replies.count = replies.next = 0;
    int error = add_bytes(request);
    if (error || request->nlmsg_flags & NLM_F_ACK) {
        struct nlmsghdr *reply = add_reply(request, NLMSG_ERROR);
        reply->nlmsg_flags = NLM_F_CAPPED;
        ((struct nlmsgerr *)mnl_nlmsg_put_extra_header(reply, sizeof(struct nlmsgerr)))->error =
            -error;
    }
    return (ssize_t)siz;
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *nl, void *buf, size_t siz) {
    if (replies.next == replies.count)
        return NEXT(mnl_socket_recvfrom)(nl, buf, siz);
    const struct nlmsghdr *reply = (const struct nlmsghdr *)replies.messages[replies.next++];
    memcpy(buf, reply, reply->nlmsg_len);
    return reply->nlmsg_len;
}
