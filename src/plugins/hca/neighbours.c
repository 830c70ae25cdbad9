/* The groups that a port counts in and the rate that it should have, given the node's other ports.
 *
 * Two ports are of one model if their adapters have the same board ID. */
#include "plugins/hca/neighbours.h"

#include <math.h>

#include "common/link_speed.h"
#include "common/text.h"

enum { FULL_WIDTH = 4 };

void neighbours_note(struct device *device) {
    for (size_t i = 0; i < device->port_count; i++) {
        const struct port *port = &device->ports[i].port;
        const struct link *link = &port->reading.link;
        struct port_record *record = &device->ports[i].record;
        if (port->is_representor)
            continue;
        record->model =
            *device->board_id ? text_hash(device->board_id, strlen(device->board_id)) : 0;
        record->allowed = expect_for_link_layer(&device->access.settings->groups, device->groups,
                                                port->identity.link_layer);
        if (link->state != LINK_ACTIVE || !(link->rate.gigabits > 0) || link->nominal)
            continue;
        record->best_gigabits = fmax(record->best_gigabits, link->rate.gigabits);
        record->gigabits = link->rate.gigabits;
        record->lanes =
            port_is(&port->identity, "InfiniBand") ? link_lanes_named(link->rate.width) : 0;
    }
}

struct tally {
    unsigned fast, fast_of_model; /* in its groups, and at their rate */
    unsigned wider, as_wide;      /* of its model; it is one of those as wide */
    double wider_gigabits;        /* the slowest of those that are wider */
};

static struct tally count_others(const struct inventory *inventory, const struct port_record *own,
                                 uint32_t groups, double least) {
    struct tally tally = {.wider_gigabits = INFINITY};
    for (size_t i = 0; i < inventory->count; i++) {
        for (size_t port = 0; port < inventory->devices[i]->port_count; port++) {
            const struct port_record *other = &inventory->devices[i]->ports[port].record;
            bool fast = other->allowed & groups && other->best_gigabits >= least;
            tally.fast += fast;
            if (other->model != own->model)
                continue;
            tally.fast_of_model += fast;
            tally.as_wide += other->lanes == own->lanes;
            if (other->lanes <= own->lanes)
                continue;
            tally.wider++;
            tally.wider_gigabits = fmin(tally.wider_gigabits, other->gigabits);
        }
    }
    return tally;
}

static uint32_t with_a_rate(const struct groups *groups, uint32_t set) {
    for (size_t i = 0; i < groups->count; i++)
        if (!(groups->items[i].gigabits > 0))
            set &= ~(1U << i);
    return set;
}

/* Split cables make 2X links on purpose, as for a pair of storage ports, so one of those is narrow
 * only if it is alone among several. No cable makes a 1X link beside wider ones. */
static bool is_narrow(const struct port_record *record, struct tally tally) {
    return record->lanes == 1 ? tally.wider > 0 : tally.as_wide == 1 && tally.wider > 1;
}

uint32_t neighbours_expect(const struct inventory *inventory, const struct device *device,
                           const struct device_port *slot, struct expected_rate *due) {
    const struct groups *all = &inventory->settings->groups;
    const struct port_record *record = &slot->record;
    const struct link *link = &slot->port.reading.link;
    double best =
        link->nominal ? record->best_gigabits : fmax(record->best_gigabits, link->rate.gigabits);
    uint32_t groups =
        expect_for_port(all, device->groups, slot->port.identity.link_layer, best, due);
    bool slow = record->best_gigabits > 0 && record->best_gigabits < due->least;
    bool below_full_width = record->model && record->lanes && record->lanes < FULL_WIDTH;
    if (!slow && !below_full_width)
        return groups;
    uint32_t rated = with_a_rate(all, groups);
    struct tally tally = count_others(inventory, record, rated, due->least);
    if (slow && tally.fast && !tally.fast_of_model) { /* a management port, and not a slow rail */
        groups &= ~rated;
        *due = (struct expected_rate){0};
    }
    if (!(due->least > 0) && below_full_width && is_narrow(record, tally))
        due->least = tally.wider_gigabits;
    return groups;
}
