/* Links are alike if they join the same two kinds of device. What a port claims to support says
 * nothing of its cable, so the norm is the rate that most of them have. Fabrics are often mixed by
 * design, and whatever looks like design is left alone. */
#include "plugins/fabric/likes.h"

#include <stdlib.h>

#include "topology/model.h"

enum { FEWEST_AT_NORM = 3, PERCENT_AT_NORM = 75, PERCENT_ODD = 10 };
enum { WIDTHS = 13, SPEEDS = TOPOLOGY_XDR + 1 };

struct like {
    size_t total, counts[WIDTHS][SPEEDS];
    size_t at_norm;
    struct rate norm;
};

/* A node's links. */
struct tally {
    unsigned all, slow;
};

static double gigabits_of(struct rate rate) {
    uint64_t bytes = topology_bytes_per_second(
        &(struct topology_port){.width = rate.width, .speed = rate.speed});
    uint64_t whole = (8 * bytes + 500000000) / 1000000000;
    return (double)whole;
}

double likes_gigabits(const struct cable *cable) {
    return cable->sight == CABLE_JOINED ? gigabits_of(model_link_rate(cable->witness)) : 0;
}

static uint64_t kind_of(const struct cable *cable) {
    const struct topology_node *one = cable->ends[0].port->node, *other = cable->ends[1].port->node;
    uint64_t first = (uint64_t)one->type << 16 | one->device_id;
    uint64_t second = (uint64_t)other->type << 16 | other->device_id;
    return (first < second ? first << 32 | second : second << 32 | first) << 1 | cable->internal;
}

static struct like *count(struct index *likes, struct arena *arena, const struct cable *cable) {
    struct like *like = index_get(likes, kind_of(cable), "");
    if (!like)
        index_add(likes, kind_of(cable), "", like = arena_allocate(arena, 1, sizeof *like));
    struct rate rate = model_link_rate(cable->witness);
    like->total++;
    if (++like->counts[rate.width][rate.speed] > like->at_norm) {
        like->at_norm++;
        like->norm = rate;
    }
    return like;
}

/* A split cable gives two neighbouring ports two lanes each. */
static bool is_split(const struct topology_port *port) {
    const struct topology_port *twin = model_port(port->node, ((port->number - 1U) ^ 1) + 1);
    return port->width == 2 && twin && twin->width == 2;
}

/* A node all of whose links are slow is of an older kind. One lane is never by design. */
static bool is_odd(const struct cable *cable, const struct like *like,
                   const struct tally *tallies) {
    struct rate rate = model_link_rate(cable->witness);
    if (like->at_norm < FEWEST_AT_NORM || 100 * like->at_norm < PERCENT_AT_NORM * like->total)
        return false;
    if (rate.width == 1 && like->norm.width > 1)
        return true;
    for (size_t side = 0; side < 2; side++) {
        const struct topology_port *port = cable->ends[side].port;
        struct tally tally = tallies[port->node->index];
        if (is_split(port) || (tally.all > 1 && tally.slow == tally.all))
            return false;
    }
    size_t same = like->counts[rate.width][rate.speed];
    return same == 1 || 100 * same <= PERCENT_ODD * like->total;
}

static bool is_slow(const struct cable *cable, const struct like *like) {
    return like && likes_gigabits(cable) < gigabits_of(like->norm);
}

void likes_compare(const struct cables *cables) {
    struct arena *arena = arena_new();
    struct index likes = {0};
    struct like **like_of = arena_allocate(arena, cables->count, sizeof(struct like *));
    struct tally *tallies = arena_allocate(arena, cables->fabric->node_count, sizeof *tallies);
    for (size_t i = 0; i < cables->count; i++)
        if (likes_gigabits(cables->items[i]) > 0)
            like_of[i] = count(&likes, arena, cables->items[i]);
    for (size_t i = 0; i < cables->count; i++) {
        for (size_t side = 0; like_of[i] && side < 2; side++) {
            struct tally *tally = &tallies[cables->items[i]->ends[side].port->node->index];
            tally->all++;
            tally->slow += is_slow(cables->items[i], like_of[i]);
        }
    }
    for (size_t i = 0; i < cables->count; i++) {
        struct cable *cable = cables->items[i];
        if (is_slow(cable, like_of[i]) && is_odd(cable, like_of[i], tallies))
            cable->like_gigabits = gigabits_of(like_of[i]->norm);
    }
    index_free(&likes);
    arena_free(arena);
}
