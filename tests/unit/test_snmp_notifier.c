/* Which notifications are sent, in what order and how fast, on a simulated clock. */
#include "unit/unit.h"

#include <stdio.h>

#include "core/self.h"
#include "core/store.h"
#include "snmp/notifier.h"
#include "unit/toy.h"

#define START (1000 * PLUGIN_SECOND)

static struct retention retention = {.window = 60 * PLUGIN_SECOND};
static struct catalogue *catalogue;
static struct store *store;
static struct notifier *notifier;
static const char *muted; /* these subjects are */

static int set_up(void **state) {
    (void)state;
    catalogue = catalogue_new(&self_plugin);
    store = store_new(catalogue, &retention, &toy_judging);
    notifier = notifier_new(PLUGIN_WARNING, 6);
    muted = "";
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    notifier_free(notifier);
    store_free(store);
    catalogue_free(catalogue);
    return 0;
}

static void submit(const char *subject, enum plugin_severity severity) {
    struct plugin_value values[SELF_RAISED_COLUMNS] = {
        [SELF_RAISED_SEVERITY] = plugin_number(severity),
        [SELF_RAISED_MUTED] = plugin_text(strstr(muted, subject) ? "muted" : NULL)};
    store_submit(store,
                 &(struct plugin_sample){
                     SELF_RAISED, {"test", "bad", subject}, values, START, START, PLUGIN_FOREVER});
}

/* Each character is a raised condition: a capital is critical, a digit a notice, else a warning. */
static void raise_only(const char *subjects) {
    for (const char *at = subjects; *at; at++)
        submit((char[]){*at, '\0'}, *at <= '9'   ? PLUGIN_NOTICE
                                    : *at <= 'Z' ? PLUGIN_CRITICAL
                                                 : PLUGIN_WARNING);
    store_sweep(store, SELF_RAISED, 0);
    store_publish(store);
    struct snapshot snapshot;
    store_snapshot(store, &snapshot);
    notifier_update(notifier, snapshot.tables[SELF_RAISED]);
    store_release(&snapshot);
}

/* "+a" or "-a", or "" for none. */
static const char *take(uint64_t now) {
    static char text[3];
    struct notification notification;
    if (!notifier_take(notifier, now, &notification))
        return "";
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(notification.row.entry->row, keys);
    text[0] = notification.raised ? '+' : '-';
    text[1] = *keys[2];
    return text;
}

static const char *deliver_all(uint64_t now) {
    static char all[256];
    size_t length = 0;
    for (const char *one; *(one = take(now)); notifier_settle(notifier, true))
        length += (size_t)sprintf(all + length, "%s", one);
    all[length] = '\0';
    return all;
}

TEST(each_change_is_told_once_and_notices_are_not) {
    raise_only("a1");
    assert_string_equal(deliver_all(START), "+a");
    raise_only("ab");
    assert_string_equal(deliver_all(START), "+b");
    raise_only("b");
    assert_string_equal(deliver_all(START), "-a");
    assert_int_equal(notifier_due(notifier), PLUGIN_FOREVER);
}

TEST(past_the_rate_they_wait_and_the_critical_go_first) {
    raise_only("abcdefgh");
    assert_string_equal(deliver_all(START), "+a+b+c+d+e+f");
    raise_only("abcdefghZ");
    assert_int_equal(notifier_due(notifier), START + 10 * PLUGIN_SECOND);
    assert_string_equal(deliver_all(START + 10 * PLUGIN_SECOND - 1), "");
    assert_string_equal(deliver_all(START + 10 * PLUGIN_SECOND), "+Z");
    assert_string_equal(deliver_all(START + 30 * PLUGIN_SECOND), "+g+h");
}

TEST(flapping_that_could_not_be_told_is_told_as_one_round_or_its_outcome) {
    for (int i = 0; i < 100; i++) {
        raise_only("ab");
        raise_only("");
    }
    raise_only("b");
    assert_string_equal(deliver_all(START), "+a+b-a");
}

TEST(one_that_is_acknowledged_is_told_only_if_it_outlasts_that_or_was_told_before) {
    raise_only("ab");
    assert_string_equal(deliver_all(START), "+a+b");
    muted = "abcd";
    raise_only("abcd");
    assert_string_equal(deliver_all(START), "");
    muted = "";
    raise_only("ac");
    assert_string_equal(deliver_all(START), "+a-b+c");
}

TEST(after_a_restart_what_goes_on_is_told_again_and_what_has_ended_is_cleared) {
    muted = "ab";
    raise_only("ab");
    assert_string_equal(deliver_all(START), "");
    muted = "";
    raise_only("a");
    assert_string_equal(deliver_all(START), "+a-b");
}

TEST(one_that_was_not_delivered_is_given_again) {
    raise_only("a");
    assert_string_equal(take(START), "+a");
    raise_only("");
    assert_string_equal(take(START), "");
    notifier_settle(notifier, false);
    assert_string_equal(deliver_all(START), "+a-a");
}

TEST(a_long_outage_forgets_only_what_came_and_went_unseen) {
    raise_only("a");
    assert_string_equal(deliver_all(START), "+a");
    for (int i = 0; i < 2 * NOTIFIER_MAX_MISSED; i++) {
        char subject[16];
        sprintf(subject, "x%d", i);
        submit(subject, PLUGIN_WARNING);
    }
    raise_only("a");
    raise_only("b");
    size_t counts[128] = {0};
    for (const char *one; *(one = take(notifier_due(notifier))); notifier_settle(notifier, true))
        counts[(size_t)one[1]]++;
    assert_int_equal(counts['a'], 1);
    assert_int_equal(counts['b'], 1);
    assert_int_equal(counts['x'], 2 * NOTIFIER_MAX_MISSED);
}

TEST(whatever_is_lost_the_manager_ends_up_with_the_truth) {
    uint64_t seed = 1;
    uint64_t now = START;
    unsigned truth = 0;
    unsigned believed = 0;
    for (int round = 0; round < 5000; round++, now += 7 * PLUGIN_SECOND) {
        const char *one = take(now);
        bool is_calm = round >= 4900;
        truth ^= is_calm ? 0 : 1U << unit_random(&seed) % 5;
        char subjects[6] = {0};
        for (unsigned i = 0, length = 0; i < 5; i++)
            if (truth >> i & 1)
                subjects[length++] = (char)('a' + i);
        raise_only(subjects);
        bool delivered = is_calm || unit_random(&seed) % 3;
        if (*one && delivered) {
            assert_int_equal(believed >> (one[1] - 'a') & 1, one[0] == '-');
            believed ^= 1U << (one[1] - 'a');
        }
        notifier_settle(notifier, delivered);
    }
    assert_int_equal(believed, truth);
    assert_int_equal(notifier_due(notifier), PLUGIN_FOREVER);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_change_is_told_once_and_notices_are_not),
        CASE(past_the_rate_they_wait_and_the_critical_go_first),
        CASE(flapping_that_could_not_be_told_is_told_as_one_round_or_its_outcome),
        CASE(one_that_is_acknowledged_is_told_only_if_it_outlasts_that_or_was_told_before),
        CASE(after_a_restart_what_goes_on_is_told_again_and_what_has_ended_is_cleared),
        CASE(one_that_was_not_delivered_is_given_again),
        CASE(a_long_outage_forgets_only_what_came_and_went_unseen),
        CASE(whatever_is_lost_the_manager_ends_up_with_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
