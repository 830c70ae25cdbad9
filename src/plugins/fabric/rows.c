/* Turns what a sweep read of a port into its rows of the port table and of the error table. */
#include "plugins/fabric/rows.h"

#include <inttypes.h>
#include <stdio.h>

#include "plugins/fabric/catalogue.h"
#include "topology/model.h"

struct peer_text {
    char port[4], guid[19];
};

static void describe_link(struct plugin_value *values, const struct topology_port *live) {
    if (live->state)
        values[PORT_STATE] = plugin_number(live->state);
    uint64_t rate =
        live->state == TOPOLOGY_DOWN ? 0 : link_bytes_per_second(live->width, live->speed);
    if (rate)
        values[PORT_LINK_RATE] = plugin_number((double)rate);
}

static void describe_peer(struct plugin_value *values, const struct topology_port *live,
                          const struct topology_node *peer, unsigned port, struct peer_text *text) {
    snprintf(text->port, sizeof text->port, "%u", port);
    snprintf(text->guid, sizeof text->guid, "0x%016" PRIx64, peer->guid);
    values[PORT_CONNECTOR] = plugin_text(live->connector);
    values[PORT_PEER_SYSTEM] = plugin_text(peer->system);
    values[PORT_PEER_BOARD] = plugin_text(peer->board);
    values[PORT_PEER_CHIP] = plugin_text(peer->chip);
    values[PORT_PEER_PORT] = plugin_text(text->port);
    values[PORT_PEER_GUID] = plugin_text(text->guid);
}

/* A link that is down has its last known peer. */
static void describe_cable(struct plugin_value *values, const struct topology_port *live,
                           const struct cable_end *end, struct peer_text *text) {
    if (live->peer)
        describe_peer(values, live, live->peer->node, live->peer->number, text);
    if (!end)
        return;
    const struct cable_end *far = cables_other_end(end);
    if (!live->peer)
        describe_peer(
            values, live,
            &(struct topology_node){far->system, far->board, far->chip, .guid = far->guid},
            far->number, text);
    values[PORT_CABLE] = plugin_text(end->cable->name);
    values[PORT_CABLE_CONNECTOR] = plugin_text(live->connector);
    values[PORT_RACK] = plugin_text(live->node->place.rack);
    values[PORT_LABEL] = plugin_text(live->label);
}

bool rows_has_port(const struct rows *rows, const struct chip *chip, unsigned number) {
    return chip->ports[number].listed || cables_end(rows->cables, model_port(chip->node, number));
}

static void take_counters(struct plugin_value *values, struct chip_port *port,
                          const struct mad_counter_read *read) {
    for (int column = PORT_TRANSMIT_WAIT; column <= PORT_RECEIVE_PACKETS; column++)
        values[column] = read->values[MAD_TRANSMIT_WAIT + column - PORT_TRANSMIT_WAIT];
    values[PORT_READ_FAILURES] = plugin_increment(read->status != MAD_OK);
    bool retrained = false;
    if (read->values[MAD_ERROR_SYMBOL].kind == PLUGIN_VALUE_READING) { /* and so are the others */
        /* The daemon sums the totals: in a sum of readings, one counter that was cleared would
         * look like a reset of all. */
        values[PORT_ALL_ERRORS] = plugin_sum(TABLE_ERRORS);
        uint64_t link_downed = read->values[MAD_ERROR_LINK_DOWNED].count;
        retrained = port->counted && link_downed && link_downed != port->link_downed;
        port->link_downed = link_downed;
        port->counted = true;
    }
    /* The link may have come back with another code, whose counters lie elsewhere. */
    if (retrained && port->fec != MAD_FEC_UNKNOWN) {
        port->fec = MAD_FEC_UNKNOWN;
        return;
    }
    port->fec = (uint8_t)read->fec;
    values[PORT_FEC_CORRECTED] = read->values[MAD_FEC_CORRECTED];
    values[PORT_FEC_UNCORRECTABLE] = read->values[MAD_FEC_UNCORRECTABLE];
}

/* Zeros are sent too, as sparse readings: only the daemon knows whether a counter that was cleared
 * has a total to serve. */
static void submit_errors(const struct rows *rows, struct plugin_sample sample,
                          const struct mad_counter_read *read) {
    struct plugin_value values[MAD_ERROR_COUNT] = {0};
    for (int error = 0; read && error < MAD_ERROR_COUNT; error++) {
        struct plugin_value reading = read->values[error];
        values[error] = reading.kind && !rows->zero_errors
                            ? plugin_sparse(reading.count, reading.format)
                            : reading;
    }
    sample.table = TABLE_ERRORS;
    sample.values = values;
    rows->host->submit(&sample);
}

void rows_submit(const struct rows *rows, struct chip *chip, unsigned number,
                 const struct mad_counter_read *read) {
    struct chip_port *port = &chip->ports[number];
    struct plugin_value values[PORT_COLUMNS] = {0};
    struct peer_text peer;
    char key[12];
    snprintf(key, sizeof key, "%u", number);
    const struct topology_port *live = model_port(chip->node, number);
    struct cable_end *end = cables_end(rows->cables, live);
    port->listed = true;
    if (live) {
        describe_link(values, live);
        describe_cable(values, live, end, &peer);
    }
    if (read)
        take_counters(values, port, read);
    if (read && end)
        cables_take_counters(end, read->values, values[PORT_FEC_UNCORRECTABLE]);
    struct plugin_sample sample = {.table = TABLE_PORTS,
                                   .keys = {chip->system, chip->board, chip->name, key},
                                   .values = values,
                                   .began = read ? read->began : 0,
                                   .ended = read ? read->ended : 0,
                                   .interval = rows->interval};
    submit_errors(rows, sample, read);
    rows->host->submit(&sample);
}
