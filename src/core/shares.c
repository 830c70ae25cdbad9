/* Lists the rows that a condition of the whole node is made of. */
#include "core/shares.h"

#include <stdlib.h>

#include "core/not_back.h"

enum { MOST_GROUPS = 32 };

static void add_share(struct buffer *paths, const struct row *row) {
    char path[CONDITION_PATH_SIZE];
    condition_path(path, row, row->table->declared->columns[row->table->raised_when_lost].name);
    buffer_format(paths, "\t%s", path);
}

char *shares_of_not_back(const struct table *table) {
    struct buffer shares = {0};
    for (size_t i = 0; i < table->row_count; i++) {
        if (!not_back_is_awaited(table->rows[i]))
            continue;
        buffer_add(&shares, "1");
        add_share(&shares, table->rows[i]);
        buffer_add(&shares, "\n");
    }
    return buffer_text(&shares);
}

static bool could_be_to_blame(const struct row *row, const struct catalogue_rule *rule,
                              unsigned group) {
    if (!row->subject)
        return false;
    const struct subject_value *values = row->subject->values;
    const struct subject_value *groups = &values[row->table->places[rule->columns[0]].kept];
    const struct subject_value *counts = &values[row->table->places[rule->columns[1]].kept];
    bool is_member = groups->known && groups->number >= 0 && groups->number <= UINT32_MAX &&
                     ((uint32_t)groups->number >> group & 1);
    const struct hold *hold = &subject_loss_condition(row)->hold;
    return is_member && (row->subject->presence != SUBJECT_PRESENT || !counts->known ||
                         counts->number == 0 || hold->value);
}

/* Adds a line for as many of `lacking` as the rows that were once well, or those that never were,
 * can explain. Returns how many are left. */
static long add_shares(struct buffer *shares, const struct table *members,
                       const struct catalogue_rule *rule, unsigned group, bool once_well,
                       long lacking) {
    struct buffer paths = {0};
    long count = 0;
    for (size_t i = 0; i < members->row_count; i++) {
        const struct row *row = members->rows[i];
        if (could_be_to_blame(row, rule, group) &&
            subject_loss_condition(row)->ever_clear == once_well) {
            add_share(&paths, row);
            count++;
        }
    }
    long share = once_well && count < lacking ? count : lacking;
    if (share > 0)
        buffer_format(shares, "%ld%s\n", share, buffer_text(&paths));
    buffer_free(&paths);
    return lacking - share;
}

/* Ports that once worked are blamed first, since a spare one that was never cabled does not explain
 * the loss of one that was. */
char *shares_of_groups(const struct table *table, const struct row *row,
                       const struct catalogue_rule *rule, double *gravity) {
    const struct table *members = &table->siblings[rule->table];
    const char *at = row->texts ? row->texts->columns[rule->gate] : NULL;
    struct buffer shares = {0};
    *gravity = 0;
    for (unsigned group = 0; at && *at && group < MOST_GROUPS; group++) {
        char *end = NULL;
        long lacking = strtol(at, &end, 10);
        at = end;
        if (lacking <= 0)
            continue;
        *gravity += (double)lacking;
        add_shares(&shares, members, rule, group, false,
                   add_shares(&shares, members, rule, group, true, lacking));
    }
    return buffer_text(&shares);
}
