/* A condition that is raised, and a row's conditions as readers see them. */
#include "core/condition.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"

static void free_texts(struct condition *condition) {
    free(condition->title);
    free(condition->evidence);
    free(condition->shares);
    free(condition->why);
}

void condition_free(struct condition *condition) {
    if (condition)
        free_texts(condition);
    free(condition);
}

double condition_since(const struct condition *condition) {
    uint64_t seconds = condition->since / PLUGIN_SECOND;
    return (double)seconds;
}

void condition_path(char path[CONDITION_PATH_SIZE], const struct row *row, const char *name) {
    condition_path_as(path, row, name, row->key);
}

void condition_path_as(char path[CONDITION_PATH_SIZE], const struct row *row, const char *name,
                       const char *first_key) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    keys[0] = first_key;
    size_t length = (size_t)snprintf(path, CONDITION_PATH_SIZE, "%.200s", name);
    for (size_t i = 0; i < row->table->key_count; i++)
        if (*keys[i])
            length += (size_t)snprintf(path + length, CONDITION_PATH_SIZE - length, "/%s", keys[i]);
}

bool condition_matches(const char *pattern, const char *path) {
    return fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

bool condition_shares_match(const struct condition *condition, bool any, condition_matcher *matches,
                            const void *context) {
    if (!condition->shares || !*condition->shares)
        return false;
    char *copy = memory_text(condition->shares), *rest = copy;
    bool some = false, all = true;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        long lacking = strtol(strsep(&line, "\t"), NULL, 10), matched = 0;
        while (line)
            matched += matches(strsep(&line, "\t"), context);
        some |= matched > 0;
        all &= matched >= lacking;
    }
    free(copy);
    return any ? some : all;
}

struct conditions *conditions_new(size_t count) {
    struct conditions *conditions =
        memory_new(1, sizeof *conditions + count * sizeof(struct condition));
    conditions->references = 1;
    return conditions;
}

static char *copy_text(const char *text) {
    return text ? memory_text(text) : NULL;
}

void conditions_add(struct conditions *conditions, const struct condition *condition) {
    struct condition *copy = &conditions->raised[conditions->count++];
    *copy = *condition;
    copy->title = copy_text(condition->title);
    copy->evidence = copy_text(condition->evidence);
    copy->shares = copy_text(condition->shares);
    copy->why = copy_text(condition->why);
}

void conditions_hold(struct conditions *conditions) {
    if (conditions)
        conditions->references++;
}

void conditions_release(struct conditions *conditions) {
    if (!conditions || --conditions->references > 0)
        return;
    for (size_t i = 0; i < conditions->count; i++)
        free_texts(&conditions->raised[i]);
    free(conditions->subject);
    free(conditions);
}

const struct condition *conditions_find(const struct conditions *conditions, size_t column) {
    for (size_t i = 0; conditions && i < conditions->count; i++)
        if (conditions->raised[i].column == column)
            return &conditions->raised[i];
    return NULL;
}

bool conditions_troubled(const struct conditions *conditions) {
    bool troubled = conditions && conditions->count;
    for (size_t i = 0; conditions && i < ROW_COLUMN_WORDS; i++)
        troubled |= conditions->suspected[i] != 0;
    return troubled;
}
