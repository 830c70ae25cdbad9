/* Submits the cables' rows. Where hosts share a sweep, each submits the error counters of the ends
 * that it reads. All else about a cable is judged by the host that reads its first end. */
#include "plugins/fabric/verdicts.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "plugins/fabric/outages.h"
#include "plugins/fabric/phy_verdicts.h"
#include "plugins/fabric/slow_links.h"
#include "topology/model.h"

/* The most packets that one loss of the link can damage: those in flight. */
enum { DAMAGE_OF_A_LOSS = 100 };

struct round {
    const struct verdicts *verdicts;
    struct arena *arena;
    bool counters, findings, phy; /* the flags */
    double flap_count, link_error_limit;
    bool never_managed; /* no_subnet_manager explains the links that wait */
    struct index hosts; /* by name, those that answer; filled when it is first needed */
    struct index named; /* by column and name, the cables that have been given a symptom */
    const struct topology *fabric;
};

/* Where a row's texts are written. */
struct row_text {
    char port[4], downed[2][42], rate[16], likeness[32], subject[PLUGIN_MAX_TEXT + 1];
};

static const struct plugin_value UNKNOWN = {0};

static unsigned state_of(const struct cable *cable) {
    const struct topology_port *port = cable->witness;
    if (!port)
        return cable->sight == CABLE_DOWN ? TOPOLOGY_DOWN : TOPOLOGY_STATE_UNKNOWN;
    unsigned own = port->state, far = port->peer ? port->peer->state : 0;
    return own && (!far || own < far) ? own : far;
}

static bool waits(unsigned state) {
    return state == TOPOLOGY_INITIALIZE || state == TOPOLOGY_ARMED;
}

static void describe(const struct cable *cable, struct plugin_value *values,
                     struct row_text *text) {
    const struct cable_end *ends = cable->ends;
    const char *label = *ends[0].label ? ends[0].label : ends[1].label;
    const char *parts[] = {cable->internal ? "internal link" : "cable",
                           *label ? " \"" : "",
                           label,
                           *label ? "\"" : "",
                           " between ",
                           ends[0].words,
                           " and ",
                           ends[1].words};
    char *at = text->subject, *last = text->subject + PLUGIN_MAX_TEXT;
    for (size_t i = 0; i < PLUGIN_COUNT(parts); i++)
        at = mempcpy(at, parts[i], strnlen(parts[i], (size_t)(last - at)));
    *at = '\0';
    values[CABLE_SUBJECT] = plugin_text(text->subject);
    values[CABLE_IDENTITY] = plugin_text(cable->identity);
    values[CABLE_NAME] = plugin_text(cable->name);
    if (ends[0].port && ends[0].port->node->plane)
        values[CABLE_LANE_OF] = plugin_text(cable->name);
    values[CABLE_TAKEN] = plugin_text(ends[0].taken ? "1" : ends[1].taken ? "2" : "0");
    const struct cable_end *first = cables_first_end(cable), *peer = cables_other_end(first);
    values[CABLE_PEER_SYSTEM] = plugin_text(peer->system);
    values[CABLE_PEER_BOARD] = plugin_text(peer->board);
    values[CABLE_PEER_CHIP] = plugin_text(peer->chip);
    values[CABLE_PEER_PORT] = plugin_number(peer->taken ? 0 : peer->number);
    values[CABLE_PEER_TYPE] = plugin_text(peer->is_switch ? "switch" : "host");
    for (size_t side = 0; side < 2; side++) {
        const struct cable_end *end = side ? peer : first;
        values[CABLE_END + side] = plugin_text(end->words);
        values[CABLE_LABEL + side] = plugin_text(end->label);
        if (!end->counted)
            continue;
        snprintf(text->downed[side], sizeof text->downed[side], "%" PRIu64 " %" PRIu64,
                 end->link_downed, end->damage);
        values[CABLE_LAST_DOWNED + side] = plugin_text(text->downed[side]);
    }
}

static void describe_link(const struct cable *cable, struct plugin_value *values,
                          struct row_text *text) {
    unsigned state = state_of(cable);
    if (state) {
        values[CABLE_STATE] = plugin_number(state);
        values[CABLE_IS_UP] = plugin_number(state > TOPOLOGY_DOWN);
        values[CABLE_IS_ACTIVE] = plugin_number(state == TOPOLOGY_ACTIVE);
    }
    double gigabits = slow_links_gigabits(cable);
    if (gigabits == 0)
        return;
    struct rate rate = model_link_rate(cable->witness);
    snprintf(text->rate, sizeof text->rate, "%ux %s", rate.width, link_speeds[rate.speed].name);
    values[CABLE_RATE] = plugin_text(text->rate);
    values[CABLE_GIGABITS] = plugin_number(gigabits);
    snprintf(text->likeness, sizeof text->likeness, "%" PRIx64 " %u", cable->kind,
             cable->top_gigabits);
    values[CABLE_LIKENESS] = plugin_text(text->likeness);
    if (cable->like_gigabits > 0 || cable->by_design) /* a bound of 0 ends an earlier one */
        values[CABLE_LIKE_GIGABITS] = plugin_number(cable->like_gigabits);
}

/* The gate of the rules that count errors. A cable can be plugged in, or a host reboot, between two
 * sweeps, and link training makes a burst of errors. So errors do not count in a sweep that saw a
 * loss of the link, or in the one after it, unless the losses are a fault too, or more packets were
 * damaged than they explain. Nor do errors from a time when the cable was out of sight, in which
 * both ends may have lost power.
 *
 * The rules count nothing up to or from a sample in which the gate is 0. An unknown gate lets them
 * count, even straight after a 0. */
static struct plugin_value judge_steadiness(const struct round *round, struct cable *cable) {
    const struct cable_end *ends = cable->ends;
    uint64_t losses = MAX(ends[0].losses, ends[1].losses), earlier = cable->training;
    uint64_t damage = MAX(ends[0].new_damage, ends[1].new_damage);
    bool was_away = cable->away;
    cable->training = 0;
    cable->away = state_of(cable) != TOPOLOGY_ACTIVE;
    if (cable->away)
        return plugin_number(false);
    bool retrained = losses && (double)losses < round->flap_count;
    if ((retrained || earlier) && damage > DAMAGE_OF_A_LOSS * (losses + earlier) &&
        (double)damage > round->link_error_limit && !was_away)
        return UNKNOWN;
    cable->training = retrained ? losses : 0;
    return plugin_number(!retrained);
}

static void give_counters(const struct round *round, struct cable *cable,
                          struct plugin_value *values) {
    if (!round->counters || cables_is_displaced(cable)) {
        values[CABLE_LINK_ERRORS] = values[CABLE_FEC_ERRORS] = values[CABLE_COUNTER_OVERFLOW] =
            plugin_not_applicable();
        return;
    }
    unsigned unread = 0;
    for (size_t side = 0; side < 2; side++) {
        const struct cable_end *end = &cable->ends[side];
        memcpy(&values[side ? CABLE_PEER_COUNTERS : CABLE_COUNTERS], end->counters,
               sizeof end->counters);
        unread +=
            !end->counters[END_ERROR_SYMBOL].kind && shard_has(round->verdicts->shard, end->guid);
    }
    values[CABLE_UNREAD_ENDS] = plugin_number(unread);
    values[CABLE_IS_STEADY] = judge_steadiness(round, cable);
}

/* The lanes of an XDR cable share its name, and only the first with a symptom is given it. */
static bool is_first(struct round *round, struct cable *cable, unsigned column) {
    return !index_add(&round->named, column, cable->name, cable);
}

static bool host_answers(struct round *round, const struct cable_end *end) {
    const struct topology *fabric = round->fabric;
    if (!round->hosts.count)
        for (size_t i = 0; i < fabric->node_count; i++)
            if (fabric->nodes[i]->named && !model_is_switch(fabric->nodes[i]))
                index_add(&round->hosts, 0, fabric->nodes[i]->system, fabric->nodes[i]);
    return end->port || index_get(&round->hosts, 0, end->system);
}

static const char *describe_loss(struct round *round, const struct cable *cable) {
    const struct cable_end *first = cables_first_end(cable);
    if (cables_is_displaced(cable))
        return arena_format(round->arena, "%s has no link, and %s has another cable", first->words,
                            cables_other_end(first)->words);
    const struct cable_end *near = &cable->ends[cable->witness != cable->ends[0].port];
    const struct cable_end *far = cables_other_end(near);
    bool disabled = near->port->physical_state == TOPOLOGY_PHYSICAL_DISABLED;
    const char *beyond =
        far->port || !far->is_switch
            ? ""
            : arena_format(round->arena, ", and %s cannot be reached", far->system);
    return arena_format(round->arena, "%s is %s%s%s", near->words, disabled ? "disabled" : "down",
                        beyond, phy_verdicts_explain_loss(round->arena, near));
}

static void judge_loss(struct round *round, struct cable *cable, struct plugin_value *values) {
    if (cable->sight == CABLE_HIDDEN ||
        (cable->sight == CABLE_JOINED && state_of(cable) == TOPOLOGY_DOWN))
        return;
    if (cable->sight != CABLE_DOWN) {
        values[CABLE_LINK_LOST] = values[CABLE_HOST_LOST] = plugin_verdict(false);
    } else if (cable->duplicate || outages_left_to_plan(round->verdicts->host, cable)) {
        values[CABLE_LINK_LOST] = values[CABLE_HOST_LOST] = plugin_not_applicable();
    } else if (!cable->explained && is_first(round, cable, CABLE_LINK_LOST)) {
        bool off = !cable->ends[1].is_switch && !host_answers(round, &cable->ends[1]);
        values[CABLE_HOST_LOST] = plugin_not_applicable();
        values[off ? CABLE_HOST_LOST : CABLE_LINK_LOST] =
            plugin_evidence(describe_loss(round, cable));
    }
}

/* The symptom of not_active. A link that is up, with no answer from its far end, is left to the
 * finding `unreachable`. */
static struct plugin_value judge_state(struct round *round, struct cable *cable) {
    unsigned state = state_of(cable);
    if (state == TOPOLOGY_ACTIVE)
        return plugin_verdict(false);
    if (state == TOPOLOGY_DOWN)
        return plugin_not_applicable();
    if (!waits(state) || round->never_managed || (cable->sight == CABLE_MUTE && round->findings) ||
        !is_first(round, cable, CABLE_NOT_ACTIVE))
        return UNKNOWN;
    return plugin_evidence(state == TOPOLOGY_ARMED ? "it is in Armed" : "it is in Init");
}

static void submit_cable(struct round *round, struct cable *cable) {
    const struct verdicts *verdicts = round->verdicts;
    const struct cable_end *first = cables_first_end(cable);
    bool own = shard_has(verdicts->shard, cable->ends[0].guid);
    struct plugin_value values[CABLE_COLUMNS] = {0};
    struct row_text text;
    describe(cable, values, &text);
    describe_link(cable, values, &text);
    give_counters(round, cable, values);
    if (round->phy && !cables_is_displaced(cable))
        phy_verdicts_give(round->arena, cable, values);
    else
        values[CABLE_BIT_ERRORS] = values[CABLE_MODULE_ALARM] = plugin_not_applicable();
    if (own) {
        judge_loss(round, cable, values);
        values[CABLE_NOT_ACTIVE] = judge_state(round, cable);
    } else {
        values[CABLE_LINK_LOST] = values[CABLE_HOST_LOST] = values[CABLE_NOT_ACTIVE] =
            values[CABLE_FLAPPING] = plugin_not_applicable();
    }
    if (!own || (round->findings && cable->witness && cable->witness->rate_compared))
        values[CABLE_RATE_DEGRADED] = plugin_not_applicable();
    if (cables_is_displaced(cable))
        values[CABLE_RATE_DEGRADED] = values[CABLE_FLAPPING] = plugin_not_applicable();
    snprintf(text.port, sizeof text.port, "%u", first->number);
    verdicts->host->submit(
        &(struct plugin_sample){.table = TABLE_CABLES,
                                .keys = {first->system, first->board, first->chip, text.port},
                                .values = values,
                                .interval = verdicts->interval});
}

static bool most_links_wait(const struct cables *cables) {
    size_t waiting = 0, active = 0;
    for (size_t i = 0; i < cables->count; i++) {
        waiting += waits(state_of(cables->items[i]));
        active += state_of(cables->items[i]) == TOPOLOGY_ACTIVE;
    }
    return waiting > active;
}

void verdicts_submit(const struct verdicts *verdicts, const struct cables *cables) {
    const struct plugin_host *host = verdicts->host;
    struct round round = {.verdicts = verdicts,
                          .arena = arena_new(),
                          .counters = host->number(FLAG("counters")) != 0,
                          .findings = host->number(FLAG("findings")) != 0,
                          .phy = host->number(FLAG("phy")) != 0,
                          .flap_count = host->number(FLAG("flap-count")),
                          .link_error_limit = host->number(FLAG("link-error-limit")),
                          .never_managed = !verdicts->managed && most_links_wait(cables),
                          .fabric = cables->fabric};
    outages_submit(host, verdicts->interval, cables, verdicts->managed);
    slow_links_find(cables);
    for (size_t i = 0; i < cables->count; i++)
        submit_cable(&round, cables->items[i]);
    host->sweep(TABLE_CABLES);
    index_free(&round.hosts);
    index_free(&round.named);
    arena_free(round.arena);
}
