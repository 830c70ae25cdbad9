/* When a finding raises its condition, and which. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/fabric/report.h"
#include "unit/fabric_plugin.h"
#include "unit/unit.h"

#define FLOOD 1500

#define START(...) server_open(&FABRIC_PLUGIN, (char *[]){__VA_ARGS__}, PLUGIN_SECOND)

static bool partial;
static struct open_findings open_findings;

static int tear_down(void **state) {
    (void)state;
    partial = false;
    open_findings_free(&open_findings);
    server_close();
    return 0;
}

static struct finding finding(enum finding_kind kind, const char *system, unsigned port) {
    return (struct finding){.kind = kind,
                            .system = system,
                            .board = "",
                            .chip = "",
                            .port = port,
                            .message = "a finding"};
}

/* The plan has the switch "core" and the host "gpu1". */
static void submit(struct finding *items, size_t count) {
    struct topology_node core = {.system = "core", .type = TOPOLOGY_SWITCH};
    struct topology_node gpu = {.system = "gpu1", .type = TOPOLOGY_ADAPTER};
    struct topology plan = {.nodes = (struct topology_node *[]){&gpu, &core}, .node_count = 2};
    server.now += PLUGIN_SECOND;
    report_submit(&(struct report){&server.host, &plan, .partial = partial, &open_findings,
                                   &(struct cables){.fabric = &(struct topology){0}}},
                  &(struct findings){.items = items, .count = count});
    server_end_round();
}

TEST(only_an_unbroken_run_of_the_same_finding_raises_its_condition) {
    static const struct {
        unsigned port; /* 0 for a clean comparison */
        enum verdict_level verdict;
    } steps[] = {{1, VERDICT_UNKNOWN}, {1, VERDICT_UNKNOWN}, {0, VERDICT_OK}, {1, VERDICT_OK},
                 {2, VERDICT_OK},      {1, VERDICT_OK},      {1, VERDICT_OK}, {1, VERDICT_WARNING},
                 {1, VERDICT_WARNING}, {0, VERDICT_OK}};
    START("--collector.fabric.persistence=3", NULL);
    for (size_t i = 0; i < PLUGIN_COUNT(steps); i++) {
        struct finding cable = finding(FINDING_MISSING_CABLE, "core", steps[i].port);
        submit(&cable, steps[i].port != 0);
        assert_int_equal(server_rows(TABLE_FINDINGS), steps[i].port != 0);
        assert_int_equal(server_verdict(NULL), steps[i].verdict);
    }
}

TEST(a_missing_switch_outlasts_a_restart_and_a_plan_that_cannot_be_read) {
    struct finding gone = finding(FINDING_MISSING_SYSTEM, "core", 0);
    START("--collector.fabric.persistence=2", NULL);
    submit(&gone, 1);
    submit(&gone, 1);
    server_end(SERVER_KILLED);
    server_start();
    submit(&gone, 1);
    assert_int_equal(server_verdict(NULL), VERDICT_CRITICAL);
    partial = true;
    submit(NULL, 0);
    assert_string_equal(buffer_text(&server.events), "raised switch_missing/missing_system/core\n");
    partial = false;
    submit(NULL, 0);
    assert_int_equal(server_count_events("cleared"), 1);
}

TEST(every_kind_raises_one_condition_and_only_a_switch_is_a_missing_switch) {
    START("--collector.fabric.persistence=1", NULL);
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        struct finding both[] = {finding(kind, "core", 0), finding(kind, "gpu1", 0)};
        server.events.length = 0;
        submit(both, 2);
        assert_int_equal(server_count_events("raised"), 2);
        assert_int_equal(server_count_events("raised switch_missing"),
                         kind <= FINDING_MISSING_CHIP);
    }
}

TEST(a_flood_of_findings_is_counted_in_full_and_hides_no_missing_switch_or_other_kind) {
    struct finding *items = memory_new(FLOOD + 2, sizeof *items);
    for (unsigned i = 0; i < FLOOD; i++)
        items[i] = finding(FINDING_MISSING_SYSTEM, "gpu1", i);
    items[FLOOD] = finding(FINDING_MISSING_SYSTEM, "core", 0);
    items[FLOOD + 1] = finding(FINDING_WRONG_WIDTH, "core", 1);
    START("--collector.fabric.persistence=1", NULL);
    submit(items, FLOOD + 2);
    assert_int_equal(server_value(TABLE_KINDS, "missing_system", 0), FLOOD + 1);
    assert_int_equal(server_count_events("raised link_missing"), FABRIC_FINDINGS_OF_A_KIND);
    assert_int_equal(server_count_events("raised switch_missing"), 1);
    assert_int_equal(server_count_events("raised link_degraded"), 1);
    free(items);
}

#define CASE(name) cmocka_unit_test_teardown(name, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(only_an_unbroken_run_of_the_same_finding_raises_its_condition),
        CASE(a_missing_switch_outlasts_a_restart_and_a_plan_that_cannot_be_read),
        CASE(every_kind_raises_one_condition_and_only_a_switch_is_a_missing_switch),
        CASE(a_flood_of_findings_is_counted_in_full_and_hides_no_missing_switch_or_other_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
