/* What is known of a port's link at one moment. */
#ifndef HCA_LINK_H
#define HCA_LINK_H

#include "plugins/hca/parse.h"
#include "topology/description.h"

#define LINK_BYTES_PER_GIGABIT 125e6

/* For plugin_column.states. */
#define LINK_STATES ",down,init,armed,active,deferred"
#define LINK_PHYSICAL_STATES ",asleep,polling,disabled,training,up,recovering,testing"

enum { LINK_ACTIVE = 4, LINK_PHYSICALLY_UP = 5 };

struct link {
    double state, physical_state; /* the specification's numbers; NaN if unknown */
    struct rate rate;
    uint32_t lid; /* 0 if it has none */
};

struct peer {
    uint64_t guid; /* 0 if there is none */
    unsigned port;
    struct description name;
};

#endif
