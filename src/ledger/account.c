/* What the ports counted while one job was on the node, and who else could have used them. */
#include "ledger/account.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"

#define ADVANCE_INTERVAL (5 * PLUGIN_SECOND)
#define MILLISECOND (PLUGIN_SECOND / 1000)

enum { MAX_NAMES = 16 };

static json_t *date_of(uint64_t time) {
    uint64_t milliseconds = (clock_wall() - clock_now() + time) / MILLISECOND;
    return json_real((double)milliseconds / 1000);
}

static void begin_period(struct account *account) {
    json_t *periods = json_object_get(account->record, "periods");
    json_integer_set(periods, json_integer_value(periods) + 1);
    json_object_del(account->record, "ended");
}

struct account *account_new(const char *id, json_t *earlier, uint64_t started, uint64_t opened) {
    struct account *account = memory_new(1, sizeof *account);
    account->from = account->advanced = started > opened ? started : opened;
    account->record = earlier;
    if (!earlier)
        account->record = json_pack("{ss so si s{} s[] s[] s[] s[]}", "job_id", id, "started",
                                    date_of(started), "periods", 0, "ports", "other_jobs",
                                    "adjacent_jobs", "other_programs", "kernel_users");
    if (!earlier && started < opened)
        json_object_set_new(account->record, "counted_from", date_of(opened));
    begin_period(account);
    return account;
}

void account_resume(struct account *account, uint64_t started, uint64_t now) {
    account->from = account->advanced = started > account->ended ? started : account->ended;
    for (struct tally *tally = account->tallies; tally; tally = tally->next) {
        tally_finish(tally, account->ended, account->followed, now);
        tally_resume(tally, account->from);
    }
    account->ended = account->awaited = 0;
    account->followed = false;
    begin_period(account);
}

void account_free(struct account *account) {
    while (account->tallies) {
        struct tally *next = account->tallies->next;
        tally_free(account->tallies);
        account->tallies = next;
    }
    json_decref(account->record);
    free(account);
}

const char *account_id(const struct account *account) {
    return json_string_value(json_object_get(account->record, "job_id"));
}

void account_flag(struct account *account, const char *name) {
    json_object_set_new(account->record, name, json_true());
}

void account_name(struct account *account, const char *list, const char *name) {
    json_t *names = json_object_get(account->record, list);
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return;
    if (json_array_size(names) < MAX_NAMES)
        json_array_append_new(names, json_string(name));
    else
        account_flag(account, "names_left_out");
}

static bool covers(const struct account *account, const struct row *row) {
    const struct tally *tally = account->tallies;
    while (tally && tally->row != row)
        tally = tally->next;
    return tally != NULL;
}

void account_cover(struct account *account, const struct directory *rows, size_t *room) {
    for (size_t i = 0; i < rows->count; i++) {
        if (covers(account, rows->entries[i].row))
            continue;
        if (!*room) {
            account_flag(account, "ports_left_out");
            return;
        }
        struct tally *tally = tally_new(rows->entries[i].row, account->from);
        if (!tally)
            continue;
        tally->next = account->tallies;
        account->tallies = tally;
        account->tally_count++;
        --*room;
    }
}

void account_advance(struct account *account) {
    if (account->seen < account->advanced + ADVANCE_INTERVAL)
        return;
    account->advanced = account->seen;
    for (struct tally *tally = account->tallies; tally; tally = tally->next)
        tally_advance(tally, account->seen);
}

enum tally_wait account_awaits(const struct account *account, uint64_t time, uint64_t now) {
    enum tally_wait first = TALLY_WAITS_NOT;
    for (const struct tally *tally = account->tallies; tally; tally = tally->next) {
        enum tally_wait wait = tally_awaits(tally, time, now);
        first = wait > first ? wait : first;
    }
    return first;
}

void account_finish(struct account *account, uint64_t now) {
    if (!account->awaited)
        account->awaited = now;
    for (struct tally *tally = account->tallies; tally; tally = tally->next) {
        if (tally_awaits(tally, account->ended, now) == TALLY_WAITS_NOT)
            tally_finish(tally, account->ended, account->followed, now);
        else
            account->awaited = now;
    }
}

json_t *account_describe(const struct account *account, uint64_t now) {
    json_t *record = json_deep_copy(account->record);
    for (const struct tally *tally = account->tallies; tally; tally = tally->next)
        tally_describe(tally, account->ended ? account->ended : now, account->followed, now,
                       json_object_get(record, "ports"));
    json_object_set_new(record, "last_seen", date_of(account->seen));
    if (account->ended)
        json_object_set_new(record, "ended", date_of(account->ended));
    return record;
}
