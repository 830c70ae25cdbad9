/* A preloaded stand-in for a driver with DCB, which a veth lacks. It takes libmnl's DCB requests,
 * keeps what `dcb` sets in a file, and gives that back to whoever asks. So the layout of the
 * settings is iproute2's, and not our own idea of it. */
#include <dlfcn.h>
#include <libmnl/libmnl.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define STORE "/tmp/dcb"

static _Thread_local _Alignas(struct nlmsghdr) char request[4096];
static _Thread_local bool pending;

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *bytes, size_t size) {
    uint16_t type = ((const struct nlmsghdr *)bytes)->nlmsg_type;
    pending = (type == RTM_GETDCB || type == RTM_SETDCB) && size <= sizeof request;
    if (!pending)
        return ((__typeof__(mnl_socket_sendto) *)dlsym(RTLD_NEXT, __func__))(socket, bytes, size);
    memcpy(request, bytes, size);
    return (ssize_t)size;
}

static int store(const struct nlattr *attribute, void *file) {
    if (mnl_attr_get_type(attribute) == DCB_ATTR_IEEE)
        fwrite(mnl_attr_get_payload(attribute), mnl_attr_get_payload_len(attribute), 1, file);
    return MNL_CB_OK;
}

/* `dcb` reads before it writes, so there is a blank PFC until one is set, and a table always. */
static void put_settings(struct nlmsghdr *reply, FILE *file) {
    char settings[1024];
    size_t length = file ? fread(settings, 1, sizeof settings, file) : 0;
    struct nlattr *nest = mnl_attr_nest_start(reply, DCB_ATTR_IEEE);
    memcpy(mnl_nlmsg_put_extra_header(reply, length), settings, length);
    if (!length)
        mnl_attr_put(reply, DCB_ATTR_IEEE_PFC, sizeof(struct ieee_pfc), &(struct ieee_pfc){0});
    mnl_attr_put(reply, DCB_ATTR_IEEE_APP_TABLE, 0, "");
    mnl_attr_nest_end(reply, nest);
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *socket, void *bytes, size_t size) {
    if (!pending)
        return ((__typeof__(mnl_socket_recvfrom) *)dlsym(RTLD_NEXT, __func__))(socket, bytes, size);
    const struct nlmsghdr *asked = (const struct nlmsghdr *)request;
    struct nlmsghdr *reply = mnl_nlmsg_put_header(bytes);
    reply->nlmsg_type = asked->nlmsg_type;
    memcpy(mnl_nlmsg_put_extra_header(reply, sizeof(struct dcbmsg)), mnl_nlmsg_get_payload(asked),
           sizeof(struct dcbmsg));
    FILE *file = fopen(STORE, asked->nlmsg_type == RTM_SETDCB ? "ae" : "re");
    if (asked->nlmsg_type == RTM_SETDCB) {
        mnl_attr_parse(asked, sizeof(struct dcbmsg), store, file);
        mnl_attr_put_u8(reply, DCB_ATTR_IEEE, 0);
    } else {
        put_settings(reply, file);
    }
    if (file)
        fclose(file);
    struct nlmsghdr *done = mnl_nlmsg_put_header((char *)bytes + reply->nlmsg_len);
    done->nlmsg_type = NLMSG_DONE;
    return reply->nlmsg_len + done->nlmsg_len;
}
