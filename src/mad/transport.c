/* Keeps queries in flight: windows, deadlines, retries, and the matching of replies. */
#include "mad/transport.h"

#include <errno.h>
#include <stdlib.h>

#include "common/memory.h"
#include "mad/packet.h"

#define MILLISECOND UINT64_C(1000000)
#define PATIENCE (10 * MILLISECOND) /* a live agent answers well within this */
#define WINDOWS_IN_FLIGHT 4
#define SUBNET_WINDOW 4 /* as opensm keeps */

/* Every try in a lane has the same timeout, so each list is in the order of its deadlines. */
enum stage { WAITING, FRESH, OVERDUE, STAGE_COUNT };
enum { PERFORMANCE, SUBNET, REGISTERS, LANE_COUNT };

TAILQ_HEAD(query_list, mad_query);
LIST_HEAD(port_list, mad_port);

struct lane {
    struct query_list queries[STAGE_COUNT];
    size_t counts[STAGE_COUNT];
    size_t window;
    uint64_t timeout;
    bool lossy; /* a query has gone unanswered since the lane was last idle */
};

struct mad_port {
    struct mad_transport *transport;
    int handle;
    bool broken;
    /* A closed port keeps its handle until its last reply is due: ibsim's shim would crash. */
    uint64_t lingers_until;
    LIST_ENTRY(mad_port) link;
};

struct mad_transport {
    struct mad_wire *wire;
    struct mad_options options;
    struct lane lanes[LANE_COUNT];
    struct port_list open, closed;
    size_t pending;
    uint32_t last_id;
};

static uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

uint64_t mad_now(const struct mad_transport *transport) {
    return transport->wire->now(transport->wire);
}

static struct lane *lane_of(const struct mad_query *query) {
    struct lane *lanes = query->via->transport->lanes;
    if (query->attribute == MAD_REGISTER)
        return &lanes[REGISTERS];
    return &lanes[mad_is_subnet_attribute(query->attribute) ? SUBNET : PERFORMANCE];
}

static void enter(struct mad_query *query, enum stage stage) {
    struct lane *lane = lane_of(query);
    query->stage = (uint8_t)stage;
    TAILQ_INSERT_TAIL(&lane->queries[stage], query, link);
    lane->counts[stage]++;
    query->via->transport->pending++;
}

static void leave(struct mad_query *query) {
    struct lane *lane = lane_of(query);
    TAILQ_REMOVE(&lane->queries[query->stage], query, link);
    lane->counts[query->stage]--;
    query->via->transport->pending--;
}

static void move(struct mad_query *query, enum stage stage) {
    leave(query);
    enter(query, stage);
}

static void finish(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    leave(query);
    query->answered = mad_now(query->via->transport);
    if (query->via->transport->options.progress)
        query->via->transport->options.progress();
    query->done(query, status, data);
}

static void retry(struct mad_query *query) {
    lane_of(query)->lossy = true;
    if (query->tries < query->via->transport->options.tries)
        move(query, WAITING);
    else
        finish(query, MAD_TIMED_OUT, NULL);
}

static void expire(struct mad_query *query) {
    if (query->attribute == MAD_REGISTER)
        finish(query, MAD_TIMED_OUT, NULL);
    else
        retry(query);
}

void mad_get(struct mad_query *query) {
    query->tries = 0;
    query->unsupported = false;
    enter(query, WAITING);
}

static void send_query(struct mad_transport *transport, struct mad_query *query) {
    /* Each try has an id of its own: the kernel refuses one that it still waits for. */
    transport->last_id = transport->last_id % UINT32_MAX + 1;
    query->id = transport->last_id;
    query->tries++;
    query->sent = mad_now(transport);
    uint8_t packet[MAD_PACKET_SIZE];
    uint16_t lid = mad_packet_build(packet, query, transport->options.m_key);
    struct mad_wire *wire = transport->wire;
    if (lid && !query->via->broken &&
        wire->send(wire, query->via->handle, lid, packet, lane_of(query)->timeout))
        move(query, FRESH);
    else
        finish(query, MAD_UNSENT, NULL);
}

/* Subnet queries have no flow control. They may fill all their windows until one is lost, which may
 * be our own doing; its next try, and the rest, then keep to one window. */
static bool can_send(const struct mad_transport *transport, const struct lane *lane) {
    size_t most = least(WINDOWS_IN_FLIGHT * lane->window, MAD_MAX_IN_FLIGHT);
    size_t window = lane == &transport->lanes[SUBNET] && !lane->lossy ? most : lane->window;
    return lane->counts[WAITING] && lane->counts[FRESH] < window &&
           lane->counts[FRESH] + lane->counts[OVERDUE] < most;
}

/* A failed send calls back, which may queue in any lane. */
static void fill_windows(struct mad_transport *transport) {
    for (struct lane *lane = transport->lanes; lane < transport->lanes + LANE_COUNT;) {
        if (can_send(transport, lane)) {
            send_query(transport, TAILQ_FIRST(&lane->queries[WAITING]));
            lane = transport->lanes;
        } else {
            lane++;
        }
    }
}

/* When the oldest query of a stage has to leave it. */
static uint64_t due(const struct lane *lane, enum stage stage) {
    const struct mad_query *oldest = TAILQ_FIRST(&lane->queries[stage]);
    if (!oldest)
        return UINT64_MAX;
    return oldest->sent + (stage == FRESH ? least(PATIENCE, lane->timeout) : lane->timeout);
}

static uint64_t next_due(const struct mad_transport *transport) {
    uint64_t next = UINT64_MAX;
    for (const struct lane *lane = transport->lanes; lane < transport->lanes + LANE_COUNT; lane++)
        next = least(next, least(due(lane, FRESH), due(lane, OVERDUE)));
    return next;
}

static void age(struct mad_transport *transport, uint64_t now) {
    for (struct lane *lane = transport->lanes; lane < transport->lanes + LANE_COUNT; lane++) {
        while (due(lane, FRESH) <= now)
            move(TAILQ_FIRST(&lane->queries[FRESH]), OVERDUE);
        while (due(lane, OVERDUE) <= now)
            expire(TAILQ_FIRST(&lane->queries[OVERDUE]));
    }
}

/* Replies come nearly in order, so the search is short. */
static struct mad_query *in_flight(struct mad_transport *transport, uint32_t id) {
    struct mad_query *query = NULL;
    for (int stage = FRESH; stage <= OVERDUE; stage++)
        for (int lane = 0; lane < LANE_COUNT; lane++)
            TAILQ_FOREACH(query, &transport->lanes[lane].queries[stage], link) {
                if (query->id == id)
                    return query;
            }
    return NULL;
}

static void take_packet(struct mad_transport *transport, struct mad_event *event) {
    struct mad_query *query = in_flight(transport, mad_packet_id(event));
    if (!query)
        return; /* it was given up on */
    if (event->kind == MAD_EVENT_EXPIRED) {
        expire(query);
        return;
    }
    enum mad_verdict verdict = mad_packet_check(event, query);
    query->unsupported = verdict == MAD_REPLY_UNSUPPORTED;
    if (verdict == MAD_REPLY_GOOD)
        finish(query, MAD_OK, mad_packet_data(event, query));
    else if (verdict == MAD_REPLY_BUSY)
        retry(query);
    else
        finish(query,
               verdict == MAD_REPLY_ODD && query->attribute == MAD_REGISTER ? MAD_GARBLED
                                                                            : MAD_REFUSED,
               NULL);
}

/* Applies `action`, which must not call back, to a port's queries in one stage. Returns how many.
 */
static size_t each_query(struct mad_port *port, enum stage stage,
                         void (*action)(struct mad_query *query)) {
    size_t count = 0;
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        struct mad_query *query = TAILQ_FIRST(&port->transport->lanes[lane].queries[stage]);
        for (struct mad_query *next; query; query = next) {
            next = TAILQ_NEXT(query, link);
            if (query->via == port) {
                action(query);
                count++;
            }
        }
    }
    return count;
}

static void send_again(struct mad_query *query) {
    move(query, WAITING);
}

static void take_breakage(struct mad_transport *transport, int handle) {
    struct mad_port *port = NULL;
    LIST_FOREACH(port, &transport->open, link) {
        if (port->handle != handle)
            continue;
        port->broken = true; /* so the next send fails them */
        each_query(port, FRESH, send_again);
        each_query(port, OVERDUE, send_again);
    }
}

static void release_closed(struct mad_transport *transport, uint64_t now) {
    for (struct mad_port *port = LIST_FIRST(&transport->closed), *next; port; port = next) {
        next = LIST_NEXT(port, link);
        if (port->lingers_until > now)
            continue;
        LIST_REMOVE(port, link);
        transport->wire->close(transport->wire, port->handle);
        free(port);
    }
}

size_t mad_run(struct mad_transport *transport, uint64_t deadline) {
    struct mad_event event;
    bool late = false;
    for (fill_windows(transport); transport->pending && !late; fill_windows(transport)) {
        transport->wire->receive(transport->wire, least(deadline, next_due(transport)), &event);
        if (event.kind == MAD_EVENT_BROKEN) {
            take_breakage(transport, event.handle);
        } else if (event.kind != MAD_EVENT_NONE) {
            take_packet(transport, &event);
        } else { /* only now, so that a reply that we were slow to read is no timeout */
            uint64_t now = mad_now(transport);
            age(transport, now);
            late = now >= deadline;
        }
    }
    release_closed(transport, mad_now(transport));
    transport->lanes[SUBNET].lossy &= transport->pending > 0;
    return transport->pending;
}

struct mad_port *mad_port_open(struct mad_transport *transport, const char *device, unsigned port) {
    int handle = transport->wire->open(transport->wire, device, port);
    if (handle < 0) {
        errno = -handle;
        return NULL;
    }
    struct mad_port *opened = memory_new(1, sizeof *opened);
    *opened = (struct mad_port){.transport = transport, .handle = handle};
    LIST_INSERT_HEAD(&transport->open, opened, link);
    return opened;
}

void mad_port_close(struct mad_port *port) {
    if (!port)
        return;
    struct mad_transport *transport = port->transport;
    uint64_t now = mad_now(transport);
    each_query(port, WAITING, leave);
    if (each_query(port, FRESH, leave) + each_query(port, OVERDUE, leave))
        port->lingers_until = now + transport->options.timeout;
    LIST_REMOVE(port, link);
    LIST_INSERT_HEAD(&transport->closed, port, link);
    release_closed(transport, now);
}

bool mad_port_broken(const struct mad_port *port) {
    return port->broken;
}

struct mad_transport *mad_transport_new(struct mad_wire *wire, struct mad_options options) {
    struct mad_transport *transport = memory_new(1, sizeof *transport);
    options.timeout = options.timeout ? options.timeout : 200 * MILLISECOND;
    options.tries = options.tries ? options.tries : 2;
    transport->wire = wire;
    transport->options = options;
    transport->lanes[PERFORMANCE].window = options.window ? options.window : 64;
    transport->lanes[SUBNET].window = SUBNET_WINDOW;
    transport->lanes[REGISTERS].window = MAD_MAX_IN_FLIGHT;
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        transport->lanes[lane].timeout = lane == REGISTERS ? MAD_REGISTER_TIMEOUT : options.timeout;
        for (int stage = 0; stage < STAGE_COUNT; stage++)
            TAILQ_INIT(&transport->lanes[lane].queries[stage]);
    }
    return transport;
}

void mad_transport_free(struct mad_transport *transport) {
    if (!transport)
        return;
    for (struct mad_port *port = LIST_FIRST(&transport->open), *next; port; port = next) {
        next = LIST_NEXT(port, link);
        mad_port_close(port);
    }
    uint64_t deadline = mad_now(transport) + 10 * PATIENCE;
    for (struct mad_event event; !LIST_EMPTY(&transport->closed) && mad_now(transport) < deadline;)
        transport->wire->receive(transport->wire, deadline, &event);
    release_closed(transport, UINT64_MAX);
    transport->wire->destroy(transport->wire);
    free(transport);
}

const char *mad_status_text(enum mad_status status) {
    static const char *const texts[] = {
        [MAD_OK] = "answered",           [MAD_TIMED_OUT] = "timed out", [MAD_REFUSED] = "refused",
        [MAD_UNSENT] = "cannot be sent", [MAD_GARBLED] = "garbled",
    };
    return texts[status];
}
