/* A job's account on a simulated clock, over two stores that stand for the collectors. */
#include "ledger/ledger.h"
#include "unit/toy.h"
#include "unit/unit.h"

enum { TRAFFIC, FEC, QUEUE_PAIRS };
enum { SEARCH_SECONDS = 3, SLOW_SECONDS = 10 };

static const struct plugin_column BYTES = {"transmit_bytes", PLUGIN_COUNTER,
                                           .value.metric = "hca_port_transmit_bytes_total"};
static const struct plugin_column BLOCKS = {"uncorrectable", PLUGIN_COUNTER,
                                            .value.metric = "hca_port_fec_uncorrectable_total"};
static const struct plugin_column HELD = {"queue_pairs", PLUGIN_GAUGE, .value.metric = "hca_held"};
static const struct plugin_column TIMES[] = {{"started_at", PLUGIN_GAUGE, .options = PLUGIN_INPUT},
                                             {"seen_at", PLUGIN_GAUGE, .options = PLUGIN_INPUT}};

static const struct plugin_table PORT_TABLES[] = {
    [TRAFFIC] = {"traffic", .history = true, .keys = {{.label = "device"}}, .columns = &BYTES,
                 .column_count = 1},
    [FEC] = {"fec", .keys = {{.label = "device"}}, .columns = &BLOCKS, .column_count = 1},
    [QUEUE_PAIRS] = {"queue_pairs",
                     .keys = {{.label = "device"}, {.label = "job_id"}, {.label = "command"}},
                     .columns = &HELD, .column_count = 1},
};
static const struct plugin_table JOB_TABLE = {"batch_job", .keys = {{.label = "job_id"}},
                                              .columns = TIMES, .column_count = 2};
static const struct plugin PLUGINS[] = {
    {PLUGIN_ABI, "hca", .tables = PORT_TABLES, .table_count = PLUGIN_COUNT(PORT_TABLES)},
    {PLUGIN_ABI, "openmp", .tables = &JOB_TABLE, .table_count = 1},
};

static struct node {
    struct retention retention;
    struct catalogue *catalogues[2];
    struct store *stores[2];
    struct ledger *ledger;
    json_t *record;
    uint64_t second;

    /* A test changes these between ticks. */
    uint64_t bytes, blocks;
    uint64_t started; /* of job 7, in nanoseconds; 0 while it has no process */
    bool unreadable, hca_down, search_stuck;
} node;

static uint64_t now(void) {
    return node.second * PLUGIN_SECOND;
}

static void submit(unsigned table, struct plugin_value value, unsigned seconds) {
    struct plugin_sample sample = {table, {"mlx5_0", "", "[ib_core]"}, &value, now(),
                                   now(), seconds * PLUGIN_SECOND};
    assert_true(store_submit(node.stores[0], &sample));
}

static void read_ports(void) {
    struct plugin_format format = {0};
    submit(TRAFFIC, node.unreadable ? (struct plugin_value){0} : plugin_reading(node.bytes, format),
           1);
    if (node.second % SLOW_SECONDS == 0) {
        submit(FEC, plugin_reading(node.blocks, format), SLOW_SECONDS);
        submit(QUEUE_PAIRS, plugin_number(1), SLOW_SECONDS);
    }
    store_end_round(node.stores[0], now());
}

static void search(void) {
    struct plugin_value times[] = {plugin_number((double)node.started),
                                   plugin_number((double)now())};
    struct plugin_sample sample = {0, {"7"}, times, now(), now(), SEARCH_SECONDS * PLUGIN_SECOND};
    if (node.started)
        assert_true(store_submit(node.stores[1], &sample));
    store_sweep(node.stores[1], 0, now());
    store_end_round(node.stores[1], now());
}

/* In each second, the search comes before the ports' sample. */
static void run_until(uint64_t second) {
    while (node.second < second) {
        if (++node.second % SEARCH_SECONDS == 0 && !node.search_stuck)
            search();
        ledger_update(node.ledger, now() + 1);
        if (node.hca_down)
            store_fall_silent(node.stores[0]);
        else
            read_ports();
        ledger_update(node.ledger, now() + 1);
    }
}

static void start_at(uint64_t second) {
    run_until(second);
    node.started = now() + PLUGIN_SECOND / 2;
}

static void end_at(uint64_t second) {
    run_until(second);
    node.started = 0;
}

static const json_t *member(const char *name) {
    json_decref(node.record);
    node.record = ledger_read(node.ledger, "7", 0, now() + 1);
    assert_non_null(node.record);
    return json_object_get(node.record, name);
}

static const json_t *of_port(const char *name) {
    return json_object_get(json_object_get(member("ports"), "mlx5_0"), name);
}

static int setup(void **state) {
    (void)state;
    node = (struct node){.second = 29, .bytes = 1000};
    node.retention.window = node.retention.history = 60 * PLUGIN_SECOND;
    node.retention.budget = 1 << 20;
    for (size_t i = 0; i < 2; i++) {
        node.catalogues[i] = catalogue_new(&PLUGINS[i]);
        node.stores[i] = store_new(node.catalogues[i], &node.retention, &toy_judging);
    }
    node.ledger = ledger_new(&(struct stores){node.stores, 2}, now());
    return 0;
}

static int teardown(void **state) {
    (void)state;
    json_decref(node.record);
    ledger_free(node.ledger);
    for (size_t i = 0; i < 2; i++) {
        store_free(node.stores[i]);
        catalogue_free(node.catalogues[i]);
    }
    return 0;
}

TEST(a_job_that_was_watched_throughout_has_no_mark) {
    start_at(40);
    node.bytes += 5;
    end_at(100);
    run_until(200);
    assert_int_equal(json_integer_value(of_port("transmit_bytes")), 5);
    assert_non_null(member("queue_pairs_listed"));
    assert_true(!of_port("partial") && !of_port("blurred") && !member("slow_pending"));
    assert_true(!member("jobs_unwatched") && !member("ports_unwatched"));
}

TEST(the_burst_that_ends_a_job_is_awaited_though_it_is_seldom_read) {
    start_at(40);
    run_until(60);
    node.blocks += 9;
    end_at(61);
    run_until(65);
    assert_true(member("slow_pending") && !member("pending"));
    node.bytes += 5;
    run_until(200);
    assert_int_equal(json_integer_value(json_object_get(of_port("errors"), "fec_uncorrectable")),
                     9);
    assert_int_equal(json_integer_value(of_port("transmit_bytes")), 0);
    assert_true(of_port("blurred") && !member("slow_pending"));
}

TEST(a_step_that_follows_at_once_does_not_count_a_sample_again) {
    start_at(40);
    end_at(59);
    start_at(60);
    node.bytes += 5;
    run_until(200);
    assert_int_equal(json_integer_value(member("periods")), 2);
    assert_int_equal(json_integer_value(of_port("transmit_bytes")), 5);
}

TEST(what_passes_between_two_steps_is_left_out) {
    start_at(40);
    end_at(59);
    run_until(62);
    node.bytes += 500;
    start_at(64);
    node.bytes += 5;
    run_until(200);
    assert_int_equal(json_integer_value(of_port("transmit_bytes")), 5);
}

TEST(a_counter_that_can_no_longer_be_read_is_a_lower_bound) {
    start_at(40);
    run_until(50);
    node.unreadable = true;
    run_until(52);
    assert_null(of_port("partial"));
    end_at(100);
    run_until(200);
    assert_non_null(of_port("partial"));
}

TEST(a_counter_that_was_unreadable_at_the_start_may_hold_earlier_traffic) {
    run_until(35);
    node.unreadable = true;
    node.bytes += 500;
    start_at(100);
    run_until(102);
    node.unreadable = false;
    run_until(200);
    assert_non_null(of_port("blurred"));
}

TEST(a_long_time_without_a_search_may_hide_jobs) {
    start_at(40);
    run_until(50);
    node.search_stuck = true;
    end_at(55);
    run_until(75);
    node.search_stuck = false;
    run_until(200);
    assert_non_null(member("jobs_unwatched"));
}

TEST(a_time_without_the_hca_collector_is_owned_up_to) {
    run_until(39);
    node.hca_down = true;
    start_at(40);
    run_until(41);
    node.hca_down = false;
    run_until(200);
    assert_non_null(member("ports_unwatched"));
}

TEST(queue_pairs_that_were_listed_before_the_job_prove_nothing) {
    start_at(40);
    end_at(46);
    run_until(200);
    assert_null(member("queue_pairs_listed"));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_job_that_was_watched_throughout_has_no_mark),
        CASE(the_burst_that_ends_a_job_is_awaited_though_it_is_seldom_read),
        CASE(a_step_that_follows_at_once_does_not_count_a_sample_again),
        CASE(what_passes_between_two_steps_is_left_out),
        CASE(a_counter_that_can_no_longer_be_read_is_a_lower_bound),
        CASE(a_counter_that_was_unreadable_at_the_start_may_hold_earlier_traffic),
        CASE(a_long_time_without_a_search_may_hide_jobs),
        CASE(a_time_without_the_hca_collector_is_owned_up_to),
        CASE(queue_pairs_that_were_listed_before_the_job_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
