/* Drives random faults, repairs, silences, clock steps, kills and reboots through the real hca
 * plugin, rules and saved state, and holds every output to a model that knows the truth.
 *
 * The model says of each condition whether it must be raised, must not be, or may be either: a
 * count leaves its window up to a slice early, and a kill can hide how long a symptom has lasted.
 */
#include <stdio.h>

#include "unit/hca_node.h"
#include "unit/unit.h"

enum { ADAPTERS = 3, STEPS = 1500, SEEDS = 4, MOST_COUNTS = STEPS };
enum { HOLD = 3, WINDOW = 60, SLICE = 2, SYMBOL_LIMIT = 120, FLAP_COUNT = 3, CEILING = 65535 };

static char *const FLAGS[] = {"--collector.hca.error-window=60s", "--collector.hca.flap-window=60s",
                              NULL};

static const enum port_column CONDITIONS[] = {PORT_DOWN, PORT_FLAPPING, PORT_RATE_DEGRADED,
                                              PORT_LINK_ERRORS};

/* Events in true time, in seconds. */
struct tally {
    size_t count;
    int64_t times[MOST_COUNTS], amounts[MOST_COUNTS];
};

/* What the daemon has had the chance to see of one adapter. */
struct truth {
    struct adapter adapter;
    bool present;
    bool was_active, up_this_boot, based;
    unsigned best, counted_to;
    int64_t down_since, slow_since; /* -1 while it is not */
    struct tally losses, symbols, surely_symbols;
    int64_t stuck_at;
    bool raised[PORT_COLUMNS]; /* as last served */
};

static struct model {
    struct truth adapters[ADAPTERS];
    uint64_t seed;
    int64_t time, started;
    unsigned first_seed, wrong, raises;
    bool quiet; /* about what is wrong */
} model;

static unsigned roll(unsigned sides) {
    return (unsigned)(unit_random(&model.seed) % sides);
}

static void count(struct tally *tally, int64_t amount) {
    tally->times[tally->count] = model.time;
    tally->amounts[tally->count++] = amount;
}

static int64_t within(const struct tally *tally, int64_t seconds) {
    int64_t sum = 0;
    for (size_t i = 0; i < tally->count; i++)
        sum += model.time - tally->times[i] < seconds ? tally->amounts[i] : 0;
    return sum;
}

static void expect(bool holds, const struct truth *truth, enum port_column column,
                   const char *claim) {
    model.wrong += !holds;
    if (!holds && !model.quiet)
        fail_msg("with seed %u, at %lld s, %s of %s %s", model.first_seed, (long long)model.time,
                 catalogue_port_columns[column].name, truth->adapter.name, claim);
}

static int64_t extend(int64_t since, bool holds) {
    return !holds ? -1 : since < 0 ? model.time : since;
}

static void observe(struct truth *truth) {
    const struct adapter *adapter = &truth->adapter;
    bool active = truth->present && adapter->active;
    if (truth->was_active && !active)
        count(&truth->losses, 1);
    if (truth->present && truth->based && adapter->symbol_errors > truth->counted_to && active &&
        truth->was_active) {
        count(&truth->symbols, adapter->symbol_errors - truth->counted_to);
        count(&truth->surely_symbols, adapter->symbol_errors - truth->counted_to);
    }
    if (truth->counted_to == CEILING || adapter->symbol_errors == CEILING)
        truth->stuck_at = model.time;
    if (truth->present) {
        truth->counted_to = adapter->symbol_errors;
        truth->based = true;
    }
    truth->was_active = active;
    truth->up_this_boot |= active;
    if (active && adapter->gigabits > truth->best)
        truth->best = adapter->gigabits;
    truth->down_since = extend(truth->down_since, !active && truth->up_this_boot);
    truth->slow_since = extend(truth->slow_since, active && adapter->gigabits < truth->best);
}

struct bounds {
    bool must_be_raised, may_be_raised; /* by the evidence */
    bool may_clear, must_clear;
};

static struct bounds bound_hold(int64_t since, bool refuted) {
    return (struct bounds){since >= 0 && model.time - since >= HOLD,
                           since >= 0 && (model.time - since >= HOLD || since <= model.started),
                           refuted, refuted};
}

static struct bounds bound(const struct truth *truth, enum port_column column) {
    const struct adapter *adapter = &truth->adapter;
    bool active = truth->present && adapter->active;
    bool counts = truth->present && adapter->symbol_errors < CEILING;
    switch (column) {
    case PORT_DOWN:
        return bound_hold(truth->down_since, active);
    case PORT_RATE_DEGRADED:
        return bound_hold(truth->slow_since, active && adapter->gigabits >= truth->best);
    case PORT_FLAPPING:
        return (struct bounds){within(&truth->losses, WINDOW - SLICE) >= FLAP_COUNT,
                               within(&truth->losses, WINDOW) >= FLAP_COUNT,
                               truth->present && !within(&truth->losses, WINDOW),
                               truth->present && !within(&truth->losses, WINDOW)};
    default: /* After a kill, the last minute's errors are counted again as of the start. */
        return (struct bounds){within(&truth->surely_symbols, WINDOW - SLICE) > SYMBOL_LIMIT,
                               within(&truth->symbols, WINDOW) > SYMBOL_LIMIT,
                               counts &&
                                   within(&truth->surely_symbols, WINDOW - SLICE) <= SYMBOL_LIMIT,
                               counts && within(&truth->symbols, WINDOW) <= SYMBOL_LIMIT &&
                                   model.time - truth->stuck_at > WINDOW};
    }
}

static void check_condition(struct truth *truth, enum port_column column, bool sampled) {
    int64_t served = adapter_value(&truth->adapter, column);
    bool was = truth->raised[column], is = served == 1;
    struct bounds bounds = sampled ? bound(truth, column) : (struct bounds){0};
    expect(is || !was || bounds.may_clear, truth, column, "cleared without evidence");
    expect(!is || was || bounds.may_be_raised, truth, column, "was raised without evidence");
    expect(is || !bounds.must_be_raised, truth, column, "is not raised, against the evidence");
    expect(!is || !bounds.must_clear, truth, column, "stays raised, against the evidence");
    expect(served != 0 || (sampled && truth->present), truth, column, "is clear in silence");

    char raise[64], clear[64];
    const char *name = catalogue_port_columns[column].name;
    snprintf(raise, sizeof raise, "raised %.20s/%.15s/", name, truth->adapter.name);
    snprintf(clear, sizeof clear, "cleared %.20s/%.15s/", name, truth->adapter.name);
    expect(server_count_events(raise) == (is && !was) && server_count_events(clear) == (was && !is),
           truth, column, "has other events in the journal");
    model.raises += is && !was;
    truth->raised[column] = is;
}

static void check(bool sampled) {
    enum verdict_level worst = sampled ? VERDICT_OK : VERDICT_UNKNOWN;
    for (struct truth *truth = model.adapters; truth < model.adapters + ADAPTERS; truth++) {
        if (sampled)
            observe(truth);
        for (size_t i = 0; i < PLUGIN_COUNT(CONDITIONS); i++) {
            check_condition(truth, CONDITIONS[i], sampled);
            bool critical = catalogue_port_columns[CONDITIONS[i]].severity == PLUGIN_CRITICAL;
            enum verdict_level level = critical ? VERDICT_CRITICAL : VERDICT_WARNING;
            if (truth->raised[CONDITIONS[i]] && level > worst)
                worst = level;
        }
    }
    enum verdict_level verdict = server_verdict("adapter_lost");
    model.wrong += verdict != worst;
    if (!model.quiet)
        assert_int_equal(verdict, worst);
    server.events.length = 0;
}

/* A fault or a repair. */
static void change(struct truth *truth) {
    struct adapter *adapter = &truth->adapter;
    unsigned choice = roll(20);
    if (choice < 6) {
        adapter->active = choice < 4;
    } else if (choice < 10) {
        adapter->gigabits = choice < 9 ? 400 : 100;
    } else if (choice < 14) {
        unsigned more = roll(30) ? roll(150) : CEILING;
        adapter->symbol_errors =
            adapter->symbol_errors + more < CEILING ? adapter->symbol_errors + more : CEILING;
    } else if (choice < 19) {
        truth->present = true;
    } else if (truth->present) {
        adapter_remove(adapter);
        truth->present = false;
    }
    if (truth->present)
        adapter_write(adapter);
}

static void pass(unsigned seconds) {
    model.time += seconds;
    server.now += seconds * PLUGIN_SECOND;
}

static void recount_last_minute(struct truth *truth) {
    struct tally *tally = &truth->symbols;
    for (size_t i = 0, count_before = tally->count; i < count_before; i++)
        if (model.time - tally->times[i] < 2 * WINDOW)
            tally->times[i] = model.time + 1;
}

static void reset_hardware(struct truth *truth, bool killed) {
    truth->was_active = truth->up_this_boot = truth->based = false;
    truth->adapter.symbol_errors = 0;
    truth->down_since = -1;
    if (killed) /* what was not saved yet is gone with the counters */
        truth->surely_symbols.count = 0;
    if (truth->present)
        adapter_write(&truth->adapter);
}

/* Faults come and go meanwhile. The wall clock steps only within a boot: across one it is all that
 * there is to go by. */
static void interrupt(void) {
    enum { COLLECTOR, STOP, KILL, REBOOT, POWER_CUT } kind = roll(5);
    rig_end_collector();
    if (kind != COLLECTOR)
        server_end(kind == KILL || kind == POWER_CUT ? SERVER_KILLED : SERVER_STOPPED);
    pass(roll(10));
    change(&model.adapters[roll(ADAPTERS)]);
    if (kind >= REBOOT)
        server_reboot(0), pass(100);
    for (struct truth *truth = model.adapters; truth < model.adapters + ADAPTERS; truth++) {
        if (kind >= REBOOT)
            reset_hardware(truth, kind == POWER_CUT);
        if (kind == KILL)
            recount_last_minute(truth);
    }
    if (kind != COLLECTOR) {
        server_start();
        model.started = model.time + 1;
    }
    check(false);
    pass(1);
    rig_start_collector();
    check(true);
}

static void run(unsigned seed, bool forgetful) {
    node_setup(NULL);
    memset(&model, 0, sizeof model);
    model.seed = model.first_seed = seed;
    model.quiet = forgetful;
    for (unsigned i = 0; i < ADAPTERS; i++) {
        model.adapters[i].adapter = adapter_new(i);
        model.adapters[i].present = true;
        model.adapters[i].down_since = model.adapters[i].slow_since = -1;
        model.adapters[i].stuck_at = INT32_MIN;
        adapter_write(&model.adapters[i].adapter);
    }
    server.forgetful = forgetful;
    node_start(FLAGS);
    check(true);
    for (unsigned step = 0; step < STEPS; step++) {
        unsigned choice = roll(100);
        if (choice < 25)
            change(&model.adapters[roll(ADAPTERS)]);
        if (choice >= 96)
            interrupt();
        if (choice == 95)
            server.wall_offset += (roll(2) ? 3600 : -3600) * (int64_t)PLUGIN_SECOND;
        model.time++;
        rig_tick(1);
        check(true);
    }
    rig_teardown(NULL);
}

TEST(nothing_is_cleared_or_raised_without_evidence) {
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        run(seed, false);
        assert_in_range(model.raises, 30, STEPS);
    }
}

/* As when each collector kept its verdicts in its own memory. */
TEST(the_model_catches_a_daemon_that_keeps_only_its_totals) {
    run(1, true);
    assert_in_range(model.wrong, 10, UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_cleared_or_raised_without_evidence),
        cmocka_unit_test(the_model_catches_a_daemon_that_keeps_only_its_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
