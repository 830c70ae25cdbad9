/* Serves a comparison's findings as counts, rows and conditions. */
#include "plugins/fabric/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/fabric/catalogue.h"

enum { FINDING_KEYS = 5 };

static const unsigned conditions[FINDING_KINDS] = {
    [FINDING_MISSING_SYSTEM] = CONDITION_SWITCH_MISSING,
    [FINDING_MISSING_BOARD] = CONDITION_SWITCH_MISSING,
    [FINDING_MISSING_CHIP] = CONDITION_SWITCH_MISSING,
    [FINDING_MISSING_CABLE] = CONDITION_LINK_MISSING,
    [FINDING_EXTRA_SYSTEM] = CONDITION_UNPLANNED,
    [FINDING_EXTRA_BOARD] = CONDITION_UNPLANNED,
    [FINDING_EXTRA_CHIP] = CONDITION_UNPLANNED,
    [FINDING_EXTRA_CABLE] = CONDITION_UNPLANNED,
    [FINDING_WRONG_CABLE] = CONDITION_MISCABLED,
    [FINDING_WRONG_WIDTH] = CONDITION_LINK_DEGRADED,
    [FINDING_WRONG_SPEED] = CONDITION_LINK_DEGRADED,
    [FINDING_UNREACHABLE] = CONDITION_UNREACHABLE,
};

static int compare_texts(const void *one, const void *other) {
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* The sorted names of the systems that are switches. */
struct switches {
    const char **names;
    size_t count;
};

static struct switches list_switches(const struct topology *plan) {
    size_t nodes = plan ? plan->node_count : 0;
    struct switches switches = {memory_new(nodes + 1, sizeof *switches.names), 0};
    for (size_t i = 0; i < nodes; i++)
        if (plan->nodes[i]->type == TOPOLOGY_SWITCH)
            switches.names[switches.count++] = plan->nodes[i]->system;
    qsort(switches.names, switches.count, sizeof *switches.names, compare_texts);
    return switches;
}

/* A host that is down is a daily event, and must not page as a dead spine does. */
static unsigned condition_of(const struct finding *finding, struct switches switches) {
    unsigned condition = conditions[finding->kind];
    if (condition == CONDITION_SWITCH_MISSING &&
        !bsearch(&finding->system, switches.names, switches.count, sizeof *switches.names,
                 compare_texts))
        return CONDITION_LINK_MISSING;
    return condition;
}

static void send(const struct report *report, const struct finding *finding,
                 const struct plugin_value *values) {
    char port[12] = "";
    if (finding->port)
        snprintf(port, sizeof port, "%u", finding->port);
    struct plugin_sample sample = {
        .table = TABLE_FINDINGS,
        .keys = {finding_kind_name(finding->kind), finding->system, finding->board, finding->chip,
                 port},
        .values = values,
        .interval = report->interval,
    };
    if (values)
        report->host->submit(&sample);
    else
        report->host->keep(TABLE_FINDINGS, sample.keys, FINDING_KEYS);
}

/* One that is not `listed` is kept if it was, but not brought up to date. */
static void submit_finding(const struct report *report, const struct finding *finding,
                           unsigned condition, bool listed) {
    struct plugin_value values[FINDING_COLUMNS] = {
        [FINDING_PRESENT] = plugin_number(1),
        [FINDING_MESSAGE] = plugin_text(finding->message),
        [FINDING_CONNECTOR] = plugin_text(finding->connector),
        [FINDING_PEER_SYSTEM] = plugin_text(finding->peer_system),
        [FINDING_PEER_BOARD] = plugin_text(finding->peer_board),
    };
    for (unsigned column = CONDITION_SWITCH_MISSING; column < FINDING_COLUMNS; column++)
        values[column] = column == condition && !report->host->once
                             ? plugin_evidence(finding->message)
                             : plugin_not_applicable();
    send(report, finding, listed ? values : NULL);
    if (listed)
        open_findings_add(report->open_findings, finding);
}

/* Without a plan, only `unreachable` can be counted. */
static void submit_counts(const struct report *report, const size_t *counts) {
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        struct plugin_value count = plugin_number((double)counts[kind]);
        if (report->plan || kind == FINDING_UNREACHABLE)
            report->host->submit(&(struct plugin_sample){.table = TABLE_KINDS,
                                                         .keys = {finding_kind_name(kind)},
                                                         .values = &count,
                                                         .interval = report->interval});
    }
}

void report_submit(const struct report *report, const struct findings *findings) {
    /* Each kind has its own share of the table, so that a flood of one hides no other. */
    struct switches switches = list_switches(report->plan);
    size_t counts[FINDING_KINDS] = {0};
    struct open_findings earlier = *report->open_findings;
    *report->open_findings = (struct open_findings){0};
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        unsigned condition = condition_of(finding, switches);
        submit_finding(report, finding, condition,
                       ++counts[finding->kind] <= FABRIC_FINDINGS_OF_A_KIND ||
                           condition == CONDITION_SWITCH_MISSING);
    }
    size_t seen = report->open_findings->count;
    open_findings_carry(report->open_findings, &earlier, report->partial ? NULL : findings,
                        report->cables);
    open_findings_free(&earlier);
    for (size_t i = seen; i < report->open_findings->count && !report->partial; i++)
        send(report, report->open_findings->items[i], (struct plugin_value[FINDING_COLUMNS]){0});
    if (!report->partial)
        report->host->sweep(TABLE_FINDINGS);
    submit_counts(report, counts);
    free(switches.names);
}
