/* Decides which node of the fabric is which node of the plan. */
#ifndef TOPOLOGY_MATCH_H
#define TOPOLOGY_MATCH_H

#include "topology/model.h"

/* How the plan's numbers for a node's ports become the fabric's. */
enum numbering {
    NUMBERING_SAME,
    NUMBERING_CROSSED, /* an adapter's ports 1 and 2 are really 2 and 1 */
    NUMBERING_DOUBLED, /* a switch is ready to split its ports, so that port n is 2n - 1 */
    NUMBERING_HALVED,  /* the reverse */
};

struct match {
    const struct topology *plan;
    struct topology *actual;
    struct topology_node **actual_of; /* by the plan's index */
    struct topology_node **plan_of;   /* by the fabric's index */
    bool *anchored;                   /* by the plan's: matched by GUID or name, not by position */
    enum numbering *numbering;        /* likewise: for a cable list, the one that fits best */
};

/* By GUID, then by name, then by position. */
void match_nodes(struct match *match, const struct topology *plan, struct topology *actual);
void match_free(struct match *match);

/* The same port on the other side; NULL if its node is unmatched or lacks it. Both take NULL. */
struct topology_port *match_actual_port(const struct match *match,
                                        const struct topology_port *planned);
struct topology_port *match_planned_port(const struct match *match,
                                         const struct topology_port *actual);

/* Gives the fabric's nodes and ports the plan's names. */
void match_rename(struct match *match);

/* For match_position.c and match_ports.c. */
void match_choose_numbering(struct match *match);
void match_pair(struct match *match, struct topology_node *planned, struct topology_node *actual);
void match_part(struct match *match, const struct topology_node *planned);
bool match_is_plausible(const struct topology_node *planned, const struct topology_node *actual);
void match_by_position(struct match *match);

#endif
