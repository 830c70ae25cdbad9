/* Carries MADs over libibumad, on a kernel or under ibsim's preloaded shim. */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <poll.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "mad/wire.h"

static const int classes[] = {IB_PERFORMANCE_CLASS, IB_SMI_CLASS, IB_SMI_DIRECT_CLASS};
#define CLASS_COUNT (sizeof classes / sizeof classes[0])

struct endpoint {
    int descriptor;
    int agents[CLASS_COUNT]; /* negative for a class that the port lacks, as a VF lacks SMPs */
};

/* The newest port comes first: the shim polls only the first of its descriptors, and gives every
 * reply to the one that registered last. */
struct umad_wire {
    struct mad_wire wire;
    struct endpoint *endpoints;
    struct pollfd *polls; /* beside the endpoints; `revents` stays set until a read finds nothing */
    size_t count, endpoint_capacity, poll_capacity;
};

union envelope {
    ib_user_mad_t header;
    uint8_t bytes[sizeof(ib_user_mad_t) + MAD_PACKET_SIZE];
};

static size_t find(const struct umad_wire *umad, int descriptor) {
    size_t index = 0;
    while (umad->endpoints[index].descriptor != descriptor)
        index++;
    return index;
}

/* Without ib_umad, libibumad would complain on stderr at every try. */
static int check_module(void) {
    int descriptor = open(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? -errno : close(descriptor);
}

static void release(const struct endpoint *endpoint) {
    /* The shim's close() frees only one of a descriptor's agents. */
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (endpoint->agents[i] >= 0)
            umad_unregister(endpoint->descriptor, endpoint->agents[i]);
    umad_close_port(endpoint->descriptor);
}

static void prepend(struct umad_wire *umad, struct endpoint endpoint) {
    size_t count = umad->count++;
    umad->endpoints =
        memory_grow(umad->endpoints, &umad->endpoint_capacity, count + 1, sizeof endpoint);
    umad->polls = memory_grow(umad->polls, &umad->poll_capacity, count + 1, sizeof *umad->polls);
    memmove(umad->endpoints + 1, umad->endpoints, count * sizeof endpoint);
    memmove(umad->polls + 1, umad->polls, count * sizeof *umad->polls);
    umad->endpoints[0] = endpoint;
    umad->polls[0] = (struct pollfd){.fd = endpoint.descriptor, .events = POLLIN};
}

static int open_port(struct mad_wire *wire, const char *device, unsigned port) {
    int failure = check_module();
    if (failure)
        return failure;
    errno = 0;
    struct endpoint endpoint = {.descriptor = umad_open_port(device, (int)port)};
    if (endpoint.descriptor < 0) /* it says EIO for whatever open() said */
        return endpoint.descriptor == -EIO && errno ? -errno : endpoint.descriptor;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        endpoint.agents[i] = umad_register(endpoint.descriptor, classes[i], 1, 0, NULL);
    if (endpoint.agents[0] < 0) {
        release(&endpoint);
        return -EOPNOTSUPP;
    }
    prepend((struct umad_wire *)wire, endpoint);
    return endpoint.descriptor;
}

static void close_port(struct mad_wire *wire, int handle) {
    struct umad_wire *umad = (struct umad_wire *)wire;
    size_t index = find(umad, handle);
    release(&umad->endpoints[index]);
    size_t after = --umad->count - index;
    memmove(umad->endpoints + index, umad->endpoints + index + 1, after * sizeof *umad->endpoints);
    memmove(umad->polls + index, umad->polls + index + 1, after * sizeof *umad->polls);
}

static bool send_packet(struct mad_wire *wire, int handle, uint16_t lid, const uint8_t *packet,
                        uint64_t timeout) {
    const struct umad_wire *umad = (struct umad_wire *)wire;
    union envelope envelope = {0};
    uint8_t *copy = memcpy(umad_get_mad(&envelope), packet, MAD_PACKET_SIZE);
    int management_class = (int)mad_get_field(copy, 0, IB_MAD_MGMTCLASS_F);
    int agent = -1;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (classes[i] == management_class)
            agent = umad->endpoints[find(umad, handle)].agents[i];
    if (management_class == IB_PERFORMANCE_CLASS)
        umad_set_addr(&envelope, lid, 1, 0, (int)IB_DEFAULT_QP1_QKEY);
    else
        umad_set_addr(&envelope, lid, 0, 0, 0);
    /* The kernel passes a reply on only while it waits for one, so it needs the timeout too. */
    int milliseconds = (int)(timeout / 1000000) + 1;
    return agent >= 0 && umad_send(handle, agent, &envelope, MAD_PACKET_SIZE, milliseconds, 0) == 0;
}

static bool read_ready(struct pollfd *ready, struct mad_event *event) {
    union envelope envelope;
    int length = MAD_PACKET_SIZE;
    event->handle = ready->fd;
    int result = umad_recv(ready->fd, &envelope, &length, 0);
    if (result >= 0) {
        event->kind = umad_status(&envelope) ? MAD_EVENT_EXPIRED : MAD_EVENT_REPLY;
        event->length = (size_t)length;
        memcpy(event->packet, umad_get_mad(&envelope), event->length);
        return true;
    }
    bool broken = ready->revents != POLLIN || (result != -EAGAIN && result != -EINTR);
    ready->revents = 0;
    if (broken) {
        ready->fd = -1;
        event->kind = MAD_EVENT_BROKEN;
    }
    return broken;
}

static void receive(struct mad_wire *wire, uint64_t deadline, struct mad_event *event) {
    struct umad_wire *umad = (struct umad_wire *)wire;
    do {
        for (size_t i = 0; i < umad->count; i++)
            if (umad->polls[i].revents && read_ready(&umad->polls[i], event))
                return;
    } while (poll(umad->polls, umad->count, clock_timeout(deadline)) > 0);
    event->kind = MAD_EVENT_NONE;
}

static uint64_t now(struct mad_wire *wire) {
    (void)wire;
    return clock_now();
}

static void destroy(struct mad_wire *wire) {
    struct umad_wire *umad = (struct umad_wire *)wire;
    free(umad->endpoints);
    free(umad->polls);
    free(umad);
}

struct mad_wire *mad_wire_umad(void) {
    struct umad_wire *umad = memory_new(1, sizeof *umad);
    umad->wire = (struct mad_wire){open_port, close_port, send_packet, receive, now, destroy};
    return &umad->wire;
}
