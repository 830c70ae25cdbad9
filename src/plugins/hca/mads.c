/* A local InfiniBand port, read by MADs.
 *
 * Each port has a transport of its own, and runs it on the caller's thread, because opening a port
 * and asking the local adapter both wait for its firmware. */
#include "plugins/hca/mads.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "topology/panel.h"

#define TIMEOUT (PLUGIN_SECOND / 10)

/* A port behind an M_Key answers a query without it by silence, counts a violation and sends a
 * trap. One timeout may be a busy adapter; after this many, it gets no subnet query until it
 * retrains. */
enum { MOST_TIMEOUTS = 2 };

/* Microseconds between two registers, in which a sample that waits for the lock can take it. */
enum { LET_OTHERS_IN = 1000 };

struct link_query {
    struct mad_query query;
    enum mad_status status;
    struct mad_port_info info;
};

struct mads {
    pthread_mutex_t lock;
    const struct plugin_host *host;
    const char *device;
    unsigned number;
    uint64_t m_key;

    struct mad_transport *transport;
    struct mad_port *port; /* NULL while it is closed */
    struct mad_counter_read counters;
    struct backoff opening, asking_link, asking_counters, asking_fec, asking_peer;
    enum mad_status link_status;
    unsigned timeouts; /* of its PortInfo, in a row */
    uint64_t next_peer;
    bool physically_up, logged;
};

struct mads *mads_new(const struct settings *settings, const char *device, unsigned port) {
    struct mads *mads = memory_new(1, sizeof *mads);
    *mads = (struct mads){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .host = settings->host,
                          .m_key = settings->m_key,
                          .device = device,
                          .number = port};
    return mads;
}

static void close_port(struct mads *mads) {
    if (!mads->port)
        return;
    mad_port_close(mads->port);
    mads->port = NULL;
    sysfs_budget_return();
}

void mads_free(struct mads *mads) {
    close_port(mads);
    if (mads->transport)
        mad_transport_free(mads->transport);
    free(mads);
}

static void log_fallback(struct mads *mads, enum plugin_level level, const char *what,
                         const char *reason, const char *remedy) {
    if (!mads->logged)
        mads->host->log(level, "%s port %u: %s: %s; reading sysfs instead%s", mads->device,
                        mads->number, what, reason, remedy);
    mads->logged = true;
}

static int try_to_open(struct mads *mads) {
    if (!sysfs_budget_take())
        return EMFILE;
    if (!mads->transport)
        mads->transport = mad_transport_new(
            mad_wire_umad(), (struct mad_options){.timeout = TIMEOUT, .m_key = mads->m_key});
    mads->port = mad_port_open(mads->transport, mads->device, mads->number);
    if (mads->port)
        return 0;
    sysfs_budget_return();
    return errno;
}

static void open_port(struct mads *mads, uint64_t now) {
    if (mads->port || !backoff_due(&mads->opening, now))
        return;
    int error = try_to_open(mads);
    backoff_note(&mads->opening, mads->port, now);
    if (mads->port)
        return;
    char reason[64];
    const char *remedy = error == ENOENT   ? " (load the ib_umad module)"
                         : error == EACCES ? " (give the user access to /dev/infiniband/umad*)"
                                           : "";
    log_fallback(mads, PLUGIN_INFO, "cannot open its umad device",
                 strerror_r(error, reason, sizeof reason), remedy);
}

static void run(struct mads *mads) {
    mad_run(mads->transport, PLUGIN_FOREVER); /* every query times out by itself */
    if (mad_port_broken(mads->port))
        close_port(mads);
}

static void link_answered(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct link_query *asked = (struct link_query *)query;
    asked->status = status;
    if (status == MAD_OK)
        asked->info = mad_decode_port_info(data, data);
}

static struct link link_from(struct mad_port_info info) {
    struct link link = {.state = info.state,
                        .physical_state = info.physical_state,
                        .rate.gigabits = NAN,
                        .lid = info.lid};
    if (info.lanes && info.speed) {
        link.rate.gigabits = info.lanes * info.lane_gigabits;
        snprintf(link.rate.width, sizeof link.rate.width, "%uX", info.lanes);
        snprintf(link.rate.speed, sizeof link.rate.speed, "%s", info.speed);
    }
    return link;
}

static void note_link_status(struct mads *mads, enum mad_status status, uint64_t now) {
    mads->link_status = status;
    backoff_note(&mads->asking_link, status == MAD_OK, now);
    /* No key keeps performance queries from being answered. */
    bool may_be_key = status == MAD_TIMED_OUT && !backoff_failing(&mads->asking_counters);
    mads->timeouts = may_be_key ? mads->timeouts + 1 : 0;
    if (mads->timeouts == MOST_TIMEOUTS)
        mads->host->log(PLUGIN_WARN,
                        "%s port %u ignores subnet queries, so its peer and FEC are left out; if "
                        "the subnet has an M_Key, give it in --collector.hca.m-key-file",
                        mads->device, mads->number);
}

/* A virtual function refuses this. That is no fault, so no failure. */
bool mads_read_link(struct mads *mads, struct link *link, uint64_t now) {
    pthread_mutex_lock(&mads->lock);
    bool due = mads->timeouts < MOST_TIMEOUTS && backoff_due(&mads->asking_link, now);
    if (due && mads->link_status == MAD_UNSENT) /* its smi device may have come since */
        close_port(mads);
    open_port(mads, now);
    struct link_query asked = {.query = {.via = mads->port,
                                         .attribute = MAD_PORT_INFO,
                                         .port = (uint8_t)mads->number,
                                         .done = link_answered},
                               .status = MAD_UNSENT};
    if (mads->port && due) {
        mad_get(&asked.query);
        run(mads);
        note_link_status(mads, asked.status, now);
    }
    pthread_mutex_unlock(&mads->lock);
    if (asked.status == MAD_OK)
        *link = link_from(asked.info);
    return asked.status == MAD_OK;
}

void mads_set_link(struct mads *mads, const struct link *link, bool limited_member) {
    enum { FIRST_MULTICAST_LID = 0xc000 };
    bool reachable =
        link->state == LINK_ACTIVE && link->lid < FIRST_MULTICAST_LID && !limited_member;
    uint16_t lid = reachable ? (uint16_t)link->lid : 0;
    bool physically_up = link->physical_state == LINK_PHYSICALLY_UP;
    pthread_mutex_lock(&mads->lock);
    if (lid != mads->counters.lid || physically_up != mads->physically_up) {
        mads->counters.fec = MAD_FEC_UNKNOWN;
        mads->asking_counters = mads->asking_fec = mads->asking_peer = (struct backoff){0};
        mads->next_peer = 0;
    }
    if (physically_up && !mads->physically_up && mads->timeouts == MOST_TIMEOUTS)
        mads->timeouts--;
    mads->counters.lid = lid;
    mads->physically_up = physically_up;
    pthread_mutex_unlock(&mads->lock);
}

static void counters_answered(struct mad_counter_read *read) {
    (void)read;
}

static bool ask_counters(struct mads *mads, unsigned groups, struct attempt *attempt) {
    struct mad_counter_read *read = &mads->counters;
    read->via = mads->port;
    read->port = (uint8_t)mads->number;
    read->groups = groups;
    read->done = counters_answered;
    mad_read_counters(read);
    run(mads);
    bool worked = read->status == MAD_OK;
    backoff_note(&mads->asking_counters, worked, attempt->now);
    if (groups & MAD_READ_FEC)
        backoff_note(&mads->asking_fec, read->fec_status != MAD_TIMED_OUT, attempt->now);
    if (!worked) {
        attempt->failures++;
        log_fallback(mads, PLUGIN_WARN, "cannot read counters by MAD",
                     mad_status_text(read->status), "");
    } else if (mads->logged) {
        mads->host->log(PLUGIN_INFO, "%s port %u: reading counters by MAD", mads->device,
                        mads->number);
        mads->logged = false;
    }
    return worked;
}

/* The FEC counters' layout takes a subnet query to learn. */
static bool may_ask_fec(const struct mads *mads, uint64_t now) {
    return mads->counters.abilities.fec && backoff_due(&mads->asking_fec, now) &&
           (mads->counters.fec != MAD_FEC_UNKNOWN || mads->link_status != MAD_TIMED_OUT);
}

bool mads_read_counters(struct mads *mads, unsigned groups, struct plugin_value *values,
                        struct attempt *attempt) {
    pthread_mutex_lock(&mads->lock);
    bool pointless = groups == MAD_READ_FEC && !may_ask_fec(mads, attempt->now);
    /* Only a read of everything shows that a failure is over. */
    bool due = groups & MAD_READ_ERRORS ? backoff_due(&mads->asking_counters, attempt->now)
                                        : !backoff_failing(&mads->asking_counters);
    bool worked = mads->port && mads->counters.lid && !pointless && due &&
                  ask_counters(mads, groups, attempt);
    if (worked)
        memcpy(values, mads->counters.values, sizeof mads->counters.values);
    pthread_mutex_unlock(&mads->lock);
    return worked;
}

static void node_answered(struct mad_node_read *read) {
    (void)read;
}

static void name_cable(struct peer *peer, const struct mad_node_read *read, uint64_t own_guid,
                       unsigned own_port) {
    struct topology_node adapter = {.type = TOPOLOGY_ADAPTER, .guid = own_guid};
    struct topology_node far = {
        .type = (enum topology_node_type)read->info.type,
        .guid = read->info.node_guid,
        .system_guid = read->info.system_guid,
        .plane = panel_has_planes(read->description) ? panel_plane(peer->name.chip) : 0};
    struct topology_port far_end = {.node = &far, .number = read->info.local_port};
    struct topology_port own_end = {
        .node = &adapter, .peer = &far_end, .number = (uint8_t)own_port};
    if (!cable_name(&own_end, peer->cable))
        *peer->cable = '\0';
}

void mads_read_peer(struct mads *mads, struct peer *peer, uint64_t own_guid, uint64_t now) {
    pthread_mutex_lock(&mads->lock);
    struct mad_node_read read = {.via = mads->port,
                                 .to = {.hops = 1, .path = {(uint8_t)mads->number}},
                                 .done = node_answered,
                                 .status = MAD_UNSENT};
    if (mads->port && mads->physically_up && mads->link_status != MAD_TIMED_OUT &&
        now >= mads->next_peer && backoff_due(&mads->asking_peer, now)) {
        if (!mads->next_peer) /* the cable may have been moved */
            peer->guid = 0;
        mad_read_node(&read);
        run(mads);
        backoff_note(&mads->asking_peer, read.status == MAD_OK, now);
        mads->next_peer = now + (read.status == MAD_OK ? SETTINGS_RARE_INTERVAL : 1);
    }
    pthread_mutex_unlock(&mads->lock);
    if (read.status != MAD_OK)
        return;
    peer->guid = read.info.node_guid;
    peer->port = read.info.local_port;
    description_parse(&peer->name, read.description, read.info.type == MAD_NODE_SWITCH, peer->guid);
    name_cable(peer, &read, own_guid, mads->number);
}

uint32_t mads_read_vendor(struct mads *mads) {
    pthread_mutex_lock(&mads->lock);
    struct mad_node_read read = {.via = mads->port, .done = node_answered, .status = MAD_UNSENT};
    if (mads->port && mads->link_status == MAD_OK) {
        mad_read_node(&read);
        run(mads);
    }
    pthread_mutex_unlock(&mads->lock);
    return read.status == MAD_OK ? read.info.vendor_id : 0;
}

/* Several devices may be one chip, so the whole host has one such query in flight. A port whose
 * other reads hang is passed over, or it would hold up the rest. */
void mads_ask_register(struct mads *mads, struct mad_query *query) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    struct timespec patience = clock_to_timespec(clock_wall() + MAD_REGISTER_TIMEOUT);
    bool locked = pthread_mutex_timedlock(&mads->lock, &patience) == 0;
    if (locked && mads->port && mads->counters.lid) {
        query->via = mads->port;
        query->to.lid = mads->counters.lid;
        mad_get(query);
        run(mads);
    } else {
        query->done(query, MAD_UNSENT, NULL);
    }
    if (locked)
        pthread_mutex_unlock(&mads->lock);
    pthread_mutex_unlock(&turn);
    usleep(LET_OTHERS_IN);
}
