/* When a finding raises its condition, and which. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/fabric/catalogue.h"
#include "plugins/fabric/report.h"
#include "unit/unit.h"

#define FLOOD 1500

static struct served {
    size_t rows, raised[FINDING_COLUMNS];
    double counted;
} served;

static void take_sample(const struct plugin_sample *sample) {
    if (sample->table == TABLE_KINDS) {
        served.counted += sample->values[0].number;
        return;
    }
    served.rows++;
    for (int column = CONDITION_SWITCH_MISSING; column < FINDING_COLUMNS; column++)
        served.raised[column] +=
            sample->values[column].kind == PLUGIN_VALUE_NUMBER && sample->values[column].number;
}

static void sweep_table(unsigned table) {
    (void)table;
}

static const struct plugin_host host = {.submit = take_sample, .sweep = sweep_table};
static struct report report = {.host = &host};

static int tear_down(void **state) {
    (void)state;
    report_free(&report);
    return 0;
}

static struct finding finding(enum finding_kind kind, const char *system, unsigned port) {
    return (struct finding){.kind = kind, .system = system, .board = "", .chip = "", .port = port};
}

/* The plan has the switch "core" and the host "gpu1". */
static void submit(struct finding *items, size_t count) {
    struct topology_node core = {.system = "core", .type = TOPOLOGY_SWITCH};
    struct topology_node gpu = {.system = "gpu1", .type = TOPOLOGY_ADAPTER};
    struct topology plan = {.nodes = (struct topology_node *[]){&gpu, &core}, .node_count = 2};
    served = (struct served){0};
    report_submit(&report, &(struct findings){.items = items, .count = count}, &plan, 0);
}

TEST(only_an_unbroken_run_of_the_same_finding_raises_its_condition) {
    static const struct {
        unsigned port; /* 0 for a clean comparison */
        size_t raised;
    } steps[] = {{1, 0}, {1, 0}, {0, 0}, {1, 0}, {2, 0}, {1, 0}, {1, 0}, {1, 1}, {1, 1}, {0, 0}};
    report.persistence = 3;
    for (size_t i = 0; i < PLUGIN_COUNT(steps); i++) {
        struct finding cable = finding(FINDING_MISSING_CABLE, "core", steps[i].port);
        submit(&cable, steps[i].port != 0);
        assert_int_equal(served.rows, steps[i].port != 0);
        assert_int_equal(served.raised[CONDITION_LINK_MISSING], steps[i].raised);
    }
}

TEST(every_kind_raises_one_condition_and_only_a_switch_is_a_missing_switch) {
    report.persistence = 1;
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        struct finding both[] = {finding(kind, "core", 0), finding(kind, "gpu1", 0)};
        submit(both, 2);
        size_t raised = 0;
        for (int column = 0; column < FINDING_COLUMNS; column++)
            raised += served.raised[column];
        assert_int_equal(raised, 2);
        assert_int_equal(served.raised[CONDITION_SWITCH_MISSING], kind <= FINDING_MISSING_CHIP);
    }
}

TEST(a_flood_of_findings_is_counted_in_full_and_hides_no_missing_switch_or_other_kind) {
    struct finding *items = memory_new(FLOOD + 2, sizeof *items);
    for (unsigned i = 0; i < FLOOD; i++)
        items[i] = finding(FINDING_MISSING_SYSTEM, "gpu1", i);
    items[FLOOD] = finding(FINDING_MISSING_SYSTEM, "core", 0);
    items[FLOOD + 1] = finding(FINDING_WRONG_WIDTH, "core", 1);
    report.persistence = 1;
    submit(items, FLOOD + 2);
    assert_int_equal(served.counted, FLOOD + 2);
    assert_int_equal(served.raised[CONDITION_LINK_MISSING], FABRIC_FINDINGS_OF_A_KIND);
    assert_int_equal(served.raised[CONDITION_SWITCH_MISSING], 1);
    assert_int_equal(served.raised[CONDITION_LINK_DEGRADED], 1);
    free(items);
}

#define CASE(name) cmocka_unit_test_teardown(name, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(only_an_unbroken_run_of_the_same_finding_raises_its_condition),
        CASE(every_kind_raises_one_condition_and_only_a_switch_is_a_missing_switch),
        CASE(a_flood_of_findings_is_counted_in_full_and_hides_no_missing_switch_or_other_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
