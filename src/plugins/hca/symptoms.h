/* The symptoms that only the collector can see. The rest are rules in port_columns.c, and the
 * daemon decides what is raised. Nothing here reads or waits. */
#ifndef HCA_SYMPTOMS_H
#define HCA_SYMPTOMS_H

#include "common/hold.h"
#include "plugins/hca/board.h"
#include "plugins/hca/ethernet.h"
#include "plugins/hca/gids.h"
#include "plugins/hca/link.h"

/* All zero is unknown. */
struct symptom {
    bool known;
    uint8_t grade;      /* for one that comes in degrees */
    char evidence[160]; /* empty if it is not there */
};

/* For a condition's column. It points into `symptom`. */
struct plugin_value symptom_value(const struct symptom *symptom);

/* `counters` is by enum mad_counter. */
struct symptom symptom_down(const struct link *link, const struct plugin_value *counters);

struct symptom symptom_not_active(const struct link *link);
struct symptom symptom_bond(const struct bond *bond);
struct symptom symptom_roce_address(struct roce_address address, const char *netdev);
struct symptom symptom_firmware_fault(const struct health *health);
/* Of a port in the groups of `set`, of which one at least names a version. */
struct symptom symptom_firmware_mismatch(const struct groups *groups, uint32_t set,
                                         const char *firmware);

/* All zero has seen none. */
struct pause_readings {
    struct plugin_value last[PAUSE_COUNT];
    uint64_t read_at;
};

/* `limit` is a share of the time since the readings before. */
struct symptom symptom_pause_storm(struct pause_readings *readings,
                                   const struct plugin_value *pauses, uint64_t now, double limit);

/* The daemon sees each slow sample again with every full one, and so cannot tell how long this
 * lasts. `before` is the result for the last slow sample. */
struct symptom symptom_pcie(const struct pcie_path *pcie, const struct symptom *before,
                            struct hold *hold, uint64_t now, uint64_t length);

#endif
