/* The MAD transport's windows, deadlines and retries, on a simulated clock. */
#include <errno.h>
#include <stdlib.h>

#include "common/memory.h"
#include "unit/mad_fake.h"
#include "unit/unit.h"

#define MILLISECOND (PLUGIN_SECOND / 1000)
#define TIMEOUT (200 * MILLISECOND)
#define QUESTIONS 2000
#define LOCAL_LID 1

struct question {
    struct mad_query query;
    unsigned calls;
    enum mad_status status;
    uint64_t guid;
};

static struct mad_fake *fake;
static struct mad_fake_node *local;
static struct mad_transport *transport;
static struct mad_port *via;
static struct question *questions;
static uint64_t start;

static int set_up(void **state) {
    (void)state;
    fake = mad_fake_new();
    local = mad_fake_add(fake, LOCAL_LID, 1);
    local->device = "mlx5_0";
    transport = mad_transport_new(&fake->wire, (struct mad_options){0});
    via = mad_port_open(transport, "mlx5_0", 1);
    questions = memory_new(QUESTIONS, sizeof *questions);
    start = fake->now;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    mad_transport_free(transport);
    free(questions);
    return 0;
}

static void note_answer(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    struct question *question = (struct question *)query;
    assert_int_equal(data != NULL, status == MAD_OK);
    question->calls++;
    question->status = status;
    question->guid = data ? mad_decode_node_info(data).node_guid : 0;
}

/* There is one question for each LID. */
static struct question *ask(struct mad_port *port, uint16_t lid, enum mad_attribute attribute) {
    questions[lid] = (struct question){
        {.via = port, .to.lid = lid, .attribute = attribute, .done = note_answer}, .calls = 0};
    mad_get(&questions[lid].query);
    return &questions[lid];
}

static enum mad_status outcome(uint16_t lid) {
    struct question *question = ask(via, lid, MAD_PORT_COUNTERS);
    assert_int_equal(mad_run(transport, UINT64_MAX), 0);
    assert_int_equal(question->calls, 1);
    return question->status;
}

TEST(a_window_of_queries_is_in_flight_at_once) {
    for (uint16_t lid = 2; lid < 642; lid++) {
        mad_fake_add(fake, lid, 1)->delay = MILLISECOND;
        ask(via, lid, MAD_PORT_COUNTERS);
    }
    assert_int_equal(mad_run(transport, UINT64_MAX), 0);
    assert_int_equal(fake->most_replies_due, 64);
    assert_int_equal(fake->now - start, 10 * MILLISECOND);
}

TEST(subnet_queries_have_a_small_window_of_their_own) {
    for (uint16_t lid = 2; lid < 100; lid++) {
        mad_fake_add(fake, lid, 1);
        ask(via, lid, MAD_NODE_INFO);
    }
    mad_run(transport, UINT64_MAX);
    assert_int_equal(fake->most_replies_due, 16);
}

TEST(subnet_queries_slow_down_once_one_is_lost) {
    for (unsigned lossy = 0; lossy < 3; lossy++) {
        start = fake->now;
        for (uint16_t lid = 2; lid < 1602; lid++) {
            struct mad_fake_node *node = mad_fake_add(fake, lid, 1);
            node->delay = MILLISECOND;
            node->busy = lossy == 1 && lid == 2;
            ask(via, lid, MAD_NODE_INFO);
        }
        mad_run(transport, UINT64_MAX);
        assert_int_equal((fake->now - start) / MILLISECOND, lossy == 1 ? 398 : 100);
    }
}

TEST(dead_ports_that_fill_the_window_delay_a_live_one_by_milliseconds) {
    for (uint16_t lid = 2; lid < 200; lid++)
        ask(via, lid, MAD_PORT_COUNTERS);
    struct question *live = ask(via, LOCAL_LID, MAD_PORT_COUNTERS);
    mad_run(transport, UINT64_MAX);
    assert_int_equal(live->status, MAD_OK);
    assert_in_range(live->query.answered - start, 0, 31 * MILLISECOND);
    assert_in_range(fake->now - start, 2 * TIMEOUT, 2 * TIMEOUT + 31 * MILLISECOND);
}

TEST(no_more_than_four_windows_are_ever_in_flight) {
    for (uint16_t lid = 2; lid < 1000; lid++)
        ask(via, lid, MAD_PORT_COUNTERS);
    assert_int_equal(mad_run(transport, start + TIMEOUT - 1), 998);
    assert_int_equal(fake->sent, 256);
}

TEST(a_silent_port_is_tried_twice_whether_or_not_the_kernel_reports_it) {
    for (int reports = 0; reports < 2; reports++) {
        fake->kernel_timeouts = reports;
        fake->sent = 0;
        start = fake->now;
        assert_int_equal(outcome(9), MAD_TIMED_OUT);
        assert_int_equal(fake->sent, 2);
        assert_int_equal(fake->now - start, 2 * TIMEOUT);
    }
}

TEST(a_lost_or_busy_reply_is_asked_for_again_and_a_refusal_is_not) {
    local->lose = 1;
    assert_int_equal(outcome(LOCAL_LID), MAD_OK);
    local->busy = 1;
    assert_int_equal(outcome(LOCAL_LID), MAD_OK);
    local->refused = MAD_FAKE_BIT(MAD_PORT_COUNTERS);
    assert_int_equal(outcome(LOCAL_LID), MAD_REFUSED);
    assert_int_equal(fake->sent, 5);
}

TEST(a_reply_that_comes_too_late_answers_no_later_query) {
    local->delay = 2 * TIMEOUT + MILLISECOND;
    assert_int_equal(outcome(LOCAL_LID), MAD_TIMED_OUT);
    local->mute = true;
    assert_int_equal(outcome(LOCAL_LID), MAD_TIMED_OUT);
}

TEST(a_reply_that_the_caller_was_slow_to_collect_is_no_timeout) {
    struct question *question = ask(via, LOCAL_LID, MAD_PORT_COUNTERS);
    assert_int_equal(mad_run(transport, 0), 1);
    assert_int_equal(fake->now, start);
    fake->now += 10 * PLUGIN_SECOND;
    assert_int_equal(mad_run(transport, 0), 0);
    assert_int_equal(question->status, MAD_OK);
    assert_int_equal(fake->sent, 1);
}

TEST(a_mute_local_device_does_not_delay_another) {
    struct mad_fake_node *other = mad_fake_add(fake, 2, 1);
    other->device = "mlx5_1";
    local->mute = true;
    struct question *stuck = ask(via, LOCAL_LID, MAD_PORT_COUNTERS);
    struct question *live = ask(mad_port_open(transport, "mlx5_1", 1), 2, MAD_PORT_COUNTERS);
    assert_int_equal(mad_run(transport, start + MILLISECOND), 1);
    assert_int_equal(fake->now, start + MILLISECOND);
    assert_int_equal(live->query.answered, start + other->delay);
    assert_int_equal(stuck->calls, 0);
}

TEST(a_removed_device_fails_its_queries_at_once) {
    struct question *question = ask(via, 9, MAD_PORT_COUNTERS);
    mad_run(transport, 0);
    local->removed = true;
    assert_int_equal(mad_run(transport, UINT64_MAX), 0);
    assert_int_equal(question->status, MAD_UNSENT);
    assert_int_equal(fake->now, start);
    assert_true(mad_port_broken(via));
    assert_null(mad_port_open(transport, "mlx5_0", 1));
    assert_int_equal(errno, ENODEV);
}

TEST(a_closed_port_calls_nothing_back_and_is_released_after_its_last_reply_is_due) {
    struct question *sent = ask(via, LOCAL_LID, MAD_PORT_COUNTERS);
    mad_run(transport, 0);
    struct question *queued = ask(via, 9, MAD_PORT_COUNTERS);
    mad_port_close(via);
    assert_int_equal(fake->open_ports, 1);
    via = mad_port_open(transport, "mlx5_0", 1);
    assert_int_equal(outcome(10), MAD_TIMED_OUT);
    assert_int_equal(sent->calls + queued->calls, 0);
    assert_int_equal(fake->open_ports, 1);
}

TEST(an_address_that_names_no_single_port_is_never_sent) {
    assert_int_equal(outcome(0), MAD_UNSENT);
    struct question *question = ask(via, 5, MAD_PORT_COUNTERS);
    question->query.to.lid = 0xc000;
    struct question *far = ask(via, 6, MAD_NODE_INFO);
    far->query.to = (struct mad_address){.hops = MAD_MAX_HOPS + 1};
    mad_run(transport, UINT64_MAX);
    assert_int_equal(question->status, MAD_UNSENT);
    assert_int_equal(far->status, MAD_UNSENT);
    assert_int_equal(fake->sent, 0);
}

TEST(under_any_delays_and_losses_each_query_gets_its_own_answer_once) {
    uint64_t seed = 5;
    static struct mad_fake_node *nodes[QUESTIONS];
    static bool answerable[QUESTIONS];
    for (uint16_t lid = 2; lid < QUESTIONS; lid++) {
        struct mad_fake_node *node = nodes[lid] = mad_fake_add(fake, lid, 1);
        node->delay = unit_random(&seed) % (TIMEOUT * 5 / 4);
        node->lose = (unsigned)(unit_random(&seed) % 3);
        answerable[lid] = node->delay <= TIMEOUT && node->lose < 2;
        ask(via, lid, MAD_NODE_INFO);
    }
    while (mad_run(transport, fake->now + unit_random(&seed) % TIMEOUT))
        fake->kernel_timeouts = unit_random(&seed) % 2;
    for (uint16_t lid = 2; lid < QUESTIONS; lid++) {
        assert_int_equal(questions[lid].calls, 1);
        assert_int_equal(questions[lid].guid, answerable[lid] ? nodes[lid]->info.node_guid : 0);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_window_of_queries_is_in_flight_at_once),
        CASE(subnet_queries_have_a_small_window_of_their_own),
        CASE(subnet_queries_slow_down_once_one_is_lost),
        CASE(dead_ports_that_fill_the_window_delay_a_live_one_by_milliseconds),
        CASE(no_more_than_four_windows_are_ever_in_flight),
        CASE(a_silent_port_is_tried_twice_whether_or_not_the_kernel_reports_it),
        CASE(a_lost_or_busy_reply_is_asked_for_again_and_a_refusal_is_not),
        CASE(a_reply_that_comes_too_late_answers_no_later_query),
        CASE(a_reply_that_the_caller_was_slow_to_collect_is_no_timeout),
        CASE(a_mute_local_device_does_not_delay_another),
        CASE(a_removed_device_fails_its_queries_at_once),
        CASE(a_closed_port_calls_nothing_back_and_is_released_after_its_last_reply_is_due),
        CASE(an_address_that_names_no_single_port_is_never_sent),
        CASE(under_any_delays_and_losses_each_query_gets_its_own_answer_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
