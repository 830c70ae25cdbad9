/* Refuses rules, holds and options that could not be followed. */
#include "core/validate_rules.h"

#include "core/catalogue.h"
#include "core/limits.h"

static const struct {
    size_t fewest, most;   /* columns */
    enum plugin_type type; /* theirs */
    bool needs_limit, needs_window, needs_gate;
    enum plugin_type gate;
} KINDS[] = {
    [PLUGIN_GAINS] = {1, PLUGIN_MAX_RULE_COLUMNS, PLUGIN_COUNTER, true, true, false, PLUGIN_GAUGE},
    [PLUGIN_FALLS] = {1, 1, PLUGIN_GAUGE, true, true, false, PLUGIN_GAUGE},
    [PLUGIN_BELOW_BEST] = {1, 3, PLUGIN_GAUGE, false, false, false, PLUGIN_GAUGE},
    [PLUGIN_STUCK] = {1, PLUGIN_MAX_RULE_COLUMNS, PLUGIN_COUNTER, false, false, false,
                      PLUGIN_GAUGE},
    [PLUGIN_NOT_BACK] = {0, 0, PLUGIN_GAUGE, false, true, false, PLUGIN_GAUGE},
    [PLUGIN_SHARED_BY] = {2, 2, PLUGIN_GAUGE, false, false, true, PLUGIN_TEXT},
    [PLUGIN_EXPLAINED_BY] = {1, 1, PLUGIN_TEXT, false, false, false, PLUGIN_GAUGE},
};

static bool has_right_columns(const struct plugin *plugin, size_t own,
                              const struct catalogue_rule *rule) {
    enum plugin_rule_kind kind = rule->declared->kind;
    bool right = rule->column_count >= KINDS[kind].fewest && rule->column_count <= KINDS[kind].most;
    size_t counted = catalogue_counted_columns(rule);
    for (size_t i = 0; i < rule->column_count; i++)
        right &= plugin->tables[rule->table].columns[rule->columns[i]].type ==
                 (kind == PLUGIN_GAINS && i >= counted ? PLUGIN_GAUGE : KINDS[kind].type);
    right &= kind != PLUGIN_EXPLAINED_BY || rule->table == own;
    if (rule->gate == CATALOGUE_NONE)
        return right && !KINDS[kind].needs_gate;
    return right && plugin->tables[own].columns[rule->gate].type == KINDS[kind].gate;
}

static const char *rule_fault(const struct plugin *plugin, size_t own,
                              const struct plugin_rule *declared) {
    struct catalogue_rule rule;
    if (declared->kind < PLUGIN_GAINS || declared->kind > PLUGIN_EXPLAINED_BY)
        return "a rule's kind is not valid";
    if (!catalogue_resolve_rule(plugin, own, declared, &rule))
        return "a rule names a table or a column that is not there";
    if (!has_right_columns(plugin, own, &rule))
        return "a rule's columns or gate do not suit its kind";
    if ((KINDS[declared->kind].needs_limit &&
         limits_type(plugin, declared->limit) != PLUGIN_FLAG_NUMBER) ||
        (KINDS[declared->kind].needs_window &&
         limits_type(plugin, declared->window) != PLUGIN_FLAG_DURATION))
        return "a rule needs a number for its limit and a duration for its window, or such flags";
    if ((declared->kind == PLUGIN_NOT_BACK || declared->kind == PLUGIN_SHARED_BY) &&
        catalogue_find_option(&plugin->tables[rule.table], PLUGIN_RAISED_WHEN_LOST) ==
            CATALOGUE_NONE)
        return "a rule's table has no condition that is raised when a row is lost";
    return NULL;
}

const char *validate_judging(const struct plugin *plugin, size_t table,
                             const struct plugin_column *column) {
    const unsigned of_texts = PLUGIN_IDENTITY | PLUGIN_PLACE | PLUGIN_RECALLED | PLUGIN_PART_OF |
                              PLUGIN_COMMON_NAME | PLUGIN_SERIAL_NUMBER;
    const unsigned of_conditions = PLUGIN_RAISED_WHEN_LOST | PLUGIN_RAISED_AT_START |
                                   PLUGIN_REQUIRED | PLUGIN_ENDS_WITH_SERIAL;
    bool is_condition = column->type == PLUGIN_CONDITION;
    if ((column->type != PLUGIN_TEXT && (column->options & of_texts)) ||
        (column->options & (is_condition ? PLUGIN_JOURNALED : of_conditions)) ||
        (!is_condition && (column->rule_count || column->hold)))
        return "its options, rules or hold do not suit its type";
    enum plugin_flag_type hold = limits_type(plugin, column->hold);
    if (column->hold && hold != PLUGIN_FLAG_NUMBER && hold != PLUGIN_FLAG_DURATION)
        return "its hold is neither a number, a duration nor such a flag";
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < column->rule_count; i++)
        fault = rule_fault(plugin, table, &column->rules[i]);
    return fault;
}

const char *validate_loss(const struct plugin *plugin, const struct plugin_table *table) {
    const struct plugin_loss *loss = table->loss;
    if (loss &&
        ((loss->forget_after && limits_type(plugin, loss->forget_after) != PLUGIN_FLAG_DURATION) ||
         (loss->include && limits_type(plugin, loss->include) != PLUGIN_FLAG_REGEX) ||
         (loss->exclude && limits_type(plugin, loss->exclude) != PLUGIN_FLAG_REGEX)))
        return "its loss names a flag that is not there, or is of another type";
    return NULL;
}
