/* Decides which notification is sent next. */
#include "snmp/notifier.h"

#include <stdlib.h>

#include "common/memory.h"
#include "core/self.h"
#include "core/view.h"

#define MINUTE (60 * PLUGIN_SECOND)

/* A condition that is raised, or of which the manager has more to hear. */
struct tracked {
    struct entry entry; /* held */
    enum plugin_severity severity;
    bool told_raised;
    bool muted;  /* it is raised, but a raise is not to be told */
    bool remind; /* its raise is to be told again, though it has not cleared */
    /* How many changes are yet to be told: 2 at most, so that however often it flaps meanwhile, the
     * manager hears of one round trip and of how it ended. */
    unsigned unsent;
    uint64_t since; /* its place in the queue */
    size_t index_size;
    uint8_t index[];
};

struct notifier {
    enum plugin_severity least;
    uint64_t spacing;
    uint64_t spent_until; /* a minute ahead when the allowance is used up */
    struct order raised;
    struct tracked **items; /* oldest first */
    size_t count;
    size_t waiting; /* items of which something is unsent */
    struct tracked *taken;
    bool reminding; /* what was taken is a reminder */
    uint64_t last_place;
    bool started;
};

struct notifier *notifier_new(enum plugin_severity least, double per_minute) {
    struct notifier *notifier = memory_new(1, sizeof *notifier);
    notifier->least = least;
    notifier->spacing = (uint64_t)((double)MINUTE / per_minute);
    return notifier;
}

static void forget(struct tracked *item) {
    row_release_texts(item->entry.texts);
    row_release(item->entry.row);
    free(item);
}

void notifier_free(struct notifier *notifier) {
    for (size_t i = 0; i < notifier->count; i++)
        forget(notifier->items[i]);
    free(notifier->items);
    order_clear(&notifier->raised);
    free(notifier);
}

static enum plugin_severity severity_of(const struct entry *entry) {
    struct view view;
    view_open(&view, entry, 0);
    return (enum plugin_severity)view_cell(&view, SELF_RAISED_SEVERITY, ASPECT_VALUE).number;
}

static bool is_muted(const struct entry *entry) {
    return entry->texts && entry->texts->columns[SELF_RAISED_MUTED];
}

static struct tracked *track(const struct ordered *row) {
    struct tracked *item = memory_new(1, sizeof *item + row->size);
    item->entry = (struct entry){row->entry->row, .texts = row->entry->texts};
    item->severity = severity_of(row->entry);
    item->index_size = row->size;
    memcpy(item->index, row->index, row->size);
    row_hold(item->entry.row);
    row_hold_texts(item->entry.texts);
    return item;
}

static bool is_raised(const struct tracked *item) {
    return item->told_raised != (item->unsent == 1);
}

static void set_raised(struct notifier *notifier, struct tracked *item, bool raised) {
    if (is_raised(item) == raised)
        return;
    if (!item->unsent)
        item->since = ++notifier->last_place;
    item->unsent = item->unsent == 1 ? 2 : 1;
}

/* Takes the newest row, so that a raise is told with the evidence of the moment. Its clear repeats
 * that evidence. */
static void take_texts(struct tracked *item, const struct entry *entry) {
    row_hold(entry->row);
    row_hold_texts(entry->texts);
    row_release_texts(item->entry.texts);
    row_release(item->entry.row);
    item->entry = (struct entry){entry->row, .texts = entry->texts};
}

/* `entry` is NULL if the condition is no longer raised. While one is muted, the manager goes on
 * believing what it was last told, and is told the raise anew when that ends. */
static void follow(struct notifier *notifier, struct tracked *item, const struct entry *entry) {
    bool muted = entry && is_muted(entry);
    if (entry && !muted && (item->muted || !is_raised(item)) && item != notifier->taken)
        take_texts(item, entry);
    if (!entry || muted) {
        item->remind = false;
    } else if (item->muted && item->told_raised && !item->unsent) {
        item->remind = true;
        item->since = ++notifier->last_place;
    }
    item->muted = muted;
    if (!muted)
        set_raised(notifier, item, entry != NULL);
    else if (item != notifier->taken && (!item->told_raised || item->unsent == 2))
        item->unsent = 0;
}

/* What is raised and muted at the start is from before it, so the manager may know of it. */
static void add_new_rows(struct notifier *notifier, const bool *known) {
    const struct order *raised = &notifier->raised;
    notifier->items = memory_check(reallocarray(
        notifier->items, notifier->count + raised->count + 1, sizeof(struct tracked *)));
    for (size_t i = 0; i < raised->count; i++) {
        const struct ordered *row = &raised->rows[i];
        if (known[row->entry - raised->directory->entries] ||
            severity_of(row->entry) < notifier->least)
            continue;
        struct tracked *item = notifier->items[notifier->count++] = track(row);
        item->told_raised = !notifier->started && is_muted(row->entry);
        follow(notifier, item, row->entry);
    }
    notifier->started = true;
}

static bool is_waiting(const struct tracked *item) {
    return item->unsent || item->remind;
}

static void drop_finished(struct notifier *notifier) {
    size_t kept = 0;
    size_t missed = 0;
    notifier->waiting = 0;
    for (size_t i = 0; i < notifier->count; i++) {
        struct tracked *item = notifier->items[i];
        if (!item->told_raised && !is_raised(item) && item != notifier->taken &&
            (!item->unsent || ++missed > NOTIFIER_MAX_MISSED)) {
            forget(item);
        } else {
            notifier->items[kept++] = item;
            notifier->waiting += is_waiting(item);
        }
    }
    notifier->count = kept;
}

void notifier_update(struct notifier *notifier, struct directory *raised) {
    if (notifier->raised.directory == raised)
        return;
    order_update(&notifier->raised, raised);
    bool *known = memory_new(raised->count, sizeof *known);
    for (size_t i = 0; i < notifier->count; i++) {
        const struct row *row = notifier->items[i]->entry.row;
        size_t at = directory_seek(raised, row->key, row->key_length);
        bool found = at < raised->count && raised->entries[at].row->key_length == row->key_length &&
                     memcmp(raised->entries[at].row->key, row->key, row->key_length) == 0;
        if (found)
            known[at] = true;
        follow(notifier, notifier->items[i], found ? &raised->entries[at] : NULL);
    }
    add_new_rows(notifier, known);
    free(known);
    drop_finished(notifier);
}

uint64_t notifier_due(const struct notifier *notifier) {
    if (!notifier->waiting || notifier->taken)
        return PLUGIN_FOREVER;
    uint64_t spent = notifier->spent_until + notifier->spacing;
    return spent > MINUTE ? spent - MINUTE : 0;
}

static bool goes_before(const struct tracked *item, const struct tracked *other) {
    return item->severity != other->severity ? item->severity > other->severity
                                             : item->since < other->since;
}

bool notifier_take(struct notifier *notifier, uint64_t now, struct notification *notification) {
    if (now < notifier_due(notifier))
        return false;
    struct tracked *next = NULL;
    for (size_t i = 0; i < notifier->count; i++)
        if (is_waiting(notifier->items[i]) && (!next || goes_before(notifier->items[i], next)))
            next = notifier->items[i];
    if (!next)
        return false;
    notifier->taken = next;
    notifier->reminding = next->remind;
    notifier->spent_until =
        (notifier->spent_until > now ? notifier->spent_until : now) + notifier->spacing;
    *notification = (struct notification){next->remind || !next->told_raised,
                                          {&next->entry, next->index, next->index_size}};
    return true;
}

void notifier_settle(struct notifier *notifier, bool delivered) {
    struct tracked *item = notifier->taken;
    notifier->taken = NULL;
    if (!item || !delivered)
        return;
    item->remind = false;
    if (!notifier->reminding) {
        item->told_raised = !item->told_raised;
        item->unsent--;
    }
    item->since = ++notifier->last_place; /* so that a flapping link cannot starve the rest */
    drop_finished(notifier);
}
