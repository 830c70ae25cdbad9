/* The best rate that each model of adapter has reached on this node. It outlasts the adapters, and
 * through a text in each port's row, the collector. Call these on the collector's thread. */
#ifndef HCA_MODELS_H
#define HCA_MODELS_H

#include "plugins/hca/settings.h"

struct model {
    uint32_t id;      /* see device.model */
    uint32_t allowed; /* the groups that its ports' names and link layer allow */
    double gigabits;
};

/* All zero knows none. */
struct models {
    struct model *items;
    size_t count, capacity;
};

enum { MODELS_TEXT_SIZE = 64 };

void models_note(struct models *models, struct model model);
/* 0 if it has reached none. */
double models_best(const struct models *models, uint32_t id, uint32_t allowed);
/* Whether some model has reached a rate in one of `groups`, and this one has not. */
bool models_outclass(const struct models *models, uint32_t id, uint32_t groups, double gigabits);

/* For PORT_MODEL. It points into `text`. */
struct plugin_value models_value(const struct models *models, uint32_t id, uint32_t allowed,
                                 const char *link_layer, char text[MODELS_TEXT_SIZE]);
/* Takes those back from the daemon. */
void models_recall(struct models *models, const struct settings *settings);
void models_free(struct models *models);

#endif
