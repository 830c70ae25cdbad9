/* Sweeps many chips at once, and the ports of each in turn.
 *
 * A switch answers from one small processor, so it gets one query at a time. That also bounds what
 * a dead chip costs: one place in the transport's window, and a few timeouts. */
#include "plugins/fabric/sweep.h"

#include <stdlib.h>

#include "common/memory.h"
#include "plugins/fabric/catalogue.h"

#define TIMEOUTS_OF_A_CHIP 8 /* in one sweep, of an agent that is alive; as many again for FEC */

struct sweep {
    struct chips *chips;
    size_t next;
    const struct rows *rows;
    struct sweep_result result;
};

struct reader {
    struct mad_counter_read read;
    struct sweep *sweep;
    struct chip *chip;
    unsigned number; /* of the port that it is at */
    unsigned timeouts, fec_timeouts;
    bool given_up; /* on the agent at read.lid; each port of an adapter has its own */
};

/* Switches take longest, so they start first. Those that were silent delay nobody at the end. */
static int compare_turns(const void *left, const void *right) {
    const struct chip *one = *(struct chip *const *)left, *other = *(struct chip *const *)right;
    if (one->silent != other->silent)
        return one->silent - other->silent;
    return (int)other->port_count - (int)one->port_count;
}

/* A switch answers for all its ports, and an adapter only through a port that is active. */
static const struct topology_port *askable(const struct chip *chip, unsigned number) {
    if (!chip->node || number > chip->node->port_count)
        return NULL;
    const struct topology_port *live = &chip->node->ports[number];
    bool routed = chip->node->type == TOPOLOGY_SWITCH || live->state == TOPOLOGY_ACTIVE;
    return routed && live->lid ? live : NULL;
}

static void record(struct reader *reader, const struct mad_counter_read *read) {
    struct sweep *sweep = reader->sweep;
    sweep->result.ports++;
    sweep->result.unanswered += read->status != MAD_OK;
    rows_submit(sweep->rows, reader->chip, reader->number, read);
}

static void ask(struct reader *reader, const struct topology_port *live) {
    struct mad_counter_read *read = &reader->read;
    read->lid = live->lid;
    read->port = live->number;
    read->groups = MAD_READ_ERRORS | MAD_READ_TRAFFIC;
    bool has_fec = live->state > TOPOLOGY_DOWN && live->speed >= LINK_SPEED_FDR;
    if (has_fec && reader->fec_timeouts < TIMEOUTS_OF_A_CHIP)
        read->groups |= MAD_READ_FEC;
    read->abilities = reader->chip->abilities;
    read->fec = reader->chip->ports[reader->number].fec;
    mad_read_counters(read);
}

/* Returns whether the chip had another port to ask. */
static bool ask_next_port(struct reader *reader) {
    static const struct mad_counter_read unasked = {.status = MAD_TIMED_OUT};
    struct chip *chip = reader->chip;
    while (++reader->number <= chip->port_count) {
        if (!rows_has_port(reader->sweep->rows, chip, reader->number))
            continue;
        const struct topology_port *live = askable(chip, reader->number);
        if (!live) {
            rows_submit(reader->sweep->rows, chip, reader->number, NULL);
        } else if (reader->given_up && live->lid == reader->read.lid) {
            record(reader, &unasked);
        } else {
            ask(reader, live);
            return true;
        }
    }
    return false;
}

static void ask_next_chip(struct reader *reader) {
    struct sweep *sweep = reader->sweep;
    while (sweep->next < sweep->chips->count) {
        reader->chip = sweep->chips->items[sweep->next++];
        reader->number = reader->timeouts = reader->fec_timeouts = 0;
        reader->given_up = false;
        if (ask_next_port(reader))
            return;
    }
}

/* After a failure the next read starts with ClassPortInfo, which tells a dead agent from a dead
 * port. */
static void port_read(struct mad_counter_read *read) {
    struct reader *reader = read->owner;
    struct chip *chip = reader->chip;
    chip->silent = read->status == MAD_TIMED_OUT;
    reader->timeouts += chip->silent;
    reader->fec_timeouts += read->fec_status == MAD_TIMED_OUT;
    reader->given_up = reader->timeouts >= (read->abilities.known ? TIMEOUTS_OF_A_CHIP : 2);
    chip->abilities = read->abilities;
    if (read->status != MAD_OK)
        chip->abilities.known = false;
    record(reader, read);
    if (!ask_next_port(reader))
        ask_next_chip(reader);
}

struct sweep_result sweep_run(struct chips *chips, struct mad_transport *transport,
                              struct mad_port *via, const struct rows *rows) {
    struct sweep sweep = {.chips = chips, .rows = rows};
    if (chips->count)
        qsort(chips->items, chips->count, sizeof(struct chip *), compare_turns);
    struct reader *readers = memory_new(MAD_MAX_IN_FLIGHT, sizeof *readers);
    for (struct reader *reader = readers; reader < readers + MAD_MAX_IN_FLIGHT; reader++) {
        reader->sweep = &sweep;
        reader->read = (struct mad_counter_read){.via = via, .done = port_read, .owner = reader};
        ask_next_chip(reader);
    }
    mad_run(transport, UINT64_MAX);
    free(readers);
    rows->host->sweep(TABLE_PORTS);
    rows->host->sweep(TABLE_ERRORS);
    return sweep.result;
}
