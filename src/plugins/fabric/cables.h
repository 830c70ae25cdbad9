/* Every cable that discovery has seen, with its two ends as they were last known. A cable is
 * dropped only when one of its ports is seen with another cable, and it was moved or replaced
 * rather than displaced (see displaced.h). The daemon saves these facts with the cables' rows, and
 * gives them back to a collector that starts. */
#ifndef FABRIC_CABLES_H
#define FABRIC_CABLES_H

#include "plugins/fabric/catalogue.h"
#include "topology/cable.h"
#include "topology/index.h"
#include "topology/model.h"

struct cable_end {
    struct cable *cable;
    uint64_t guid; /* of its node */
    uint8_t number;
    bool is_switch;
    bool taken;           /* another cable has its port, so this one is displaced */
    bool counted;         /* `link_downed` and `damage` are known */
    bool alarmed;         /* its module was outside its limits when it was last judged */
    uint32_t names_hash;  /* of all that the texts were made from */
    uint64_t link_downed; /* as last read */
    uint64_t damage;      /* likewise: receive, recovery, integrity and overrun errors together */
    char *system;         /* one allocation, with the other texts behind it */
    const char *board, *chip, *words, *label;

    /* Of this cycle. */
    const struct topology_port *port; /* NULL if discovery did not find its node */
    uint64_t losses;                  /* by how much `link_downed` rose */
    uint64_t new_damage;
    bool asked;           /* for its counters */
    struct phy_port *phy; /* NULL unless this host reads its registers */
    struct plugin_value counters[END_COUNTER_COUNT];
};

/* What this discovery shows of a cable. */
enum cable_sight {
    CABLE_JOINED,
    CABLE_DOWN,
    CABLE_MUTE,   /* one end is up, and the other does not answer */
    CABLE_HIDDEN, /* neither end could be asked */
};

struct cable {
    struct cable_end ends[2]; /* the first names it */
    char name[CABLE_NAME_SIZE];
    char identity[sizeof "0002c90300000100/254/s 0002c90300000200/254/h"];
    bool internal;
    bool away; /* it was not active in the last sweep */
    /* losses of the link in the last sweep, if retraining explained its errors */
    uint64_t training;
    uint64_t kind;         /* of the devices that it joins; 0 until it has had a rate */
    struct rate rate;      /* the last that it had */
    unsigned top_gigabits; /* the most that it has had */

    /* Of this cycle. */
    enum cable_sight sight;
    const struct topology_port *witness; /* the port that shows it; NULL if it is hidden */
    bool explained;       /* it is down because a switch is lost, which is reported instead */
    double like_gigabits; /* the norm of comparable links, if it is the odd one out; or 0 */
    bool duplicate; /* displaced, and reported under another: see displaced_mark_duplicates() */
    bool by_design; /* others were built with its rate too */
};

/* All zero is empty. */
struct cables {
    struct cable **items;
    size_t count, capacity;

    /* Of this cycle. */
    const struct topology *fabric;
    size_t *first_port; /* in `by_port`, by a node's index */
    struct cable_end **by_port;
    struct index hidden; /* by name, the absent systems to which no link is known to be down */
};

void cables_recall(struct cables *cables, const struct plugin_host *host);

/* `fabric` has its names, and must outlive the use of what is "of this cycle". */
void cables_update(struct cables *cables, const struct topology *fabric);
void cables_free(struct cables *cables);

/* NULL if the port is NULL, or has had no cable. */
struct cable_end *cables_end(const struct cables *cables, const struct topology_port *port);

/* `values` are by enum mad_counter. FEC comes apart, since a reading of it may be withheld. */
void cables_take_counters(struct cable_end *end, const struct plugin_value *values,
                          struct plugin_value fec_uncorrectable);

static inline bool cables_is_displaced(const struct cable *cable) {
    return cable->ends[0].taken || cable->ends[1].taken;
}

/* The end whose keys the cable's row has. */
static inline const struct cable_end *cables_first_end(const struct cable *cable) {
    return &cable->ends[cable->ends[0].taken];
}

static inline const struct cable_end *cables_other_end(const struct cable_end *end) {
    return &end->cable->ends[end == end->cable->ends];
}

#endif
