/* The groups that a port counts in and the rate that it should have, given the node's other ports.
 */
#include "plugins/hca/neighbours.h"

#include <math.h>

#include "common/link_speed.h"

enum { FULL_WIDTH = 4 };

void neighbours_note(const struct inventory *inventory, struct device *device) {
    for (size_t i = 0; i < device->port_count; i++) {
        const struct port *port = &device->ports[i].port;
        const struct link *link = &port->reading.link;
        struct port_record *record = &device->ports[i].record;
        if (port->is_representor)
            continue;
        record->model = device->model;
        record->allowed = expect_for_link_layer(&device->access.settings->groups, device->groups,
                                                port->identity.link_layer);
        if (link->state != LINK_ACTIVE || !(link->rate.gigabits > 0) || link->nominal)
            continue;
        record->best_gigabits = fmax(record->best_gigabits, link->rate.gigabits);
        record->gigabits = link->rate.gigabits;
        models_note(inventory->models,
                    (struct model){record->model, record->allowed, record->gigabits});
        record->is_ethernet = port_is(&port->identity, "Ethernet");
        bool has_lanes = record->is_ethernet
                             ? device->access.quirks.own_rate && !port->identity.is_bond
                             : port_is(&port->identity, "InfiniBand");
        record->lanes = has_lanes ? link_lanes_named(link->rate.width) : 0;
    }
}

/* Of the ports that have one port's model and link layer. */
struct tally {
    unsigned wider, as_wide; /* the port itself is one of those as wide */
    unsigned wider_alike;    /* those of the wider whose lanes are as fast as its own */
    unsigned next_width;     /* the fewest lanes among the wider */
    bool wider_on_card;
};

static bool share_a_card(const struct device *one, const struct device *other) {
    size_t slot = strcspn(one->pci_address, ".");
    return one == other || (slot && strncmp(one->pci_address, other->pci_address, slot) == 0);
}

static struct tally count_widths(const struct inventory *inventory, const struct device *device,
                                 const struct port_record *own) {
    struct tally tally = {0};
    for (size_t i = 0; i < inventory->count; i++) {
        for (size_t port = 0; port < inventory->devices[i]->port_count; port++) {
            const struct port_record *other = &inventory->devices[i]->ports[port].record;
            if (other->model != own->model || other->is_ethernet != own->is_ethernet)
                continue;
            tally.as_wide += other->lanes == own->lanes;
            if (other->lanes <= own->lanes)
                continue;
            tally.wider++;
            tally.wider_alike += other->gigabits * own->lanes == own->gigabits * other->lanes;
            tally.wider_on_card |= share_a_card(device, inventory->devices[i]);
            if (!tally.next_width || other->lanes < tally.next_width)
                tally.next_width = other->lanes;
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
 * only if it is alone among several. No InfiniBand cable makes a 1X link beside wider ones. On
 * Ethernet, breakout cables do, and a card's second port often serves a slower network. */
static bool is_narrow(const struct port_record *record, struct tally tally) {
    if (record->is_ethernet)
        return tally.as_wide == 1 && tally.wider_alike > 2 && !tally.wider_on_card;
    return record->lanes == 1 ? tally.wider > 0 : tally.as_wide == 1 && tally.wider > 1;
}

/* What a narrow link's own lanes would give at its neighbours' width, or 0 if it is not narrow. */
static double rate_by_width(const struct inventory *inventory, const struct device *device,
                            const struct port_record *record) {
    if (!record->model || !record->lanes || record->lanes >= FULL_WIDTH)
        return 0;
    struct tally tally = count_widths(inventory, device, record);
    return is_narrow(record, tally) ? record->gigabits * tally.next_width / record->lanes : 0;
}

uint32_t neighbours_expect(const struct inventory *inventory, const struct device *device,
                           const struct device_port *slot, struct expected_rate *due) {
    const struct groups *all = &inventory->settings->groups;
    const struct port_record *record = &slot->record;
    /* A port that has shown no rate of its own is taken to be like the others of its model. */
    double best = record->best_gigabits > 0
                      ? record->best_gigabits
                      : models_best(inventory->models, record->model, record->allowed);
    uint32_t groups =
        expect_for_port(all, device->groups, slot->port.identity.link_layer, best, due);
    uint32_t rated = with_a_rate(all, groups);
    if (best < due->least && models_outclass(inventory->models, record->model, rated, due->least)) {
        groups &= ~rated; /* a management port, and not a slow rail */
        *due = (struct expected_rate){0};
    }
    if (!(due->least > 0))
        due->least = rate_by_width(inventory, device, record);
    return groups;
}
