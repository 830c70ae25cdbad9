/* What is derived from a port's error counters: its errored seconds, and their clears. */
#include "plugins/hca/readings.h"
#include "unit/unit.h"

static struct plugin_value errors[PORT_ERROR_FILES];

static struct plugin_value take_errors(struct readings *readings, uint64_t now, uint64_t interval,
                                       enum port_column column) {
    struct plugin_value row[PORT_COLUMNS] = {0};
    for (size_t i = 0; i < PORT_ERROR_FILES; i++)
        errors[i].kind = PLUGIN_VALUE_READING;
    readings_take_errors(readings, errors, now, interval, row);
    return row[column];
}

TEST(errored_seconds_do_not_depend_on_the_interval_or_its_jitter) {
    static const unsigned rates[] = {1, 4, 100};
    uint64_t seed = 1;
    for (size_t i = 0; i < PLUGIN_COUNT(rates); i++) {
        struct readings readings = {0};
        uint64_t interval = PLUGIN_SECOND / rates[i], seconds = 0;
        for (unsigned tick = 0; tick <= 20 * rates[i]; tick++) {
            errors[MAD_ERROR_SYMBOL].count += tick <= 10 * rates[i];
            errors[MAD_ERROR_TRANSMIT_DISCARD].count++;
            uint64_t now = tick * interval + unit_random(&seed) % (interval / 4);
            seconds += take_errors(&readings, now, interval, PORT_ERRORED_SECONDS).count;
        }
        assert_int_equal(seconds, 10);
    }
}

TEST(a_clear_that_straddles_two_samples_counts_once) {
    static const struct {
        uint64_t symbol, receive, clears;
    } STEPS[] = {{9, 9, 0}, {9, 2, 1}, {2, 2, 0}, {1, 2, 1}, {0, 2, 1}};
    struct readings readings = {0};
    for (size_t i = 0; i < PLUGIN_COUNT(STEPS); i++) {
        errors[MAD_ERROR_SYMBOL].count = STEPS[i].symbol;
        errors[MAD_ERROR_RECEIVE].count = STEPS[i].receive;
        assert_int_equal(take_errors(&readings, i, 1, PORT_CLEARS).count, STEPS[i].clears);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errored_seconds_do_not_depend_on_the_interval_or_its_jitter),
        cmocka_unit_test(a_clear_that_straddles_two_samples_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
