/* What is remembered of the port, job or finding behind a row, in order to judge it. Unlike the row
 * it outlasts a restart and a reboot, and follows its hardware to other keys. The writer only. */
#ifndef CORE_SUBJECT_H
#define CORE_SUBJECT_H

#include "common/hold.h"
#include "core/event.h"
#include "core/table.h"
#include "core/window.h"

/* One for each condition of the table. */
struct subject_condition {
    struct condition *raised; /* NULL unless it is */
    struct hold hold;
    uint32_t sibling; /* where the search for a PLUGIN_PART_OF sibling starts */
    bool clear;       /* by the latest evidence */
    bool suspected;   /* see struct conditions */
    bool was_clear;   /* in this boot */
    bool ever_clear;  /* in this boot or an earlier one */
};

enum subject_gate { GATE_UNKNOWN, GATE_SHUT, GATE_OPEN };

/* One for each rule of the table. */
struct subject_rule {
    struct window *window; /* NULL while nothing has been counted */
    int64_t read_at;       /* when its columns were last read */
    int64_t gained_at;
    int64_t doubted_until; /* nothing clears until then: a counter was stuck */
    double best;
    double least;      /* the rate of comparable links, while it is below that */
    uint32_t expected; /* a bit for each column whose absence makes the rule blind */
    uint32_t based;    /* a bit for each column that has a baseline */
    uint8_t gate;      /* enum subject_gate, at the last sample */
    bool blind, stuck;
    bool waived; /* hcactl forget has accepted its rate, whatever comparable links have */
};

/* The last known value of a column that is kept. */
struct subject_value {
    bool known;
    double number;
    char *text;
};

enum { SUBJECT_FORMER_NAMES = 4 };

/* A first key that it had, which acknowledgements from that time go by. */
struct subject_name {
    char *name;     /* NULL if the place is free */
    uint64_t until; /* by the wall clock */
};

enum subject_presence {
    SUBJECT_REMEMBERED, /* restored, and neither sampled nor missed since */
    SUBJECT_PRESENT,
    SUBJECT_LOST,
};

enum subject_saving { SUBJECT_SAVED, SUBJECT_SAVE_SOMETIME, SUBJECT_SAVE_NOW };

struct subject {
    struct subject_condition *conditions;
    struct subject_rule *rules;
    uint64_t *baselines; /* the totals that the windows have counted up to */
    struct subject_value *values;
    char *words;                 /* the last PLUGIN_SUBJECT text, or NULL */
    struct subject_name *former; /* NULL, or SUBJECT_FORMER_NAMES of them, newest first */

    enum subject_presence presence;
    int64_t since; /* when it was found, or lost */
    bool restored;
    bool met;          /* its hardware has given its identity since the daemon started */
    bool earlier_boot; /* it was known before this one */
    bool foreign;      /* it was saved in another boot, under another host name */
    bool unpublished;  /* its row's `conditions` are out of date */
    bool stored;       /* it has been saved under its row's keys */
    enum subject_saving saving;
};

/* Gives the row one, if it has none. */
struct subject *subject_of(struct table *table, struct row *row);

/* Takes it from the row, and has it removed from where it was stored. */
struct subject *subject_detach(struct table *table, struct row *row);
void subject_attach(struct table *table, struct row *row, struct subject *subject);
void subject_free(const struct catalogue_table *table, struct subject *subject);

/* Notes that readers, or the next start, would see something else now. */
void subject_republish(struct table *table, struct subject *subject);
void subject_resave(struct table *table, struct subject *subject, enum subject_saving when);

/* Whether a restart would lose anything by not knowing it. */
bool subject_is_worth_saving(const struct catalogue_table *table, const struct subject *subject);

/* The last known text of a column that is kept. NULL if none is, or for CATALOGUE_NONE. */
const char *subject_text(const struct row *row, size_t column);

/* The state of the row's PLUGIN_RAISED_WHEN_LOST condition, which its table must have. */
const struct subject_condition *subject_loss_condition(const struct row *row);

/* How long the row's first key is without the @IDENTITY that it has if it had to step aside. */
size_t subject_name_length(const struct row *row);

/* Notes that it had this name until now. */
void subject_add_former_name(struct subject *subject, const char *name, uint64_t wall);
/* Its first key at that time. */
const char *subject_name_at(const struct row *row, uint64_t wall);

/* The row in words: "mlx5_0 port 1", or by its keys, "device mlx5_0 port 1". */
struct subject_words {
    char text[PLUGIN_MAX_TEXT + 1];
};
struct subject_words subject_words(const struct row *row);
/* "its adapter at 0000:3b:00.0 has vanished", for the verb "has vanished". */
struct subject_words subject_place_words(const struct row *row, const char *verb);

/* Tells an event of the row's. `column` may be CATALOGUE_NONE. */
void subject_tell(const struct table *table, const struct row *row, enum event_kind kind,
                  size_t column, const char *evidence);

/* Replaces the row's `conditions`. */
void subject_publish(struct table *table, struct row *row);

#endif
