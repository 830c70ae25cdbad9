/* The reader takes one request at a time. A reply that comes after its time is told by its id. */
#include "plugins/hca/eeprom.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { TIMEOUT_MILLISECONDS = 2000 };

/* Returns 0 or an errno; EPIPE if the reader has ended. */
static int exchange(int socket, const struct eeprom_request *request, struct eeprom_reply *reply) {
    if (send(socket, request, sizeof *request, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        return errno == EAGAIN ? ETIMEDOUT : EPIPE;
    do {
        if (poll(&(struct pollfd){socket, .events = POLLIN}, 1, TIMEOUT_MILLISECONDS) <= 0)
            return ETIMEDOUT;
        if (recv(socket, reply, sizeof *reply, 0) != sizeof *reply)
            return EPIPE;
    } while (reply->id != request->id);
    return reply->error;
}

static int read_span(int socket, const char *netdev, enum eeprom_span span, uint8_t *bytes) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    static uint32_t last_id;
    struct eeprom_reply reply = {0};
    pthread_mutex_lock(&turn);
    struct eeprom_request request = {++last_id, .span = span};
    snprintf(request.netdev, sizeof request.netdev, "%s", netdev);
    int error = exchange(socket, &request, &reply);
    pthread_mutex_unlock(&turn);
    memcpy(bytes, reply.bytes, sizeof reply.bytes);
    return error;
}

/* Any other error is an empty cage, or a driver that cannot do it. */
static void explain(const struct plugin_host *host, int error) {
    static atomic_bool told;
    if (error == EPERM && !atomic_exchange(&told, true))
        host->log(PLUGIN_WARN, "cannot read modules' EEPROMs without CAP_NET_ADMIN; run as root, "
                               "or install the drop-in eeprom.conf");
    if (error == EPIPE) {
        host->log(PLUGIN_ERROR, "hca-exporter-eeprom has ended; starting afresh to have another");
        kill(getpid(), SIGTERM);
    }
}

void eeprom_read(const struct plugin_host *host, const char *netdev, struct phy_eeprom *eeprom) {
    for (enum eeprom_span span = 0; span < EEPROM_SPANS; span++) {
        if (!(phy_eeprom_wanted(eeprom) & ~eeprom->known & PHY_SPAN(span)))
            continue;
        int error = read_span(host->eeprom, netdev, span, eeprom->spans[span]);
        if (error) {
            explain(host, error);
            eeprom->known &= span == EEPROM_HEAD ? 0 : ~0U; /* it may have been pulled */
            return;
        }
        eeprom->known |= PHY_SPAN(span);
    }
}
