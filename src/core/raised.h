/* Lists the conditions that are raised or suspected. Any thread. */
#ifndef CORE_RAISED_H
#define CORE_RAISED_H

#include "core/store.h"

/* Valid while the snapshot that it was found in is held. */
struct raised {
    const struct plugin *plugin;
    const struct row *row;
    const struct plugin_column *column;
    const struct condition *condition; /* NULL if it is only suspected */
    const char *subject;               /* the row in words: "mlx5_0 port 1" */
    const char *common_name;           /* NULL, or see PLUGIN_COMMON_NAME */
    bool unconfirmed;                  /* nothing is known of it at present */
};

typedef void raised_visitor(const struct raised *raised, void *context);

void raised_visit(const struct store *store, const struct snapshot *snapshot, uint64_t now,
                  raised_visitor *visit, void *context);

#endif
