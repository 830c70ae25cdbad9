/* Matches the nodes that have no identity, by the vote of their matched neighbours.
 *
 * A neighbour votes for whatever is at the end of the cable that the plan has leading to the node.
 * The walk goes outward, best-supported first. Early on a miscabled neighbour may be the only
 * voter, so afterwards all vote again and the majority corrects it. */
#include <stdlib.h>

#include "topology/match.h"

/* A vote that arrives at the planned port outweighs all that arrive at others. */
enum { WEAK_VOTE = 1, STRONG_VOTE = 256, MAX_RECOUNTS = 8, MAX_TRIES = 4 };

struct choice {
    struct topology_node *planned, *actual;
    unsigned votes;
};

struct election {
    struct match *match;
    unsigned *tally; /* by the fabric's index; all zero between counts */
    bool *waiting;   /* by the plan's index */
    struct choice *choices;
    struct topology_node **queue;
    size_t queue_length;
};

/* The port that a planned cable's far end really leads to. An adapter that is itself known only
 * by position has no vote: it would just repeat its switch's. */
static const struct topology_port *ballot(const struct match *match,
                                          const struct topology_port *planned) {
    const struct topology_port *voter = match_actual_port(match, planned->peer);
    if (!voter || planned->peer->node == planned->node ||
        !(model_is_switch(voter->node) || match->anchored[planned->peer->node->index]))
        return NULL;
    return voter->peer;
}

static unsigned weight(const struct topology_port *planned, const struct topology_port *found) {
    return planned->number == found->number ? STRONG_VOTE : WEAK_VOTE;
}

static unsigned votes_for(const struct match *match, const struct topology_node *planned,
                          const struct topology_node *actual) {
    if (!planned || !actual || !match_is_plausible(planned, actual))
        return 0;
    unsigned votes = 0;
    for (unsigned number = 1; number <= planned->port_count; number++) {
        const struct topology_port *found = ballot(match, &planned->ports[number]);
        if (found && found->node == actual)
            votes += weight(&planned->ports[number], found);
    }
    return votes;
}

static struct choice elect(struct election *election, struct topology_node *planned,
                           bool may_displace) {
    const struct match *match = election->match;
    struct choice best = {.planned = planned};
    for (unsigned number = 1; number <= planned->port_count; number++) {
        const struct topology_port *found = ballot(match, &planned->ports[number]);
        const struct topology_node *holder = found ? match->plan_of[found->node->index] : NULL;
        if (!found || (holder && (!may_displace || match->anchored[holder->index])))
            continue;
        unsigned votes = election->tally[found->node->index] +=
            weight(&planned->ports[number], found);
        if (votes > best.votes && match_is_plausible(planned, found->node))
            best = (struct choice){planned, found->node, votes};
    }
    for (unsigned number = 1; number <= planned->port_count; number++) {
        const struct topology_port *found = ballot(match, &planned->ports[number]);
        if (found)
            election->tally[found->node->index] = 0;
    }
    return best;
}

static void enqueue(struct election *election, struct topology_node *planned) {
    if (!election->match->actual_of[planned->index] && !election->waiting[planned->index]) {
        election->waiting[planned->index] = true;
        election->queue[election->queue_length++] = planned;
    }
}

static int by_votes(const void *left, const void *right) {
    const struct choice *one = left;
    const struct choice *other = right;
    if (one->votes != other->votes)
        return one->votes > other->votes ? -1 : 1;
    return one->planned->index < other->planned->index ? -1 : 1;
}

/* One step outward: all who wait choose, and then the best-supported are served first. */
static void step(struct election *election, unsigned least_votes) {
    struct match *match = election->match;
    size_t count = 0;
    for (size_t i = 0; i < election->queue_length; i++) {
        struct topology_node *planned = election->queue[i];
        election->waiting[planned->index] = false;
        if (match->actual_of[planned->index])
            continue;
        election->choices[count] = elect(election, planned, false);
        count += election->choices[count].votes >= least_votes;
    }
    election->queue_length = 0;
    qsort(election->choices, count, sizeof *election->choices, by_votes);
    for (const struct choice *choice = election->choices; count-- > 0; choice++) {
        if (match->plan_of[choice->actual->index]) {
            enqueue(election, choice->planned);
            continue;
        }
        match_pair(match, choice->planned, choice->actual);
        for (unsigned number = 1; number <= choice->planned->port_count; number++)
            if (choice->planned->ports[number].peer)
                enqueue(election, choice->planned->ports[number].peer->node);
    }
}

static void walk(struct election *election, unsigned least_votes) {
    for (size_t i = 0; i < election->match->plan->node_count; i++)
        enqueue(election, election->match->plan->nodes[i]);
    while (election->queue_length)
        step(election, least_votes);
}

/* Either may be NULL, which leaves the other unmatched. */
static void assign(struct match *match, struct topology_node *planned,
                   struct topology_node *actual) {
    if (planned)
        match->actual_of[planned->index] = actual;
    if (actual)
        match->plan_of[actual->index] = planned;
}

/* Gives a node `wanted`, and that one's holder the node's own, if this gains votes in all. The
 * exchange is made before counting, because the two may vote for each other. */
static bool try_exchange(struct match *match, struct topology_node *planned,
                         struct topology_node *wanted) {
    struct topology_node *own = match->actual_of[planned->index];
    struct topology_node *holder = wanted ? match->plan_of[wanted->index] : NULL;
    if (!wanted || wanted == own || (!own && !holder) ||
        (holder && match->anchored[holder->index]) || !match_is_plausible(planned, wanted))
        return false;
    unsigned before = votes_for(match, planned, own) + votes_for(match, holder, wanted);
    assign(match, planned, wanted);
    assign(match, holder, own);
    unsigned holder_votes = votes_for(match, holder, own);
    if (votes_for(match, planned, wanted) + holder_votes <= before) {
        assign(match, planned, own);
        assign(match, holder, wanted);
        return false;
    }
    if (holder && !holder_votes)
        match_part(match, holder);
    return true;
}

/* Tries the favourite. In a small fabric that may be a tie, or two neighbours may have each
 * other's places, so the first few links that are not as planned suggest more to try. */
static bool reconsider(struct election *election, struct topology_node *planned) {
    struct match *match = election->match;
    struct choice best = elect(election, planned, true);
    if (!best.actual) {
        bool was_matched = match->actual_of[planned->index];
        match_part(match, planned);
        return was_matched;
    }
    if (try_exchange(match, planned, best.actual))
        return true;
    for (unsigned number = 1, tries = 0; number <= planned->port_count && tries < MAX_TRIES;
         number++) {
        const struct topology_port *port = &planned->ports[number];
        const struct topology_port *found = ballot(match, port);
        if (!port->peer || (found && found == match_actual_port(match, port)))
            continue;
        tries++;
        if ((found && try_exchange(match, planned, found->node)) ||
            try_exchange(match, planned, match->actual_of[port->peer->node->index]))
            return true;
    }
    return false;
}

static void settle(struct election *election, unsigned least_votes) {
    const struct match *match = election->match;
    walk(election, least_votes);
    for (unsigned recount = 0, changes = 1; changes && recount < MAX_RECOUNTS; recount++) {
        changes = 0;
        for (size_t i = 0; i < match->plan->node_count; i++)
            changes += !match->anchored[i] && reconsider(election, match->plan->nodes[i]);
        if (changes)
            walk(election, least_votes);
    }
}

void match_by_position(struct match *match) {
    size_t count = match->plan->node_count;
    struct election election = {.match = match,
                                .tally = memory_new(match->actual->node_count, sizeof(unsigned)),
                                .waiting = memory_new(count, sizeof(bool)),
                                .choices = memory_new(count, sizeof(struct choice)),
                                .queue = memory_new(count, sizeof(struct topology_node *))};
    settle(&election, STRONG_VOTE);
    settle(&election, WEAK_VOTE);
    free(election.tally);
    free(election.waiting);
    free(election.choices);
    free(election.queue);
}
