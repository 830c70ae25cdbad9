/* What the steps of a comparison share. */
#ifndef TOPOLOGY_COMPARISON_H
#define TOPOLOGY_COMPARISON_H

#include "topology/compare.h"
#include "topology/match.h"
#include "topology/planes.h"

/* What became of a node of the plan, or what a node of the fabric is to the plan. */
enum fate {
    FATE_PRESENT,
    FATE_IGNORED,   /* the plan does not speak of it */
    FATE_UNDECIDED, /* unmatched, and not yet one of those below */
    FATE_CAUSE,     /* missing or extra, and next to what is present */
    FATE_EXPLAINED, /* missing or extra, behind a cause */
    FATE_MUTE,      /* a link to it is up, but it does not answer */
    FATE_HIDDEN,    /* behind a mute node, so nothing is known of it */
};

struct comparison {
    struct match match;
    struct findings *findings;
    struct arena *scratch;
    enum fate *planned_fates, *actual_fates; /* by index */
    bool covers_hosts, covers_switches;      /* which kinds of cable the plan lists */
};

/* In this order. */
void comparison_judge_nodes(struct comparison *comparison);
void comparison_report_units(struct comparison *comparison);
void comparison_report_cables(struct comparison *comparison);

/* For a comparison of these two's copies. `plan` may be NULL. */
void comparison_report_planes(struct comparison *comparison, const struct folded *plan,
                              const struct folded *actual);

/* Whether the plan would list this cable of the fabric, if it were meant to be there. */
bool comparison_covers(const struct comparison *comparison, const struct topology_port *actual);

/* The fabric's port at the far end of a planned cable, if discovery looked through it. */
const struct topology_port *comparison_facing_port(const struct comparison *comparison,
                                                   const struct topology_port *planned);

/* Whether a switch's port is mute because the query about the port itself was lost. */
bool comparison_is_blind(const struct comparison *comparison, const struct topology_port *actual);

/* The finding is at `node`, or if `port` is not NULL at that port of it. It lasts until the next.
 */
struct finding *comparison_add(struct comparison *comparison, enum finding_kind kind,
                               const struct topology_node *node, const struct topology_port *port,
                               const char *message);

#endif
