/* What the name of a driver's counter says about it. Nothing depends on which driver it is. */
#ifndef HCA_NAMES_H
#define HCA_NAMES_H

#include <stdbool.h>

#include "plugins/hca/transport.h"

enum role {
    ROLE_EVENT,     /* a counter that is served under its own name */
    ROLE_GAUGE,     /* likewise, but it can fall */
    ROLE_TRANSPORT, /* one of the transport errors */
    ROLE_NONE,      /* a control file, or served as something else */
};

struct meaning {
    enum role role;
    enum transport_error error; /* for ROLE_TRANSPORT */
    bool wraps;                 /* at 32 bits */
    bool also_event;            /* a transport error that is served under its own name too */
};

struct meaning names_meaning(const char *name);

#endif
