/* The symptoms that only the collector can see. */
#include "plugins/hca/symptoms.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/counter.h"
#include "common/text.h"

struct plugin_value symptom_value(const struct symptom *symptom) {
    if (!symptom->known)
        return (struct plugin_value){0};
    return *symptom->evidence ? plugin_evidence(symptom->evidence) : plugin_verdict(false);
}

struct symptom symptom_down(const struct link *link, const struct plugin_value *counters) {
    struct symptom symptom = {.known = true};
    if (isnan(link->state)) {
        /* A dead adapter may stay in sysfs, where every read of it then fails. */
        for (size_t i = 0; i < MAD_ERROR_COUNT; i++)
            symptom.known &= !counters[i].kind;
        strcpy(symptom.evidence, "neither its state nor its counters can be read");
    } else if (link->state != LINK_ACTIVE) {
        bool says_more = !isnan(link->physical_state);
        snprintf(symptom.evidence, sizeof symptom.evidence, "its state is %s%s%s",
                 text_state(LINK_STATES, link->state).text,
                 says_more ? ", and its physical state " : "",
                 says_more ? text_state(LINK_PHYSICAL_STATES, link->physical_state).text : "");
    }
    return symptom;
}

struct symptom symptom_pause_storm(struct pause_readings *readings,
                                   const struct plugin_value *pauses, uint64_t now, double limit) {
    double microseconds = (double)(now - readings->read_at) / 1000, worst = limit;
    struct symptom symptom = {0};
    for (size_t i = 0; i < PAUSE_COUNT; i++) {
        if (!pauses[i].kind)
            continue;
        struct counter_step step = counter_compare(readings->last[i], pauses[i]);
        readings->last[i] = pauses[i];
        readings->read_at = now;
        if (step.event == COUNTER_FIRST || step.event == COUNTER_REBASED)
            continue;
        symptom.known = true;
        if (!((double)step.gained > worst * microseconds))
            continue;
        worst = (double)step.gained / microseconds;
        snprintf(symptom.evidence, sizeof symptom.evidence,
                 "%s for %.0f%% of the time; the limit is %.0f%%",
                 i < PAUSE_PRIORITIES ? "its peer paused it" : "it paused its peer",
                 100 * fmin(worst, 1), 100 * limit);
    }
    return symptom;
}

struct symptom symptom_pcie(const struct board *board, const struct symptom *before,
                            struct hold *hold, uint64_t now, uint64_t length) {
    struct pcie_link link = board->pcie, best = board->best_pcie;
    bool degraded = link.lanes < best.lanes || link.speed < best.speed;
    /* Half a reading cannot show that the other half is mended. */
    bool unread =
        (isnan(link.lanes) && !isnan(best.lanes)) || (isnan(link.speed) && !isnan(best.speed));
    struct symptom symptom = {.known = degraded ||
                                       (!unread && !(isnan(best.lanes) && isnan(best.speed)))};
    if (!symptom.known)
        return symptom;
    bool goes_on = !hold->samples || *before->evidence || !before->known;
    hold_observe(hold, degraded, now);
    if (!degraded || !(goes_on || hold_lasted(hold, true, now, length, 0)))
        return symptom;
    if (link.lanes < best.lanes)
        snprintf(symptom.evidence, sizeof symptom.evidence, "%g of %g lanes", link.lanes,
                 best.lanes);
    size_t used = strlen(symptom.evidence);
    if (link.speed < best.speed)
        snprintf(symptom.evidence + used, sizeof symptom.evidence - used, "%s%g of %g GT/s",
                 used ? ", " : "", link.speed, best.speed);
    return symptom;
}
