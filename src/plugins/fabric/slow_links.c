/* Links form a group if they join the same two kinds of device. What a port claims to support says
 * nothing of its cable, so a group's norm is the rate that most of its links have. Fabrics are
 * often mixed by design, and whatever looks like design is left alone. A cable that is down counts
 * at its last rate, so that one host's reboot changes nothing for the others. */
#include "plugins/fabric/slow_links.h"

#include <stdlib.h>

#include "topology/model.h"

enum { FEWEST_AT_NORM = 3, PERCENT_AT_NORM = 75, PERCENT_ODD = 10 };
enum { WIDTHS = 13, SPEEDS = LINK_SPEED_COUNT };

struct link_group {
    size_t total, counts[WIDTHS][SPEEDS];
    size_t built[WIDTHS][SPEEDS]; /* of those, the ones that were never faster */
    size_t at_norm;
    struct rate norm;
};

/* A node's links. */
struct tally {
    unsigned all, slow;
    double fastest[2]; /* in Gb/s, of those to switches: cables, and internal links */
};

static double gigabits_of(struct rate rate) {
    uint64_t bytes = link_bytes_per_second(rate.width, rate.speed);
    uint64_t whole = (8 * bytes + 500000000) / 1000000000;
    return (double)whole;
}

double slow_links_gigabits(const struct cable *cable) {
    return cable->sight == CABLE_JOINED ? gigabits_of(model_link_rate(cable->witness)) : 0;
}

static uint64_t kind_of(const struct cable *cable) {
    const struct topology_node *one = cable->ends[0].port->node, *other = cable->ends[1].port->node;
    uint64_t first = (uint64_t)one->type << 16 | one->device_id;
    uint64_t second = (uint64_t)other->type << 16 | other->device_id;
    return (first < second ? first << 32 | second : second << 32 | first) << 1 | cable->internal;
}

static void note_rate(struct cable *cable) {
    unsigned gigabits = (unsigned)slow_links_gigabits(cable);
    if (!gigabits)
        return;
    cable->kind = kind_of(cable);
    cable->rate = model_link_rate(cable->witness);
    if (gigabits > cable->top_gigabits)
        cable->top_gigabits = gigabits;
}

static struct link_group *count(struct index *groups, struct arena *arena,
                                const struct cable *cable) {
    struct link_group *group = index_get(groups, cable->kind, "");
    if (!group)
        index_add(groups, cable->kind, "", group = arena_allocate(arena, 1, sizeof *group));
    struct rate rate = cable->rate;
    group->total++;
    group->built[rate.width][rate.speed] += gigabits_of(rate) >= cable->top_gigabits;
    if (++group->counts[rate.width][rate.speed] > group->at_norm) {
        group->at_norm++;
        group->norm = rate;
    }
    return group;
}

/* A split cable gives two neighbouring ports two lanes each. */
static bool is_split(const struct cables *cables, const struct cable *cable) {
    for (size_t side = 0; side < 2 && cable->rate.width == 2; side++) {
        const struct topology_port *port = cable->ends[side].port;
        const struct topology_port *twin = model_port(port->node, ((port->number - 1U) ^ 1) + 1);
        const struct cable_end *end = cables_end(cables, twin);
        if (twin && (end ? end->cable->rate.width : twin->width) == 2)
            return true;
    }
    return false;
}

static bool are_many(size_t count, const struct link_group *group) {
    return count > 1 && 100 * count > PERCENT_ODD * group->total;
}

/* Whether the link joins two switches that both have faster links to other switches. Such a link is
 * not slow by design. */
static bool has_faster_neighbours(const struct cable *cable, const struct tally *tallies) {
    for (size_t side = 0; side < 2; side++)
        if (tallies[cable->ends[side].port->node->index].fastest[cable->internal] <=
            gigabits_of(cable->rate))
            return false;
    return cable->ends[1].is_switch;
}

/* Whether a link below the norm is a fault. A node all of whose links are slow is taken for an
 * older model. A link of one lane is never by design. */
static bool is_odd(const struct cables *cables, const struct cable *cable,
                   const struct link_group *group, const struct tally *tallies) {
    struct rate rate = cable->rate;
    if (group->at_norm < FEWEST_AT_NORM)
        return false;
    if (2 * group->at_norm > group->total && has_faster_neighbours(cable, tallies) &&
        !is_split(cables, cable))
        return true;
    if (100 * group->at_norm < PERCENT_AT_NORM * group->total)
        return false;
    if (rate.width == 1 && group->norm.width > 1)
        return true;
    for (size_t side = 0; side < 2; side++) {
        struct tally tally = tallies[cable->ends[side].port->node->index];
        if (tally.all > 1 && tally.slow == tally.all)
            return false;
    }
    return !is_split(cables, cable) && !are_many(group->counts[rate.width][rate.speed], group);
}

/* Whether there is evidence of design, which clears a condition that is raised. That takes more
 * than is_odd() needs to stay quiet: only links that were never faster count, since others that
 * have slowed down to the same rate show no design. */
static bool is_by_design(const struct cables *cables, const struct cable *cable,
                         const struct link_group *group, const struct tally *tallies) {
    struct rate rate = cable->rate;
    return is_split(cables, cable) || (rate.width > 1 && !has_faster_neighbours(cable, tallies) &&
                                       are_many(group->built[rate.width][rate.speed], group));
}

static bool is_slow(const struct cable *cable, const struct link_group *group) {
    return gigabits_of(cable->rate) < gigabits_of(group->norm);
}

static void add_to_tallies(struct tally *tallies, const struct cable *cable,
                           const struct link_group *group) {
    bool slow = is_slow(cable, group);
    for (size_t side = 0; side < 2; side++) {
        if (!cable->ends[side].port)
            continue;
        struct tally *tally = &tallies[cable->ends[side].port->node->index];
        tally->all++;
        tally->slow += slow;
        double *fastest = &tally->fastest[cable->internal];
        if (cable->ends[1].is_switch && gigabits_of(cable->rate) > *fastest)
            *fastest = gigabits_of(cable->rate);
    }
}

void slow_links_find(const struct cables *cables) {
    struct arena *arena = arena_new();
    struct index groups = {0};
    struct link_group **group_of =
        arena_allocate(arena, cables->count, sizeof(struct link_group *));
    struct tally *tallies = arena_allocate(arena, cables->fabric->node_count, sizeof *tallies);
    for (size_t i = 0; i < cables->count; i++) {
        note_rate(cables->items[i]);
        if (cables->items[i]->kind)
            group_of[i] = count(&groups, arena, cables->items[i]);
    }
    for (size_t i = 0; i < cables->count; i++)
        if (group_of[i])
            add_to_tallies(tallies, cables->items[i], group_of[i]);
    for (size_t i = 0; i < cables->count; i++) {
        struct cable *cable = cables->items[i];
        if (!group_of[i] || cable->sight != CABLE_JOINED)
            continue;
        if (is_slow(cable, group_of[i]) && is_odd(cables, cable, group_of[i], tallies))
            cable->like_gigabits = gigabits_of(group_of[i]->norm);
        else
            cable->by_design = is_by_design(cables, cable, group_of[i], tallies);
    }
    index_free(&groups);
    arena_free(arena);
}
