/* Carries MADs over libibumad, on a kernel or under ibsim's preloaded shim. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <poll.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "mad/registers.h"
#include "mad/wire.h"

static const int classes[] = {IB_PERFORMANCE_CLASS, IB_SMI_CLASS, IB_SMI_DIRECT_CLASS,
                              MAD_REGISTER_CLASS};
#define CLASS_COUNT (sizeof classes / sizeof classes[0])

enum { GSI_AGENT, SMI_AGENT, REGISTER_AGENT = 3 }; /* indexes of `classes` */

/* An open umad device. A port has one, or two on a multi-plane adapter. */
struct endpoint {
    int descriptor;
    int handle;              /* the descriptor of the port's first */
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

/* Its descriptor is minus an errno if that fails. */
static struct endpoint open_endpoint(const char *device, unsigned port) {
    errno = 0;
    struct endpoint endpoint = {.descriptor = umad_open_port(device, (int)port)};
    if (endpoint.descriptor == -EIO && errno) /* it says EIO for whatever open() said */
        endpoint.descriptor = -errno;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        endpoint.agents[i] = endpoint.descriptor < 0 || i == REGISTER_AGENT
                                 ? -1
                                 : umad_register(endpoint.descriptor, classes[i], 1, 0, NULL);
    endpoint.handle = endpoint.descriptor;
    return endpoint;
}

/* The kernel puts an smi device on its parent's PCI function, and allows it only one. Finding it
 * there asks nothing of any adapter's firmware. The caller frees the name. */
static char *find_partner(const char *device) {
    char *path = memory_format(SYS_INFINIBAND "/%s/device/infiniband", device);
    DIR *folder = opendir(path);
    char *partner = NULL;
    unsigned others = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && strcmp(entry->d_name, device) != 0 && !others++)
            partner = memory_text(entry->d_name);
    if (folder)
        closedir(folder);
    free(path);
    if (others == 1)
        return partner;
    free(partner);
    return NULL;
}

/* Every plane belongs to the parent's port 1, so that is the port to open on either device. */
static struct endpoint open_partner(const char *device, unsigned port) {
    umad_port_t chosen;
    if (!device && umad_get_port(NULL, (int)port, &chosen) == 0) {
        umad_release_port(&chosen);
        device = chosen.ca_name;
    }
    char *name = device ? find_partner(device) : NULL;
    struct endpoint partner = {.descriptor = -EOPNOTSUPP};
    if (name)
        partner = open_endpoint(name, 1);
    free(name);
    return partner;
}

static int open_port(struct mad_wire *wire, const char *device, unsigned port) {
    struct umad_wire *umad = (struct umad_wire *)wire;
    int failure = check_module();
    if (failure)
        return failure;
    struct endpoint named = open_endpoint(device, port);
    if (named.descriptor < 0)
        return named.descriptor;
    size_t lacking = named.agents[GSI_AGENT] < 0 ? GSI_AGENT : SMI_AGENT;
    struct endpoint partner = {.descriptor = -EOPNOTSUPP};
    if (named.agents[lacking] < 0)
        partner = open_partner(device, port);
    if (partner.descriptor >= 0 && partner.agents[lacking] < 0) {
        release(&partner);
        partner.descriptor = -EOPNOTSUPP;
    }
    if (partner.descriptor >= 0) {
        partner.handle = named.handle;
        prepend(umad, partner);
    } else if (lacking == GSI_AGENT) {
        release(&named);
        return partner.descriptor;
    }
    prepend(umad, named);
    return named.handle;
}

static void close_port(struct mad_wire *wire, int handle) {
    struct umad_wire *umad = (struct umad_wire *)wire;
    size_t kept = 0;
    for (size_t i = 0; i < umad->count; i++) {
        if (umad->endpoints[i].handle == handle) {
            release(&umad->endpoints[i]);
        } else {
            umad->endpoints[kept] = umad->endpoints[i];
            umad->polls[kept++] = umad->polls[i];
        }
    }
    umad->count = kept;
}

/* The port's endpoint that has an agent for a class, or NULL. */
static struct endpoint *find(const struct umad_wire *umad, int handle, size_t agent) {
    for (size_t i = 0; agent < CLASS_COUNT && i < umad->count; i++)
        if (umad->endpoints[i].handle == handle && umad->endpoints[i].agents[agent] >= 0)
            return &umad->endpoints[i];
    return NULL;
}

/* Only for a port that is to read registers, beside its agent for counters. */
static void add_register_agent(const struct umad_wire *umad, int handle) {
    struct endpoint *endpoint = find(umad, handle, GSI_AGENT);
    if (endpoint && endpoint->agents[REGISTER_AGENT] < 0)
        endpoint->agents[REGISTER_AGENT] =
            umad_register(endpoint->descriptor, MAD_REGISTER_CLASS, 1, 0, NULL);
}

static bool send_packet(struct mad_wire *wire, int handle, uint16_t lid, const uint8_t *packet,
                        uint64_t timeout) {
    const struct umad_wire *umad = (struct umad_wire *)wire;
    union envelope envelope = {0};
    uint8_t *copy = memcpy(umad_get_mad(&envelope), packet, MAD_PACKET_SIZE);
    int management_class = (int)mad_get_field(copy, 0, IB_MAD_MGMTCLASS_F);
    size_t agent = 0;
    while (agent < CLASS_COUNT && classes[agent] != management_class)
        agent++;
    if (agent == REGISTER_AGENT)
        add_register_agent(umad, handle);
    const struct endpoint *endpoint = find(umad, handle, agent);
    if (agent == GSI_AGENT || agent == REGISTER_AGENT)
        umad_set_addr(&envelope, lid, 1, 0, (int)IB_DEFAULT_QP1_QKEY);
    else
        umad_set_addr(&envelope, lid, 0, 0, 0);
    /* The kernel passes a reply on only while it waits for one, so it needs the timeout too. */
    int milliseconds = (int)(timeout / 1000000) + 1;
    return endpoint && umad_send(endpoint->descriptor, endpoint->agents[agent], &envelope,
                                 MAD_PACKET_SIZE, milliseconds, 0) == 0;
}

static bool read_ready(struct pollfd *ready, int handle, struct mad_event *event) {
    union envelope envelope;
    int length = MAD_PACKET_SIZE;
    event->handle = handle;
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
            if (umad->polls[i].revents &&
                read_ready(&umad->polls[i], umad->endpoints[i].handle, event))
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
