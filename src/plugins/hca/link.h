/* What is known of a port's link at one moment. */
#ifndef HCA_LINK_H
#define HCA_LINK_H

#include "plugins/hca/parse.h"
#include "topology/cable.h"
#include "topology/description.h"

#define LINK_BYTES_PER_GIGABIT 125e6

/* For plugin_column.states. */
#define LINK_STATES ",down,init,armed,active,deferred"
#define LINK_PHYSICAL_STATES ",asleep,polling,disabled,training,up,recovering,testing"

enum { LINK_DOWN = 1, LINK_INIT, LINK_ARMED, LINK_ACTIVE };
enum { LINK_POLLING = 2, LINK_DISABLED, LINK_PHYSICALLY_UP = 5 };

struct link {
    double state, physical_state; /* the specification's numbers; NaN if unknown */
    struct rate rate;
    double drivers_gigabits; /* before its interface corrected that */
    bool nominal;            /* the rate is its driver's constant or ceiling, so it is not judged */
    uint32_t lid;            /* 0 if it has none */
};

struct peer {
    uint64_t guid; /* 0 if there is none */
    unsigned port;
    struct description name;
    char cable[CABLE_NAME_SIZE]; /* empty if it cannot be named */
};

#endif
