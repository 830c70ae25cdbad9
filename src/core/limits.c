/* The numbers behind a table's rules and holds, from the command line. */
#include "core/limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static const struct plugin_flag *find_flag(const struct plugin *plugin, const char *name) {
    for (size_t i = 0; name && i < plugin->flag_count; i++)
        if (strcmp(plugin->flags[i].name, name) == 0)
            return &plugin->flags[i];
    return NULL;
}

enum plugin_flag_type limits_type(const struct plugin *plugin, const char *text) {
    const struct plugin_flag *flag = find_flag(plugin, text);
    if (flag)
        return flag->type;
    if (text && *text && !text[strspn(text, "0123456789.")])
        return PLUGIN_FLAG_NUMBER;
    return text && flags_parse_duration(text) > 0 ? PLUGIN_FLAG_DURATION : PLUGIN_FLAG_TEXT;
}

/* A duration is in seconds. NaN if there is no value. */
static double value_of(const struct plugin *plugin, const struct flags *flags, const char *text) {
    if (find_flag(plugin, text))
        return flags_number(flags, text);
    if (limits_type(plugin, text) == PLUGIN_FLAG_NUMBER)
        return strtod(text, NULL);
    return text ? flags_parse_duration(text) : NAN;
}

/* Cut at a century, so that sums of times cannot overflow. */
static uint64_t nanoseconds(double seconds) {
    return seconds > 0 ? (uint64_t)llround(fmin(seconds, 3.2e9) * (double)PLUGIN_SECOND) : 0;
}

static struct hold_limit read_hold(const struct plugin *plugin, const struct flags *flags,
                                   const char *text) {
    double value = value_of(plugin, flags, text);
    if (limits_type(plugin, text) == PLUGIN_FLAG_NUMBER)
        return (struct hold_limit){.samples = value > 0 ? (uint32_t)fmin(value, INT32_MAX) : 0};
    return (struct hold_limit){.length = nanoseconds(value)};
}

/* The expression was checked with the command line. An empty one is a flag left blank. */
static regex_t *read_expression(const struct flags *flags, const char *name) {
    const char *text = name ? flags_text(flags, name, 0) : NULL;
    if (!text || !*text)
        return NULL;
    regex_t *expression = memory_new(1, sizeof *expression);
    return memory_check(regcomp(expression, text, REG_EXTENDED | REG_NOSUB) ? NULL : expression);
}

struct limits limits_new(const struct plugin *plugin, const struct catalogue_table *table,
                         const struct flags *flags) {
    struct limits limits = {.rules = memory_new(table->rule_count, sizeof *limits.rules),
                            .holds = memory_new(table->condition_count, sizeof *limits.holds),
                            .forget_after = PLUGIN_FOREVER};
    for (size_t i = 0; i < table->rule_count; i++) {
        const struct plugin_rule *rule = table->rules[i].declared;
        limits.rules[i] = (struct rule_limit){value_of(plugin, flags, rule->limit),
                                              nanoseconds(value_of(plugin, flags, rule->window))};
    }
    for (size_t i = 0; i < table->condition_count; i++)
        limits.holds[i] =
            read_hold(plugin, flags, table->declared->columns[table->conditions[i]].hold);
    const struct plugin_loss *loss = table->declared->loss;
    if (!loss)
        return limits;
    double forget_after = value_of(plugin, flags, loss->forget_after);
    if (!isnan(forget_after))
        limits.forget_after = nanoseconds(forget_after);
    limits.include = read_expression(flags, loss->include);
    limits.exclude = read_expression(flags, loss->exclude);
    return limits;
}

static void free_expression(regex_t *expression) {
    if (expression)
        regfree(expression);
    free(expression);
}

void limits_free(struct limits *limits) {
    free(limits->rules);
    free(limits->holds);
    free_expression(limits->include);
    free_expression(limits->exclude);
}

bool limits_exclude(const struct limits *limits, const char *key) {
    return (limits->exclude && regexec(limits->exclude, key, 0, NULL, 0) == 0) ||
           (limits->include && regexec(limits->include, key, 0, NULL, 0) != 0);
}
