/* Keeps an account for each batch job. It reads the stores as an output does, by the names of their
 * tables and columns. A reader holds the mutex while it describes an account, and the writer then
 * leaves its update for the next round. */
#include "ledger/ledger.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/memory.h"
#include "core/view.h"
#include "ledger/account.h"

/* Searches come every 3 s. Whole jobs may pass between two that are further apart than this. */
#define LONGEST_SEARCH_GAP (10 * PLUGIN_SECOND)

enum { MAX_TALLIES = 8192, MAX_CLOSED = 512 };

struct closed {
    char *id, *record; /* as JSON text, which is far smaller */
    uint64_t ended;
};

struct ledger {
    pthread_mutex_t mutex;
    struct store *jobs, *ports; /* either may be NULL */
    uint64_t opened;
    uint64_t generation; /* of `jobs`, at the last update */
    uint64_t searched;   /* when that last changed */
    bool jobs_were_down;
    uint64_t jobs_unwatched, ports_unwatched; /* the latest time at which each was, if any */

    struct account *accounts;
    size_t room;                                  /* for more tallies */
    struct directory *covered[PLUGIN_MAX_TABLES]; /* of `ports`, held */

    struct closed closed[MAX_CLOSED];
    size_t next_closed;
};

static struct store *find_store(const struct stores *stores, const char *name) {
    for (size_t i = 0; i < stores->count; i++)
        if (strcmp(store_catalogue(stores->items[i])->plugin->name, name) == 0)
            return stores->items[i];
    return NULL;
}

struct ledger *ledger_new(const struct stores *stores, uint64_t now) {
    struct ledger *ledger = memory_new(1, sizeof *ledger);
    pthread_mutex_init(&ledger->mutex, NULL);
    ledger->jobs = find_store(stores, "openmp");
    ledger->ports = find_store(stores, "hca");
    ledger->opened = ledger->searched = ledger->jobs_unwatched = now;
    ledger->room = MAX_TALLIES;
    return ledger;
}

static void forget(struct closed *closed) {
    free(closed->id);
    free(closed->record);
    *closed = (struct closed){0};
}

void ledger_free(struct ledger *ledger) {
    while (ledger->accounts) {
        struct account *next = ledger->accounts->next;
        account_free(ledger->accounts);
        ledger->accounts = next;
    }
    for (size_t i = 0; i < PLUGIN_MAX_TABLES; i++)
        if (ledger->covered[i])
            directory_release(ledger->covered[i]);
    for (size_t i = 0; i < MAX_CLOSED; i++)
        forget(&ledger->closed[i]);
    pthread_mutex_destroy(&ledger->mutex);
    free(ledger);
}

static struct account *find_account(const struct ledger *ledger, const char *id) {
    struct account *account = ledger->accounts;
    while (account && strcmp(account_id(account), id) != 0)
        account = account->next;
    return account;
}

static struct closed *find_closed(struct ledger *ledger, const char *id) {
    for (struct closed *at = ledger->closed; at < ledger->closed + MAX_CLOSED; at++)
        if (at->id && strcmp(at->id, id) == 0)
            return at;
    return NULL;
}

static const struct directory *find_rows(const struct store *store, const struct snapshot *snapshot,
                                         const char *table) {
    static const struct directory NONE;
    size_t index = catalogue_find_table(store_catalogue(store)->plugin, table);
    return index == CATALOGUE_NONE ? &NONE : snapshot->tables[index];
}

/* Even of a row that is stale. */
static struct cell read_cell(const struct entry *entry, const char *name) {
    const struct plugin_table *table = entry->row->table->declared;
    size_t column = catalogue_find_column(table, name, strlen(name));
    if (column == CATALOGUE_NONE)
        return (struct cell){.kind = CELL_ABSENT};
    struct view view;
    view_open(&view, entry, 0);
    return view_cell(&view, column, ASPECT_VALUE);
}

static uint64_t read_time(const struct entry *entry, const char *name, uint64_t now) {
    struct cell cell = read_cell(entry, name);
    if (cell.kind != CELL_NUMBER || cell.number >= (double)now)
        return now;
    return cell.number > 0 ? (uint64_t)cell.number : 0;
}

static void cover(struct ledger *ledger, struct account *account) {
    for (size_t i = 0; i < PLUGIN_MAX_TABLES; i++)
        if (ledger->covered[i])
            account_cover(account, ledger->covered[i], &ledger->room);
}

static struct account *open_account(struct ledger *ledger, const char *id, uint64_t started) {
    struct closed *closed = find_closed(ledger, id);
    json_t *earlier = closed ? json_loads(closed->record, 0, NULL) : NULL;
    if (closed) {
        started = started > closed->ended ? started : closed->ended;
        forget(closed);
    }
    struct account *account = account_new(id, earlier, started, ledger->opened);
    account->next = ledger->accounts;
    return ledger->accounts = account;
}

static void close_account(struct ledger *ledger, struct account *account, uint64_t now) {
    for (struct account **link = &ledger->accounts; *link; link = &(*link)->next) {
        if (*link == account) {
            *link = account->next;
            break;
        }
    }
    json_t *record = account_describe(account, now);
    struct closed *closed = &ledger->closed[ledger->next_closed++ % MAX_CLOSED];
    forget(closed);
    *closed = (struct closed){memory_text(account_id(account)),
                              memory_check(json_dumps(record, JSON_COMPACT)), account->ended};
    json_decref(record);
    ledger->room += account->tally_count;
    account_free(account);
}

/* A job that was missed by the search which found the new one ended at some time since the search
 * before. It is taken to have made way for the new one. */
static void introduce(struct ledger *ledger, struct account *new) {
    for (struct account *other = ledger->accounts; other; other = other->next) {
        if (other == new || (other->ended && other->ended < new->from))
            continue;
        bool together = !other->ended || other->seen > new->from;
        const char *list = together ? "other_jobs" : "adjacent_jobs";
        account_name(new, list, account_id(other));
        account_name(other, list, account_id(new));
        if (!together) {
            other->ended = new->from;
            other->followed = true;
        }
    }
}

static void note_unwatched(const struct ledger *ledger, struct account *account) {
    if (account->from <= ledger->jobs_unwatched)
        account_flag(account, "jobs_unwatched");
    if (account->from <= ledger->ports_unwatched)
        account_flag(account, "ports_unwatched");
}

static void take_job(struct ledger *ledger, const struct entry *entry, uint64_t now) {
    const char *id = entry->row->key;
    struct account *account = find_account(ledger, id);
    if (!account || account->ended) {
        uint64_t started = read_time(entry, "started_at", now);
        if (account)
            account_resume(account, started, now);
        else
            account = open_account(ledger, id, started);
        cover(ledger, account);
        introduce(ledger, account);
    }
    note_unwatched(ledger, account);
    account->seen = read_time(entry, "seen_at", now);
    struct cell user = read_cell(entry, "user");
    if (user.kind == CELL_TEXT && *user.text)
        json_object_set_new(account->record, "user", json_string(user.text));
    account_advance(account);
}

static bool is_listed(const struct directory *jobs, const char *id) {
    size_t at = directory_seek(jobs, id, strlen(id) + 1);
    return at < jobs->count && strcmp(jobs->entries[at].row->key, id) == 0;
}

static void take_jobs(struct ledger *ledger, uint64_t now) {
    struct snapshot snapshot;
    store_snapshot(ledger->jobs, &snapshot);
    const struct directory *jobs = find_rows(ledger->jobs, &snapshot, "batch_job");
    bool down = snapshot.health == STORE_DOWN;
    if (down || ledger->jobs_were_down || now - ledger->searched > LONGEST_SEARCH_GAP)
        ledger->jobs_unwatched = now;
    ledger->jobs_were_down = down;
    ledger->searched = now;
    for (struct account *account = ledger->accounts; account; account = account->next) {
        if (!account->ended && !is_listed(jobs, account_id(account))) {
            note_unwatched(ledger, account);
            account->ended = now;
        }
    }
    for (size_t i = 0; i < jobs->count; i++)
        take_job(ledger, &jobs->entries[i], now);
    store_release(&snapshot);
}

/* Every device has queue pairs of the kernel's core and of its driver, which carry no data. */
static bool is_management(const char *owner) {
    return strcmp(owner, "[ib_core]") == 0 || strstr(owner, "_ib]");
}

/* Other jobs count whether they are seen to hold any or not, as those made by DEVX are unlisted. */
static void note_owner(struct account *account, const struct row *row) {
    const char *keys[PLUGIN_MAX_KEYS];
    row_keys(row, keys);
    const char *job = keys[1], *owner = keys[2];
    if (row->last_ended >= account->from)
        account_flag(account, "queue_pairs_listed");
    if (*job || is_management(owner))
        return;
    if (strcmp(owner, "(other)") == 0)
        account_flag(account, "owners_unknown");
    else
        account_name(account, *owner == '[' ? "kernel_users" : "other_programs", owner);
}

static void take_ports(struct ledger *ledger) {
    const struct catalogue *catalogue = store_catalogue(ledger->ports);
    struct snapshot snapshot;
    store_snapshot(ledger->ports, &snapshot);
    for (size_t i = 0; i < snapshot.count; i++) {
        if (snapshot.tables[i] == ledger->covered[i] || !tally_wants(&catalogue->tables[i]))
            continue;
        if (ledger->covered[i])
            directory_release(ledger->covered[i]);
        ledger->covered[i] = directory_hold(snapshot.tables[i]);
        for (struct account *account = ledger->accounts; account; account = account->next)
            if (!account->ended)
                account_cover(account, ledger->covered[i], &ledger->room);
    }
    store_release(&snapshot);
}

/* A job that has only now been missed may have been there for the latest listing. */
static void take_owners(struct ledger *ledger, uint64_t now) {
    struct snapshot snapshot;
    store_snapshot(ledger->ports, &snapshot);
    const struct directory *owners = find_rows(ledger->ports, &snapshot, "queue_pairs");
    for (struct account *account = ledger->accounts; account; account = account->next)
        for (size_t i = 0; (!account->ended || account->ended == now) && i < owners->count; i++)
            note_owner(account, owners->entries[i].row);
    store_release(&snapshot);
}

/* An account stays open until a step that began before its last sample would have been found, or
 * that sample would count twice. Returns whether any waits for a round of the hca collector. */
static bool close_ended(struct ledger *ledger, uint64_t now) {
    bool waits = false;
    for (struct account *account = ledger->accounts, *next; account; account = next) {
        next = account->next;
        if (!account->ended)
            continue;
        account_finish(account, now);
        waits |= account_awaits(account, account->ended, now) == TALLY_WAITS_ROUND;
        if (now - account->awaited > LONGEST_SEARCH_GAP)
            close_account(ledger, account, now);
    }
    return waits;
}

bool ledger_update(struct ledger *ledger, uint64_t now) {
    if (ledger->ports && store_health(ledger->ports) == STORE_DOWN)
        ledger->ports_unwatched = now;
    if (!ledger->jobs || pthread_mutex_trylock(&ledger->mutex) != 0)
        return false;
    bool searched = store_generation(ledger->jobs) != ledger->generation;
    ledger->generation = store_generation(ledger->jobs);
    if (ledger->ports && (searched || ledger->accounts))
        take_ports(ledger);
    if (searched)
        take_jobs(ledger, now);
    if (ledger->ports && ledger->accounts && searched)
        take_owners(ledger, now);
    bool waits = close_ended(ledger, now);
    pthread_mutex_unlock(&ledger->mutex);
    return waits;
}

json_t *ledger_read(struct ledger *ledger, const char *id, uint64_t asked, uint64_t now) {
    pthread_mutex_lock(&ledger->mutex);
    const struct account *account = find_account(ledger, id);
    const struct closed *closed = account ? NULL : find_closed(ledger, id);
    json_t *record = account  ? account_describe(account, now)
                     : closed ? json_loads(closed->record, 0, NULL)
                              : NULL;
    enum tally_wait wait =
        account ? account_awaits(account, account->ended ? account->ended : asked, now)
                : TALLY_WAITS_NOT;
    if (wait == TALLY_WAITS_ROUND)
        json_object_set_new(record, "pending", json_true());
    else if (wait == TALLY_WAITS_SLOW && account->ended)
        json_object_set_new(record, "slow_pending", json_true());
    pthread_mutex_unlock(&ledger->mutex);
    return record;
}
