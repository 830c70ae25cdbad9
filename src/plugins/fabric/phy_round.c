/* Each reader has one chip at a time, and one query in flight to it. Routine reads are paid for out
 * of an allowance that grows just fast enough for a whole round, which spreads them over the
 * interval. A link that has changed, or is newly in trouble, is read at once. */
#include "plugins/fabric/phy_round.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "phy/rows.h"

enum { READERS = 32, CALLS_IN_AN_INTERVAL = 12 };

#define SLOWEST_PACE 4.0 /* reads a second, so that a small fabric need not wait for its first */
#define SPARE_PACE 1.1
#define SHORTEST_PAUSE (PLUGIN_SECOND / 50)
#define LONGEST_RUN PLUGIN_SECOND /* after which the collector looks at its signals again */

struct reader {
    struct phy_read read;
    struct phy_round *round;
    struct watched_chip *chip; /* NULL while it has none */
    unsigned next;             /* the port to look at; 0 is a switch's own health */
    bool reading;
};

struct phy_round {
    const struct plugin_host *host;
    uint64_t interval;
    regex_t requested;
    struct phy_chips chips;
    struct reader readers[READERS];
    size_t cursor, unvisited; /* the next chip, and how many this run has yet to look at */
    double allowance;
    uint64_t ran_at, stop;
    bool has_read; /* in this run */
};

static uint64_t duration(const struct plugin_host *host, const char *flag) {
    return (uint64_t)llround(host->number(flag) * (double)PLUGIN_SECOND);
}

struct phy_round *phy_round_new(const struct plugin_host *host, struct shard shard) {
    struct phy_round *round = memory_new(1, sizeof *round);
    round->host = host;
    round->interval = duration(host, FLAG("phy-interval"));
    round->chips = (struct phy_chips){shard, duration(host, FLAG("error-window")),
                                      .flap_window = duration(host, FLAG("flap-window"))};
    const char *requested = host->flag(FLAG("phy-detail"), 0); /* the daemon has checked it */
    if (requested && *requested && !regcomp(&round->requested, requested, REG_EXTENDED | REG_NOSUB))
        round->chips.requested = &round->requested;
    return round;
}

void phy_round_free(struct phy_round *round) {
    if (!round)
        return;
    if (round->chips.requested)
        regfree(&round->requested);
    phy_chips_free(&round->chips);
    free(round);
}

static void drop_reader(const struct watched_chip *chip, void *context) {
    struct phy_round *round = context;
    for (struct reader *reader = round->readers; reader < round->readers + READERS; reader++)
        if (reader->chip == chip)
            *reader = (struct reader){0};
}

static void keep_rows(const struct plugin_host *host, const struct watched_chip *chip) {
    char port[4];
    const char *keys[] = {chip->system, chip->board, chip->name, port};
    host->keep(TABLE_PHY, keys, 3);
    if (chip->health) {
        host->keep(TABLE_HEALTH, keys, 3);
        host->keep(TABLE_FANS, keys, 3);
    }
    for (unsigned number = 1; number <= chip->port_count; number++) {
        struct watched_port *watched = chip->ports[number];
        if (!watched || !(watched->detailed &= watched->requested || watched->in_trouble))
            continue;
        snprintf(port, sizeof port, "%u", number % 256);
        host->keep(TABLE_PHY_DETAIL, keys, 4);
        host->keep(TABLE_PHY_LANES, keys, 4);
    }
}

void phy_round_update(struct phy_round *round, const struct cables *cables) {
    const struct plugin_host *host = round->host;
    phy_chips_update(&round->chips, cables, host->now(), drop_reader, round);
    for (size_t i = 0; i < round->chips.count; i++)
        keep_rows(host, round->chips.items[i]);
    for (unsigned table = TABLE_PHY; table <= TABLE_FANS; table++)
        host->sweep(table);
}

void phy_round_describe(const struct phy_round *round, struct plugin_value *status) {
    uint64_t now = round->host->now(), oldest = now;
    size_t ports = 0, unanswered = 0;
    for (size_t i = 0; i < round->chips.count; i++) {
        const struct watched_chip *chip = round->chips.items[i];
        for (unsigned number = 1; number <= chip->port_count; number++) {
            const struct watched_port *port = chip->ports[number];
            if (!port || !port->lid || !phy_chip_may_answer(&chip->phy))
                continue;
            ports++;
            unanswered +=
                port->phy.read_at && port->phy.link.up && !phy_port_errors(&port->phy).kind;
            oldest = port->phy.read_at < oldest ? port->phy.read_at : oldest;
        }
    }
    status[STATUS_PHY_PORTS] = plugin_number((double)ports);
    status[STATUS_PHY_UNANSWERED] = plugin_number((double)unanswered);
    if (oldest)
        status[STATUS_PHY_TIMESTAMP] =
            plugin_number((double)(clock_wall() - (now - oldest)) / (double)PLUGIN_SECOND);
}

static void submit_health(const struct plugin_host *host, struct plugin_sample sample,
                          const struct phy_switch *health) {
    struct plugin_value values[HEALTH_COLUMNS] = {
        [HEALTH_TEMPERATURE] = phy_number(health->celsius),
        [HEALTH_PEAK] = phy_number(health->peak_celsius),
        [HEALTH_LIMIT] = phy_number(health->limit_celsius),
        [HEALTH_UPTIME] = phy_number(health->uptime_seconds),
        [HEALTH_FIRMWARE] = plugin_text(*health->firmware ? health->firmware : NULL),
        [HEALTH_BOARD] = plugin_text(*health->board ? health->board : NULL),
    };
    sample.table = TABLE_HEALTH;
    sample.values = values;
    host->submit(&sample);
    for (unsigned fan = 0; fan < PHY_FANS; fan++) {
        char name[4];
        snprintf(name, sizeof name, "%u", fan);
        struct plugin_value readings[FAN_COLUMNS] = {
            phy_number(health->fan_rpm[fan]),
            phy_number(health->fans >> fan & 1 ? health->fan_faults[fan] : NAN)};
        sample.table = TABLE_FANS;
        sample.keys[3] = name;
        sample.values = readings;
        host->submit(&sample);
    }
}

static void finish_read(struct reader *reader) {
    const struct phy_round *round = reader->round;
    const struct watched_chip *chip = reader->chip;
    struct plugin_sample sample = {.table = TABLE_PHY,
                                   .keys = {chip->system, chip->board, chip->name},
                                   .interval = round->interval + round->host->interval};
    reader->reading = false;
    if (!reader->read.port) {
        submit_health(round->host, sample, chip->health);
        return;
    }
    struct watched_port *port = chip->ports[reader->read.number];
    char key[4];
    snprintf(key, sizeof key, "%u", reader->read.number);
    sample.keys[3] = key;
    port->in_trouble |= phy_port_in_trouble(&port->phy, round->chips.error_window);
    port->detailed = port->requested || port->in_trouble;
    phy_rows_submit(round->host, sample, &port->phy, port->detailed);
}

static bool takes_turn(struct phy_round *round, uint64_t read_at, bool urgent, uint64_t now) {
    if (!urgent && (round->allowance < 1 || (read_at && now - read_at < round->interval)))
        return false;
    round->allowance -= !urgent;
    return true;
}

static bool begin_read(struct reader *reader, unsigned number, uint64_t now) {
    struct phy_round *round = reader->round;
    struct watched_chip *chip = reader->chip;
    struct watched_port *port = chip->ports[number];
    if (port ? !takes_turn(round, port->phy.read_at, port->urgent, now)
             : number || !chip->health || !takes_turn(round, chip->health_read_at, false, now))
        return false;
    reader->read = (struct phy_read){.query = reader->read.query,
                                     .chip = &chip->phy,
                                     .number = (uint8_t)number,
                                     .interval = round->interval,
                                     .window = round->chips.error_window};
    if (port) {
        reader->read.port = &port->phy;
        reader->read.detailed = port->requested;
        reader->read.suspected = port->in_trouble;
        port->urgent = false;
    } else {
        reader->read.health = chip->health;
        chip->health_read_at = now;
    }
    reader->read.unreachable = !(port ? port->lid : chip->lid);
    phy_read_begin(&reader->read, now);
    return reader->reading = round->has_read = true;
}

static bool is_being_read(const struct phy_round *round, const struct watched_chip *chip) {
    for (const struct reader *reader = round->readers; reader < round->readers + READERS; reader++)
        if (reader->chip && reader->chip->card == chip->card)
            return true;
    return false;
}

/* A chip that another reader has is left for the next run. */
static bool begin_next_read(struct reader *reader, uint64_t now) {
    struct phy_round *round = reader->round;
    for (;;) {
        while (reader->chip && reader->next <= reader->chip->port_count)
            if (begin_read(reader, reader->next++, now))
                return true;
        reader->chip = NULL;
        if (!round->unvisited)
            return false;
        round->unvisited--;
        struct watched_chip *chip = round->chips.items[round->cursor++ % round->chips.count];
        reader->chip = is_being_read(round, chip) ? NULL : chip;
        reader->next = 0;
    }
}

/* A cycle may have come in the middle of a read, and found another LID, or none. */
static void advance(struct reader *reader) {
    struct phy_read *read = &reader->read;
    for (uint64_t now; (now = reader->round->host->now()) < reader->round->stop;) {
        if (!reader->reading && !begin_next_read(reader, now))
            return;
        read->query.to.lid =
            read->port ? reader->chip->ports[read->number]->lid : reader->chip->lid;
        if (phy_read_next(read)) {
            mad_get(&read->query);
            return;
        }
        finish_read(reader);
    }
}

static void take_answer(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct reader *reader = (struct reader *)query;
    phy_read_take(&reader->read, status, data);
    advance(reader);
}

static uint64_t pause_between_runs(const struct phy_round *round) {
    uint64_t shorter =
        round->interval < round->host->interval ? round->interval : round->host->interval;
    uint64_t pause = shorter / CALLS_IN_AN_INTERVAL;
    return pause > SHORTEST_PAUSE ? pause : SHORTEST_PAUSE;
}

/* What a cycle has held up is made good, but what went unused is not saved up for a burst. */
static void grant_allowance(struct phy_round *round, uint64_t now) {
    double reads = (double)round->chips.read_total;
    double pace =
        fmax(SPARE_PACE * reads / (double)round->interval, SLOWEST_PACE / (double)PLUGIN_SECOND);
    uint64_t passed = round->ran_at ? now - round->ran_at : pause_between_runs(round);
    double fresh = pace * (double)passed;
    round->allowance = fmin(round->allowance, 1 + pace * (double)pause_between_runs(round)) +
                       (round->ran_at ? fresh : fmax(fresh, 1));
    round->ran_at = now;
}

static void run_readers(struct phy_round *round, struct mad_transport *transport,
                        struct mad_port *via) {
    round->unvisited = round->chips.count;
    round->has_read = false;
    for (struct reader *reader = round->readers; reader < round->readers + READERS; reader++) {
        reader->round = round;
        reader->read.query.via = via;
        reader->read.query.done = take_answer;
        advance(reader);
    }
    mad_run(transport, UINT64_MAX);
}

uint64_t phy_round_run(struct phy_round *round, struct mad_transport *transport,
                       struct mad_port *via, uint64_t stop) {
    const struct plugin_host *host = round->host;
    uint64_t now = host->now();
    if (host->once) {
        round->allowance = INFINITY;
        round->stop = round->interval = PLUGIN_FOREVER / 64;
        do
            run_readers(round, transport, via);
        while (round->has_read);
        return 0;
    }
    grant_allowance(round, now);
    round->stop = stop < now + LONGEST_RUN ? stop : now + LONGEST_RUN;
    run_readers(round, transport, via);
    now = host->now();
    return now >= round->stop ? now : now + pause_between_runs(round);
}
