/* Chooses each next query of a read from what the earlier ones said. */
#include "mad/read.h"

#include <string.h>

/* A counter read's queries, in order. */
static const enum mad_attribute steps[] = {MAD_CLASS_PORT_INFO, MAD_PORT_COUNTERS,
                                           MAD_PORT_COUNTERS_EXTENDED, MAD_PORT_INFO_EXTENDED,
                                           MAD_EXTENDED_SPEEDS_COUNTERS};

static bool needs(const struct mad_counter_read *read, enum mad_attribute attribute) {
    struct mad_abilities can = read->abilities;
    bool errors = read->groups & MAD_READ_ERRORS, traffic = read->groups & MAD_READ_TRAFFIC;
    /* Never ask on the off chance: mlx5 answers an unknown attribute with PortCounters. */
    bool fec = read->groups & MAD_READ_FEC && can.fec;
    switch (attribute) {
    case MAD_PORT_COUNTERS:
        return (errors && !can.wide_errors) || (traffic && !can.wide_traffic);
    case MAD_PORT_COUNTERS_EXTENDED:
        return (errors && can.wide_errors) || (traffic && can.wide_traffic);
    case MAD_PORT_INFO_EXTENDED:
        return fec && read->fec == MAD_FEC_UNKNOWN;
    case MAD_EXTENDED_SPEEDS_COUNTERS:
        return fec && read->fec > MAD_FEC_NONE;
    default:
        return !can.known;
    }
}

static bool ask_from(struct mad_counter_read *read, size_t step) {
    while (step < PLUGIN_COUNT(steps) && !needs(read, steps[step]))
        step++;
    if (step == PLUGIN_COUNT(steps))
        return false;
    read->query.attribute = steps[step];
    mad_get(&read->query);
    return true;
}

static void take_answer(struct mad_counter_read *read, const uint8_t *data) {
    switch (read->query.attribute) {
    case MAD_PORT_COUNTERS:
        mad_decode_counters(data, read->abilities, read->values);
        break;
    case MAD_PORT_COUNTERS_EXTENDED:
        mad_decode_extended_counters(data, read->abilities, read->values);
        break;
    case MAD_PORT_INFO_EXTENDED:
        read->fec = mad_decode_fec_mode(data);
        break;
    case MAD_EXTENDED_SPEEDS_COUNTERS:
        mad_decode_fec_counters(data, read->fec, read->values);
        break;
    default:
        read->abilities = mad_decode_abilities(data);
    }
}

/* Returns whether the read goes on. */
static bool take_failure(struct mad_counter_read *read, enum mad_status status) {
    switch (read->query.attribute) {
    case MAD_CLASS_PORT_INFO:
        if (status != MAD_REFUSED)
            break;
        read->abilities.known = true; /* every agent has PortCounters */
        return true;
    case MAD_PORT_INFO_EXTENDED:
    case MAD_EXTENDED_SPEEDS_COUNTERS:
        read->fec_status = status;
        if (status == MAD_REFUSED)
            read->fec = MAD_FEC_NONE;
        return false;
    default:
        break;
    }
    if (read->status == MAD_OK)
        read->status = status;
    return status == MAD_REFUSED;
}

static void note_times(struct mad_counter_read *read) {
    const struct mad_query *query = &read->query;
    bool counters =
        query->attribute == MAD_PORT_COUNTERS || query->attribute == MAD_PORT_COUNTERS_EXTENDED;
    if (counters || !read->ended)
        read->ended = query->answered;
    if (counters && !read->began)
        read->began = query->sent;
}

static void counters_answered(struct mad_query *query, enum mad_status status,
                              const uint8_t *data) {
    struct mad_counter_read *read = (struct mad_counter_read *)query;
    size_t step = 0;
    while (steps[step] != query->attribute)
        step++;
    note_times(read);
    if (status == MAD_OK)
        take_answer(read, data);
    if ((status == MAD_OK || take_failure(read, status)) && ask_from(read, step + 1))
        return;
    if (!read->began)
        read->began = read->ended = query->answered;
    read->done(read);
}

void mad_read_counters(struct mad_counter_read *read) {
    read->query = (struct mad_query){
        .via = read->via, .to.lid = read->lid, .port = read->port, .done = counters_answered};
    read->status = read->fec_status = MAD_OK;
    read->began = read->ended = 0;
    memset(read->values, 0, sizeof read->values);
    if (!ask_from(read, 0)) { /* so that `done` still comes from mad_run() */
        read->query.attribute = MAD_CLASS_PORT_INFO;
        mad_get(&read->query);
    }
}

static void node_answered(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct mad_node_read *read = (struct mad_node_read *)query;
    if (status == MAD_OK && query->attribute == MAD_NODE_INFO) {
        read->info = mad_decode_node_info(data);
        query->attribute = MAD_NODE_DESCRIPTION;
        mad_get(query);
        return;
    }
    if (status == MAD_OK)
        mad_decode_description(data, read->description);
    read->status = status;
    read->done(read);
}

void mad_read_node(struct mad_node_read *read) {
    read->query = (struct mad_query){
        .via = read->via, .to = read->to, .attribute = MAD_NODE_INFO, .done = node_answered};
    mad_get(&read->query);
}
