/* Preloaded before ibsim's shim, this gives its nodes vendor class 0x0A, which they lack. A request
 * travels as a query for ClassPortInfo, so that ibsim still decides whether it arrives, and the
 * firmware's answer takes the place of the reply. A node is its LID.
 *
 * Each request is a line in $FIRMWARE/requests. One that could do harm has FAULT in it. */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <pthread.h>
#include <time.h>

#include "e2e/firmware.h"
#include "unit/harmless.h"

enum {
    SIZE = 256,
    VENDOR_CLASS = 0x0a,
    PERFORMANCE_CLASS = 4,
    GENERAL_INFO = 0x17,
    MOST_WAITING = 256
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiting {
    uint16_t lid; /* 0 if the place is free */
    uint8_t request[SIZE];
} waiting[MOST_WAITING];
static bool says_it_can[UINT16_MAX + 1];
static int requests = -1;

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* Before the collector enters its sandbox. */
__attribute__((constructor)) static void open_log(void) {
    char path[512];
    snprintf(path, sizeof path, "%s/requests", getenv("FIRMWARE"));
    requests = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static void admit(uint16_t lid, const uint8_t *packet) {
    const char *fault = harmless_fault(packet);
    struct waiting *place = NULL;
    for (struct waiting *each = waiting; each < waiting + MOST_WAITING; each++) {
        fault = each->lid == lid ? "another is in flight to the chip" : fault;
        place = each->lid ? place : each;
    }
    if (packet[17] != GENERAL_INFO && !says_it_can[lid])
        fault = "the device has not said that it reads registers";
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    dprintf(requests, "%ld.%06ld %u %02x%02x %02x%02x %u%s%s\n", (long)now.tv_sec,
            now.tv_nsec / 1000, lid, packet[22], packet[23], packet[39], packet[43], packet[37],
            fault ? " FAULT: " : "", fault ? fault : "");
    if (!place)
        abort();
    place->lid = lid;
    memcpy(place->request, packet, SIZE);
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries) {
    uint8_t *packet = umad_get_mad(umad);
    if (packet[1] == VENDOR_CLASS) {
        pthread_mutex_lock(&lock);
        admit(be16toh(umad_get_mad_addr(umad)->lid), packet);
        pthread_mutex_unlock(&lock);
        memset(packet + 16, 0, SIZE - 16);
        packet[1] = PERFORMANCE_CLASS;
        packet[3] = packet[17] = 1;
    }
    return NEXT(umad_send)(portid, agentid, umad, length, timeout_ms, retries);
}

static void answer(uint16_t lid, uint8_t *packet, struct ib_user_mad *envelope) {
    enum { CAPABILITY_BYTE = 161, READS_REGISTERS = 0x10 };
    uint8_t unused;
    if (envelope->status || firmware_load(lid, "silent", &unused, 1) >= 0) {
        envelope->status = ETIMEDOUT;
        return;
    }
    packet[3] = 0x81;
    if (packet[17] != GENERAL_INFO)
        packet[5] = firmware_read(lid, packet[22] * 256U + packet[23], packet + 36, SIZE - 36);
    else if ((says_it_can[lid] = firmware_load(lid, "unable", &unused, 1) < 0))
        packet[CAPABILITY_BYTE] = READS_REGISTERS;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms) {
    int agent = NEXT(umad_recv)(portid, umad, length, timeout_ms), error = errno;
    uint8_t *packet = umad_get_mad(umad);
    pthread_mutex_lock(&lock);
    for (struct waiting *each = waiting; agent >= 0 && each < waiting + MOST_WAITING; each++) {
        if (!each->lid || memcmp(each->request + 12, packet + 12, 4) != 0)
            continue;
        memcpy(packet, each->request, SIZE);
        answer(each->lid, packet, umad);
        each->lid = 0;
    }
    pthread_mutex_unlock(&lock);
    errno = error;
    return agent;
}
