/* Reads one port, from the cheapest sources that work. */
#include "plugins/hca/port.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/link_speed.h"
#include "plugins/hca/compat_port.h"
#include "plugins/hca/parse.h"
#include "plugins/hca/rdma.h"

enum { BORROWED_RATE_CEILING = 100 }; /* Gb/s */

/* At the default interval, every second tick. */
#define ERROR_CHECK_PAUSE (11 * PLUGIN_SECOND / 10)

#define ERROR_FILE(id, error, class, snmp, file, bits, meaning) {file, bits},

static const struct {
    const char *name;
    uint8_t bits;
} error_files[PORT_ERROR_FILES] = {MAD_ERRORS(ERROR_FILE){"port_xmit_wait", 32}};

static const struct {
    const char *standard, *extended;
} cast_files[PORT_CAST_FILES] = {
    {"unicast_xmit_packets", "port_unicast_xmit_packets"},
    {"unicast_rcv_packets", "port_unicast_rcv_packets"},
    {"multicast_xmit_packets", "port_multicast_xmit_packets"},
    {"multicast_rcv_packets", "port_multicast_rcv_packets"},
};

static bool has_own_family(const char *name) {
    for (size_t i = 0; i < PORT_ERROR_FILES; i++)
        if (strcmp(name, error_files[i].name) == 0)
            return true;
    for (size_t i = 0; i < PORT_CAST_FILES; i++)
        if (strcmp(name, cast_files[i].standard) == 0)
            return true;
    return traffic_is_standard_file(name);
}

static void find_counters(struct port *port) {
    struct counter_folders folders = port->folders;
    for (size_t i = 0; i < PORT_ERROR_FILES; i++)
        port->errors[i] = counter_file_find(
            folders.standard, error_files[i].name,
            (struct plugin_format){.bits = error_files[i].bits, .source = ORIGIN_COUNTERS});
    for (size_t i = 0; i < PORT_CAST_FILES; i++) {
        port->casts[i] = counter_file_find(folders.standard, cast_files[i].standard,
                                           (struct plugin_format){.source = ORIGIN_COUNTERS});
        if (!port->casts[i].file.folder)
            port->casts[i] =
                counter_file_find(folders.extended, cast_files[i].extended,
                                  (struct plugin_format){.source = ORIGIN_COUNTERS_EXT});
    }
    driver_add_folder(&port->driver, folders.driver, true, NULL);
    driver_add_folder(&port->driver, folders.standard, false, has_own_family);
    for (size_t i = 0; i < TRAFFIC_COLUMNS; i++) {
        const char *name = traffic_stand_in(&port->traffic, i);
        struct driver_counter *stand_in = name ? driver_find(&port->driver, name) : NULL;
        if (stand_in)
            stand_in->meaning.role = ROLE_NONE;
    }
}

void port_init(struct port *port, unsigned number, const struct access *access,
               const struct folder *folder, struct folder **list) {
    const struct settings *settings = access->settings;
    port->number = number;
    snprintf(port->key, sizeof port->key, "%u", number);
    port->folder = folder;
    port->folders.standard = folder_new(list, folder->path, "counters");
    port->folders.extended = folder_new(list, folder->path, "counters_ext");
    port->folders.driver = folder_new(list, folder->path, "hw_counters");
    port->state = (struct file){.folder = folder, .name = "state"};
    port->physical_state = (struct file){.folder = folder, .name = "phys_state"};
    port->rate = (struct file){.folder = folder, .name = "rate"};
    port->lid = (struct file){.folder = folder_has(folder, "lid") ? folder : NULL, .name = "lid"};
    traffic_init(&port->traffic, port->folders, settings->traffic_interval);
    find_counters(port);
    if (settings->mad && !access->quirks.no_mads && number > 0 && number <= UINT8_MAX)
        port->mads = mads_new(settings, access->name, number);
    if (settings->compat)
        port->compat = compat_port_new(port->folders);
}

void port_free(struct port *port) {
    file_close(&port->state);
    file_close(&port->physical_state);
    file_close(&port->rate);
    file_close(&port->lid);
    for (size_t i = 0; i < PORT_ERROR_FILES; i++)
        file_close(&port->errors[i].file);
    for (size_t i = 0; i < PORT_CAST_FILES; i++)
        file_close(&port->casts[i].file);
    traffic_free(&port->traffic);
    driver_free(&port->driver);
    if (port->mads)
        mads_free(port->mads);
    if (port->compat)
        compat_port_free(port->compat);
}

void port_identify(struct port *port, const struct access *access, uint64_t now) {
    if (now < port->next_identity)
        return;
    port->next_identity = now + SETTINGS_RARE_INTERVAL;
    identity_read(&port->identity, access, port->folder->path, port->number);
}

/* Kernels before link_layer had only InfiniBand, and so has ibsim. */
static bool takes_mads(const struct port *port, const struct access *access) {
    return port->mads && access->live &&
           (port_is(&port->identity, "InfiniBand") || port_is(&port->identity, ""));
}

static double read_state(struct file *file, struct attempt *attempt) {
    char text[64];
    attempt_note(attempt, file, file_read(file, text, sizeof text));
    return parse_leading_number(text);
}

/* Some drivers refuse this whenever the link is down, so a refusal is not a failure. */
static struct rate read_rate(struct port *port) {
    char text[64];
    file_read(&port->rate, text, sizeof text);
    return parse_rate(text);
}

/* PortInfo shows FDR10 as QDR, and of an XDR link it may show one plane. The driver can tell. */
static void refine_rate(struct port *port, struct rate *rate) {
    enum link_speed speed = link_speed_named(rate->speed);
    if (speed && speed != LINK_SPEED_QDR && speed != LINK_SPEED_XDR)
        return;
    struct rate drivers = read_rate(port);
    if (!speed || link_speed_named(drivers.speed) == LINK_SPEED_FDR10 ||
        drivers.gigabits > rate->gigabits)
        *rate = drivers;
}

static bool read_link_by_netlink(struct port *port, const struct access *access,
                                 struct link *link) {
    if (!access->indexed || !backoff_due(&port->asking_link, port->attempt.now))
        return false;
    bool worked = rdma_read_link(access->index, port->number, link) == 0;
    backoff_note(&port->asking_link, worked, port->attempt.now);
    return worked;
}

/* A quick read needs the state, and the LID if MADs go to it. */
static void ask_driver(struct port *port, const struct access *access, bool is_quick,
                       struct link *link) {
    if (takes_mads(port, access) && mads_read_link(port->mads, link, port->attempt.now) &&
        !access->has_planes) {
        if (!is_quick)
            refine_rate(port, &link->rate);
        return;
    }
    if (!is_quick)
        link->rate = read_rate(port);
    if (read_link_by_netlink(port, access, link))
        return;
    link->state = read_state(&port->state, &port->attempt);
    if (is_quick && !port->reading.by_mad)
        return;
    link->physical_state = read_state(&port->physical_state, &port->attempt);
    char lid[16] = "";
    if (!port_is(&port->identity, "Ethernet"))
        file_read(&port->lid, lid, sizeof lid);
    link->lid = (uint32_t)strtoul(lid, NULL, 16);
}

static void read_bond(struct bond *bond, const char *sysfs, const struct port_identity *identity) {
    bond->known = netdev_members(sysfs, identity->bond, &bond->members);
    for (size_t i = 0; bond->known && i < bond->members.count; i++) {
        if (!identity->is_bond && strcmp(bond->members.names[i], identity->netdev) != 0)
            continue; /* it is another port's */
        enum netdev_link link = netdev_member_link(sysfs, bond->members.names[i]);
        if (link == NETDEV_UNKNOWN)
            bond->unread |= 1U << i;
        else if (link != NETDEV_UP)
            bond->down |= 1U << i;
        else if (netdev_is_outside(sysfs, identity->bond, bond->members.names[i]))
            bond->outside |= 1U << i;
    }
}

/* Most Ethernet drivers answer a query through ib_get_eth_speed(). That stops at 100 Gb/s, and
 * writes to the kernel's log each time that the interface has no speed. So the interface comes
 * first. On a bond, even mlx5 gives the rate of one member. */
static void read_link(struct port *port, const struct access *access, bool is_quick,
                      struct link *link, struct bond *bond) {
    const struct port_identity *identity = &port->identity;
    const char *sysfs = access->settings->host->sysfs;
    bool borrows_rate = port_is(identity, "Ethernet") && !access->quirks.own_rate;
    bool asks_netdev = *identity->netdev && (borrows_rate || identity->is_bond);
    enum netdev_link carrier =
        asks_netdev && borrows_rate ? netdev_link(sysfs, identity->netdev) : NETDEV_UNKNOWN;
    double gigabits = asks_netdev ? netdev_gigabits(sysfs, identity->netdev) : NAN;
    if (carrier == NETDEV_DISABLED || carrier == NETDEV_NO_CARRIER)
        *link = (struct link){LINK_DOWN, carrier == NETDEV_DISABLED ? LINK_DISABLED : LINK_POLLING,
                              .rate.gigabits = NAN};
    else if (carrier == NETDEV_UP && gigabits == 0)
        *link = (struct link){LINK_ACTIVE, LINK_PHYSICALLY_UP, .rate.gigabits = NAN};
    else
        ask_driver(port, access, is_quick, link);
    link->drivers_gigabits = link->rate.gigabits;
    if (gigabits > 0 && gigabits != link->rate.gigabits)
        link->rate = (struct rate){.gigabits = gigabits};
    link->nominal =
        !(gigabits > 0) && (access->quirks.constant_rate || identity->is_bond ||
                            (borrows_rate && link->rate.gigabits == BORROWED_RATE_CEILING));
    port->inactive_samples += link->state != LINK_ACTIVE;
    *bond = (struct bond){0};
    if (*identity->bond)
        read_bond(bond, sysfs, identity);
}

static void read_port_counters(struct port *port, const struct access *access) {
    const struct plugin_host *host = access->settings->host;
    struct port_reading *reading = &port->reading;
    struct attempt *attempt = &port->attempt;
    struct plugin_value *counters = reading->counters;
    reading->traffic.began = host->now();
    reading->by_mad =
        takes_mads(port, access) &&
        mads_read_counters(port->mads, MAD_READ_ERRORS | MAD_READ_TRAFFIC, counters, attempt);
    if (reading->by_mad)
        memcpy(reading->traffic.values, &counters[MAD_TRANSMIT_BYTES],
               sizeof reading->traffic.values);
    else if (reading->has_traffic)
        traffic_read_files(&port->traffic, reading->traffic.values, attempt);
    reading->traffic.ended = host->now();
    reading->traffic.failures = 0; /* they are among the port's */
    attempt->has_failing_file |= !reading->has_traffic && port->traffic_is_failing;
    if (reading->by_mad)
        memset(port->quick_casts, 0, sizeof port->quick_casts);
    memcpy(reading->last_casts, port->quick_casts, sizeof reading->last_casts);
    memset(port->quick_casts, 0, sizeof port->quick_casts);

    reading->has_sysfs_errors =
        reading->by_mad && !host->once && attempt->now >= port->next_sysfs_errors;
    if (reading->has_sysfs_errors) {
        port->next_sysfs_errors = attempt->now + SETTINGS_RARE_INTERVAL;
        counter_file_read_group(port->errors, PORT_ERROR_FILES,
                                &(struct attempt){.now = attempt->now}, reading->sysfs_errors);
    } else if (!reading->by_mad) {
        port->next_sysfs_errors = 0;
        counter_file_read_group(port->errors, PORT_ERROR_FILES, attempt, counters);
        counter_file_read_group(port->casts, PORT_CAST_FILES, attempt,
                                &counters[MAD_UNICAST_TRANSMIT_PACKETS]);
    }
}

static bool read_driver_by_netlink(struct port *port, const struct access *access) {
    struct backoff *backoff = &port->asking_counters;
    if (!access->indexed || !backoff_due(backoff, port->attempt.now))
        return false;
    int error = rdma_read_counters(access->index, port->number, driver_take, &port->driver);
    /* Old kernels, and drivers without counters, refuse from the start. That is no failure. */
    if (error && port->reading.by_netlink) {
        char reason[64];
        port->attempt.failures++;
        access->settings->host->log(
            PLUGIN_WARN, "%s port %u: cannot read counters by netlink: %s; reading sysfs instead",
            access->name, port->number, strerror_r(error, reason, sizeof reason));
    }
    backoff_note(backoff, !error, port->attempt.now);
    return !error;
}

void port_read(struct port *port, const struct access *access, bool with_traffic) {
    const struct plugin_host *host = access->settings->host;
    struct port_reading *reading = &port->reading;
    uint64_t now = reading->began = host->now();
    attempt_begin(&port->attempt, now);

    bool was_inactive = reading->ended && reading->link.state != LINK_ACTIVE;
    read_link(port, access, false, &reading->link, &reading->bond);
    if (was_inactive && reading->link.state == LINK_ACTIVE) { /* it may have been mended or reset */
        port->attempt.skips_backoff = true;
        port->asking_counters.until = 0;
        port->next_identity = 0;
        port_identify(port, access, now);
    }
    if (takes_mads(port, access))
        mads_set_link(port->mads, &reading->link, port->identity.limited_member);
    reading->has_traffic = with_traffic;
    read_port_counters(port, access);

    driver_forget(&port->driver);
    reading->by_netlink = read_driver_by_netlink(port, access);
    driver_read(&port->driver, reading->by_netlink, &port->attempt);
    reading->ended = host->now();

    if (port->compat)
        compat_port_read(port->compat, &reading->link, &port->driver, &port->attempt);
    if (takes_mads(port, access))
        mads_read_peer(port->mads, &port->peer, access->guid, now);
    reading->failures = port->attempt.failures + port->quick_failures;
    port->quick_failures = 0;
    port->next_error_check = now + ERROR_CHECK_PAUSE;
    attempt_end(&port->attempt, host);
}

bool port_link_is_unchanged(struct port *port, const struct access *access, uint64_t now) {
    const struct port_reading *last = &port->reading;
    struct link link = last->link;
    struct bond bond;
    attempt_begin(&port->attempt, now); /* a full read reports what fails here */
    read_link(port, access, true, &link, &bond);
    return (link.state == last->link.state || (isnan(link.state) && isnan(last->link.state))) &&
           link.lid == last->link.lid && bond.down == last->bond.down &&
           bond.outside == last->bond.outside;
}

/* What the port's MAD has of the errors, against the last full read. */
static bool errors_differ(const struct port *port, const struct plugin_value *values) {
    for (size_t i = 0; i < MAD_ERROR_COUNT; i++)
        if (values[i].kind && values[i].count != port->reading.counters[i].count)
            return true;
    return false;
}

/* A file that has begun to fail differs too, so that a full read reports it. */
static bool error_file_differs(struct port *port, size_t which) {
    struct plugin_value last = port->reading.counters[which];
    char text[64];
    uint64_t count = 0;
    return last.kind && (file_read(&port->errors[which].file, text, sizeof text) != 0 ||
                         !parse_count(text, &count) || count != last.count);
}

/* A narrow counter may stand still because it is full. */
static bool may_have_received(struct port *port) {
    struct plugin_value bytes =
        port->reading.traffic.values[MAD_RECEIVE_BYTES - MAD_TRANSMIT_BYTES];
    bool stands = port->reading.has_traffic && bytes.kind && !bytes.format.bits &&
                  bytes.count == port->checked_receive_bytes;
    port->checked_receive_bytes = bytes.count;
    return !stands;
}

/* link_errors leaves out errors that are found together with a loss of the link, as pulling a cable
 * makes them too. So a failing cable's must be found while its link is still up. */
static bool check_for_errors(struct port *port) {
    struct attempt *attempt = &port->attempt;
    struct plugin_value values[MAD_COUNTER_COUNT];
    if (port->reading.link.state != LINK_ACTIVE || attempt->now < port->next_error_check)
        return false;
    port->next_error_check = attempt->now + ERROR_CHECK_PAUSE;
    if (port->reading.by_mad)
        return !mads_read_counters(port->mads, MAD_READ_ERRORS, values, attempt) ||
               errors_differ(port, values);
    return error_file_differs(port, MAD_ERROR_SYMBOL) ||
           (may_have_received(port) && error_file_differs(port, MAD_ERROR_RECEIVE));
}

/* Returns whether a MAD served, and `values` then has what else came with the traffic. */
static bool read_traffic(struct port *port, const struct plugin_host *host,
                         struct plugin_value *values) {
    struct attempt *attempt = &port->attempt;
    bool by_mad = traffic_read(&port->traffic, port->reading.by_mad ? port->mads : NULL, host,
                               attempt, &port->reading.traffic, values);
    if (by_mad)
        memcpy(port->quick_casts, &values[MAD_UNICAST_TRANSMIT_PACKETS], sizeof port->quick_casts);
    port->traffic_is_failing = attempt->has_failing_file;
    attempt->has_failing_file = true; /* only a full read shows that a spell of failures is over */
    attempt_end(attempt, host);
    return by_mad;
}

bool port_read_quickly(struct port *port, const struct access *access, bool with_traffic) {
    struct plugin_value values[MAD_COUNTER_COUNT];
    attempt_begin(&port->attempt, port->attempt.now);
    port->reading.has_traffic = with_traffic;
    bool has_errors = with_traffic && read_traffic(port, access->settings->host, values) &&
                      values[MAD_ERROR_SYMBOL].kind;
    if (!(has_errors ? errors_differ(port, values) : check_for_errors(port)))
        return true;
    port->quick_failures = port->attempt.failures;
    return false;
}
