/* An XDR switch has a chip for each of four planes, and its cables have a lane to each chip. For
 * comparing and counting, a fabric is copied with such a switch as one node and such a cable as one
 * link. A plan may list the cables or the lanes, and discovery may see one plane or all. */
#ifndef TOPOLOGY_PLANES_H
#define TOPOLOGY_PLANES_H

#include "topology/model.h"

/* What a node of the copy was made of: its chips by plane, or in [0] a node without planes. */
struct plane_chips {
    struct topology_node *chips[TOPOLOGY_PLANES + 1];
};

struct folded {
    struct topology *topology;      /* the copy, which shares the original's text */
    struct plane_chips *parts;      /* by the copy's index */
    bool seen[TOPOLOGY_PLANES + 1]; /* the planes that any switch has */
    unsigned seen_count;

    struct topology_node **copy_of; /* by the original's index; NULL for what is inside a chip */
    bool *has_lanes;                /* likewise: an adapter whose ports are lanes */
};

/* Takes NULL too. */
bool planes_present(const struct topology *topology);

/* A chip that a node-name-map has renamed takes its plane from the chip with the same GUID in
 * `other`, which may be NULL. */
void planes_fold(struct folded *folded, const struct topology *original,
                 const struct topology *other);

/* Gives the original the names and places that a comparison gave the copy. */
void planes_copy_names(const struct folded *folded, struct topology *original);

void planes_free(struct folded *folded);

#endif
