/* Which catalogues are refused, and that a description carries one whole. */
#include <stdlib.h>

#include "collector/description.h"
#include "core/self.h"
#include "core/validate.h"
#include "unit/toy.h"
#include "unit/unit.h"

static void assert_fault(char *fault, const char *expected) {
    if (!fault || !strstr(fault, expected))
        fail_msg("expected '%s', got '%s'", expected, fault ? fault : "no fault");
    free(fault);
}

TEST(good_catalogues_pass) {
    assert_null(validate_plugin(&toy_plugin));
    assert_null(validate_plugin(&self_plugin));
}

TEST(a_column_that_would_spoil_a_scrape_or_a_walk_is_named) {
    static const struct plugin_column FIRST = {
        "first", .value = {"x_total", .labels = "a=\"1\"", .snmp_column = 20, .snmp_name = "X"}};
    static const struct plugin_rule RULES[] = {
        {.columns = "first"},
        {PLUGIN_STUCK, .columns = "first third"},
        {PLUGIN_FALLS, .columns = "first", .limit = "3", .window = "1m"},
        {PLUGIN_GAINS, .columns = "first", .limit = "3", .window = "60"},
    };
#define RULED(n)                                                                                   \
    { "b", PLUGIN_CONDITION, .severity = PLUGIN_NOTICE, .rules = &RULES[n], .rule_count = 1 }
    static const struct {
        struct plugin_column column;
        const char *fault;
    } CASES[] = {
        {{.name = "first"}, "column first: its name is taken"},
        {{"b", .value.metric = "has space"}, "column b: a metric's name"},
        {{"b", .value = {"y", .help = "two\nlines"}}, "printable line"},
        {{"b", .value = {"y", .labels = "a=1"}}, "labels"},
        {{"b", .value = {"y", .labels = "a=\"1\","}}, "labels"},
        {{"b", .value = {"y", .labels = "a=\"1"}}, "labels"},
        {{"b", .value = {"y", .labels = "key=\"1\""}}, "labels"},
        {{"b", .value = {"x_total", .labels = "a=\"1\""}}, "metric and labels are taken"},
        {{"b", PLUGIN_GAUGE, .value.metric = "x_total"}, "both a counter and a gauge"},
        {{"b", PLUGIN_GAUGE, .rate.metric = "y"}, "only a counter"},
        {{"b", .value = {.snmp_column = 20, .snmp_name = "Y"}}, "SNMP column or name is taken"},
        {{"b", .value = {.snmp_column = 3, .snmp_name = "Y"}}, "start at 20"},
        {{"b", .value = {.snmp_column = 21}}, "needs a name"},
        {{"b", .type = PLUGIN_CONDITION}, "severity"},
        {{"b", PLUGIN_GAUGE, .hold = "3s"}, "do not suit its type"},
        {{"b", PLUGIN_CONDITION, .severity = PLUGIN_NOTICE, .hold = "no.flag"}, "its hold"},
        {RULED(0), "a rule's kind"},
        {RULED(1), "a column that is not there"},
        {RULED(2), "do not suit its kind"},
        {RULED(3), "a duration for its window"},
        {{"key", PLUGIN_TEXT, .value.metric = "y"}, "repeats a key"},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(CASES); i++) {
        struct plugin_table table = {"t", .keys = {{.label = "key"}}, .column_count = 2,
                                     .columns = (struct plugin_column[]){FIRST, CASES[i].column}};
        assert_fault(
            validate_plugin(&(struct plugin){.name = "p", .tables = &table, .table_count = 1}),
            CASES[i].fault);
    }
}

TEST(two_plugins_cannot_share_a_family) {
    struct plugin twin = toy_plugin;
    twin.name = "twin";
    struct catalogue *catalogues[] = {catalogue_new(&twin), catalogue_new(&toy_plugin),
                                      catalogue_new(&self_plugin)};
    assert_fault(validate_together(catalogues[0], catalogues[1]), "toy_bytes_total belongs to toy");
    assert_null(validate_together(catalogues[0], catalogues[2]));
    for (size_t i = 0; i < 3; i++)
        catalogue_free(catalogues[i]);
}

TEST(a_description_reads_back_whole_or_not_at_all) {
    struct buffer bytes = {0};
    struct buffer again = {0};
    description_write(&bytes, &self_plugin);
    struct plugin *copy = description_read(bytes.data, bytes.length);
    assert_non_null(copy);
    assert_string_equal(copy->tables[SELF_COLLECTOR].columns[SELF_COLLECTOR_DOWN].value.labels,
                        "condition=\"collector_down\"");
    description_write(&again, copy);
    assert_int_equal(again.length, bytes.length);
    assert_memory_equal(again.data, bytes.data, bytes.length);
    for (size_t length = 0; length < bytes.length; length += 7)
        assert_null(description_read(bytes.data, length));
    description_free(copy);
    buffer_free(&bytes);
    buffer_free(&again);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_catalogues_pass),
        cmocka_unit_test(a_column_that_would_spoil_a_scrape_or_a_walk_is_named),
        cmocka_unit_test(two_plugins_cannot_share_a_family),
        cmocka_unit_test(a_description_reads_back_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
