/* The ways in which an operator may name a cable. */
#include "hcactl/cable_names.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "topology/panel.h"

#define CAGE "cage "

bool cable_names_port(const char *name, const char *system, const char *board, const char *chip,
                      const char *port) {
    char *full = memory_format("%s%s%s%s%s/%s", system, *board ? "/" : "", board, *chip ? "/" : "",
                               chip, port);
    char *brief = memory_format("%s/%s", system, port);
    bool same = strcmp(name, full) == 0 || strcmp(name, brief) == 0;
    free(full);
    free(brief);
    return same;
}

/* NULL if `text` starts otherwise. */
static const char *after(const char *text, const char *start) {
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* A port's number or its rack may follow in brackets. */
static bool is_panel(const char *panel, const char *wanted) {
    const char *rest = after(panel, wanted);
    return rest && (!*rest || after(rest, " ("));
}

/* As a switch's software labels it. A port that is not split is the first half of itself. */
static bool labels_cage(const char *wanted, const char *cage) {
    struct panel_label label;
    if (!panel_parse_label(after(wanted, "Port") ? after(wanted, "Port") : wanted, &label))
        return false;
    char whole[32], half[48];
    snprintf(whole, sizeof whole, "%u/%u", label.cage, label.port);
    snprintf(half, sizeof half, "%s/%u", whole, label.split ? label.split : 1);
    return is_panel(cage, half) || (label.split < 2 && is_panel(cage, whole));
}

/* "leaf1/17/1" names "leaf1 cage 17/1 (port 33)", and "core/L1/P7" names "core L1/P7". */
static bool names_panel(const char *name, const char *system, const char *words) {
    const char *wanted = after(after(name, system), "/"), *panel = after(after(words, system), " ");
    if (!wanted || !panel)
        return false;
    const char *cage = after(panel, CAGE);
    return cage ? is_panel(cage, wanted) || labels_cage(wanted, cage) : is_panel(panel, wanted);
}

static bool names_end(const char *name, const json_t *keys, const char *words) {
    const char *system = member_text(keys, "system");
    return cable_names_port(name, system, member_text(keys, "board"), member_text(keys, "chip"),
                            member_text(keys, "port")) ||
           names_panel(name, system, words);
}

bool cable_names_row(const char *name, const json_t *row) {
    const json_t *values = json_object_get(row, "values");
    json_t *far = member_peer_keys(values);
    bool named = member_is(values, "cable", name) || member_is(values, "label", name) ||
                 member_is(values, "peer_label", name) ||
                 names_end(name, json_object_get(row, "keys"), member_text(values, "end")) ||
                 names_end(name, far, member_text(values, "peer_end"));
    json_decref(far);
    return *name && named;
}
