/* The symptoms that only the collector can see. */
#include "plugins/hca/symptoms.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/counter.h"
#include "common/text.h"

struct plugin_value symptom_value(const struct symptom *symptom) {
    if (!symptom->known)
        return (struct plugin_value){0};
    return *symptom->evidence ? plugin_graded(symptom->evidence, symptom->grade)
                              : plugin_verdict(false);
}

__attribute__((format(printf, 2, 3))) static void say(struct symptom *symptom, const char *format,
                                                      ...) {
    size_t used = strlen(symptom->evidence);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(symptom->evidence + used, sizeof symptom->evidence - used, format, arguments);
    va_end(arguments);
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

struct symptom symptom_not_active(const struct link *link) {
    struct symptom symptom = {.known = !isnan(link->state)};
    if (link->state == LINK_INIT || link->state == LINK_ARMED)
        say(&symptom, "its link is up, but its state is %s",
            text_state(LINK_STATES, link->state).text);
    return symptom;
}

static void name_members(struct symptom *symptom, const struct members *members, unsigned set,
                         const char *state) {
    size_t named = 0;
    for (size_t i = 0; i < members->count; i++) {
        if (set >> i & 1) {
            say(symptom, "%s%s", *symptom->evidence ? ", " : "", members->names[i]);
            named++;
        }
    }
    if (named)
        say(symptom, " %s %s", named > 1 ? "are" : "is", state);
}

struct symptom symptom_bond(const struct bond *bond) {
    bool degraded = bond->down || bond->outside;
    struct symptom symptom = {.known = degraded || (bond->known && !bond->unread)};
    name_members(&symptom, &bond->members, bond->down, "down");
    name_members(&symptom, &bond->members, bond->outside, "outside the active aggregator");
    if (degraded)
        say(&symptom, ", of %zu members", bond->members.count);
    return symptom;
}

struct symptom symptom_roce_address(struct roce_address address, const char *netdev) {
    struct symptom symptom = {.known = address.known};
    if (address.known && !address.usable)
        say(&symptom, "it has no RoCE v2 GID from an IP address of %s",
            *netdev ? netdev : "its interface");
    return symptom;
}

struct symptom symptom_firmware_fault(const struct health *health) {
    const char *failed = devlink_failed_reporter(health);
    /* One that has answered before and does not now may be the one that is in error. */
    bool any = false, all = true;
    for (size_t i = 0; i < REPORTER_COUNT; i++) {
        any |= health->reporters[i].known;
        all &= health->reporters[i].known || !health->reporters[i].failed;
    }
    struct symptom symptom = {.known = failed || (any && all)};
    if (failed)
        say(&symptom, "its health reporter %s is in the error state", failed);
    return symptom;
}

struct symptom symptom_firmware_mismatch(const struct groups *groups, uint32_t set,
                                         const char *firmware) {
    struct symptom symptom = {.known = *firmware};
    for (size_t i = 0; i < groups->count && !*symptom.evidence; i++) {
        const char *due = groups->items[i].firmware;
        if (set >> i & 1 && *due && strcmp(firmware, due) != 0)
            say(&symptom, "it runs firmware %.64s; it should run %s", firmware, due);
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

static void describe_pcie_link(struct symptom *symptom, const struct pcie_link *link) {
    struct pcie_rate current = link->current, best = link->best;
    if (current.lanes < best.lanes)
        say(symptom, "%g of %g lanes", current.lanes, best.lanes);
    if (current.speed < best.speed)
        say(symptom, "%s%g of %g GT/s", *symptom->evidence ? ", " : "", current.speed, best.speed);
    if (*symptom->evidence && *link->ends[1].address)
        say(symptom, " between %s and %s", link->ends[1].address, link->ends[0].address);
    double times_slower = fmax(best.lanes / current.lanes, 1) * fmax(best.speed / current.speed, 1);
    symptom->grade = (uint8_t)fmin(times_slower, UINT8_MAX);
}

struct symptom symptom_pcie(const struct pcie_path *pcie, const struct symptom *before,
                            struct hold *hold, uint64_t now, uint64_t length) {
    struct symptom symptom = {0};
    bool any = false, unread = false;
    for (size_t i = 0; i < pcie->count && !*symptom.evidence; i++) {
        struct pcie_rate current = pcie->links[i].current, best = pcie->links[i].best;
        describe_pcie_link(&symptom, &pcie->links[i]);
        any |= !isnan(best.lanes) || !isnan(best.speed);
        /* Half a reading cannot show that the other half is mended. */
        unread |= (isnan(current.lanes) && !isnan(best.lanes)) ||
                  (isnan(current.speed) && !isnan(best.speed));
    }
    bool degraded = *symptom.evidence;
    symptom.known = degraded || (any && !unread);
    if (!symptom.known)
        return symptom;
    bool goes_on = !hold->samples || *before->evidence || !before->known;
    hold_observe(hold, degraded, now);
    if (!goes_on && !hold_lasted(hold, true, now, length, 0))
        *symptom.evidence = '\0';
    return symptom;
}
