/* Lists the conditions that are raised. Any thread. */
#ifndef CORE_CONDITIONS_H
#define CORE_CONDITIONS_H

#include "core/store.h"
#include "core/view.h"

/* Valid during the visit only. */
struct raised {
    const struct plugin *plugin;
    const struct catalogue_table *table;
    const struct plugin_column *column;
    const struct view *view;
    const char *subject; /* the row in words: "device mlx5_0 port 1" */
};

typedef void conditions_visitor(const struct raised *raised, void *context);

/* A row that has gone stale keeps its last verdicts here: silence does not mend a link. */
void conditions_visit(const struct stores *stores, uint64_t now, conditions_visitor *visit,
                      void *context);

#endif
