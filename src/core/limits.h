/* The numbers behind a table's rules and holds, from the command line. */
#ifndef CORE_LIMITS_H
#define CORE_LIMITS_H

#include <regex.h>

#include "common/flags.h"
#include "core/catalogue.h"

struct rule_limit {
    double limit;
    uint64_t window;
};

struct hold_limit {
    uint64_t length;
    uint32_t samples;
};

struct limits {
    struct rule_limit *rules;
    struct hold_limit *holds;   /* by condition */
    uint64_t forget_after;      /* of lost rows; PLUGIN_FOREVER for never */
    regex_t *include, *exclude; /* NULL if not given */
};

/* The type of the plugin's flag of this name, or else of the text itself: a number or a duration.
 * Anything else, NULL too, is PLUGIN_FLAG_TEXT. */
enum plugin_flag_type limits_type(const struct plugin *plugin, const char *text);

/* `flags` has the plugin's flags defined, unless its tables name none. */
struct limits limits_new(const struct plugin *plugin, const struct catalogue_table *table,
                         const struct flags *flags);
void limits_free(struct limits *limits);

/* Whether the flags leave out the rows with this first key. */
bool limits_exclude(const struct limits *limits, const char *key);

#endif
