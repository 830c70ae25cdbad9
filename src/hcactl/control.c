/* Gives the daemon a command over its Unix socket. */
#include "hcactl/control.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/unix_address.h"
#include "hcactl/member.h"

enum { LONGEST_ANSWER = 1 << 20 };

static const struct plugin_flag FLAGS[] = {
    {"socket", .fallback = "/var/lib/hca-exporter/control", .placeholder = "PATH",
     .help = "The daemon's --control.socket."},
    {"timeout", PLUGIN_FLAG_DURATION, "10s", "How long to wait for the answer.", .minimum = 0.001},
};

void control_define_flags(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
}

/* Returns NULL and sets errno if it cannot. */
static json_t *exchange(int channel, const char *path, const char *request, uint64_t timeout) {
    struct sockaddr_un address;
    if (!unix_address_set(&address, path))
        return NULL;
    struct timeval limit = {(time_t)(timeout / PLUGIN_SECOND),
                            (suseconds_t)(timeout % PLUGIN_SECOND / 1000)};
    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit); /* connect() too */
    if (connect(channel, (const struct sockaddr *)&address, sizeof address) != 0 ||
        send(channel, request, strlen(request), MSG_NOSIGNAL) < 0)
        return NULL;
    errno = ETIMEDOUT;
    if (poll(&(struct pollfd){channel, .events = POLLIN}, 1, clock_timeout(clock_now() + timeout)) <
        1)
        return NULL;
    char *text = memory_new(LONGEST_ANSWER, 1);
    ssize_t length = recv(channel, text, LONGEST_ANSWER, 0);
    json_t *answer = length > 0 ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
    free(text);
    errno = EPROTO;
    return answer;
}

static const char *advice_on(int error) {
    if (error == EACCES)
        return "; it is for root, the daemon's user and its group";
    if (error == ENOENT || error == ECONNREFUSED)
        return "; check that the daemon runs with --state.directory, and give its --socket";
    return "";
}

json_t *control_ask(const struct flags *flags, json_t *request) {
    if (!request) { /* json_pack() fails on any other text */
        log_error("the pattern and the reason must be UTF-8");
        return NULL;
    }
    const char *path = flags_text(flags, "socket", 0);
    char *text = memory_check(json_dumps(request, JSON_COMPACT));
    json_decref(request);
    int channel = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    json_t *answer =
        channel < 0 ? NULL : exchange(channel, path, text, flags_nanoseconds(flags, "timeout"));
    if (!answer)
        log_error("%s: %m%s", path, advice_on(errno));
    if (channel >= 0)
        close(channel);
    free(text);
    if (!json_object_get(answer, "error"))
        return answer;
    log_error("%s", member_text(answer, "error"));
    json_decref(answer);
    return NULL;
}
