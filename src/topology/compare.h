/* Compares a fabric with its plan, and reports each cause once. */
#ifndef TOPOLOGY_COMPARE_H
#define TOPOLOGY_COMPARE_H

#include "topology/topology.h"

enum finding_kind {
    FINDING_MISSING_SYSTEM,
    FINDING_MISSING_BOARD,
    FINDING_MISSING_CHIP,
    FINDING_MISSING_CABLE,
    FINDING_EXTRA_SYSTEM,
    FINDING_EXTRA_BOARD,
    FINDING_EXTRA_CHIP,
    FINDING_EXTRA_CABLE,
    FINDING_WRONG_CABLE,
    FINDING_WRONG_WIDTH,
    FINDING_WRONG_SPEED,
    FINDING_UNREACHABLE,
    FINDING_KINDS
};

/* No two findings have the same kind, system, board, chip and port. Their text is their own, so
 * they outlive the plan and the fabric. */
struct finding {
    enum finding_kind kind;
    const char *message;                  /* "board spine2 of system mySwitch is missing" */
    const char *system, *board, *chip;    /* empty where one does not apply */
    unsigned port;                        /* the chip's own number, or 0 */
    const char *connector;                /* that port on the front panel, or empty */
    const char *cage;                     /* likewise, on an NDR or XDR switch: "17/1" */
    const char *label;                    /* on the planned cable, or empty */
    struct topology_place place;          /* of the system */
    const char *peer_system, *peer_board; /* a cable's other end, or empty */
};

/* Sorted by kind, then by place. */
struct findings {
    struct finding *items;
    size_t count, capacity;
    size_t recognised; /* how many of the fabric's nodes were found in the plan */
    /* The planned nodes that discovery did not find, whether or not a finding names them. They have
     * only their three names. */
    struct topology_node *absent;
    size_t absent_count;
    struct arena *arena;
};

/* Also gives the nodes and ports of `actual` the names that the plan has for them, and marks
 * the ports that it speaks of. The plan is not changed, and may be freed first. With a NULL plan,
 * only `unreachable` can be found. */
struct findings *topology_compare(const struct topology *plan, struct topology *actual);

/* Takes NULL too. */
void findings_free(struct findings *findings);

/* "missing_board". */
const char *finding_kind_name(enum finding_kind kind);

#endif
