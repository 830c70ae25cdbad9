/* The rules that read a row's own counters and gauges: gains, falls, below the best, and stuck. */
#include "core/rule.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "core/not_back.h"

/* An acknowledged count of errors has got worse when they come this many times as fast. Errors come
 * in bursts, so a smaller factor would end acknowledgements by chance. */
#define COUNT_TOLERANCE 10

enum { INTERVALS_UNBROKEN = 3 };

/* The least limit under PLUGIN_SHARE_OF_BITS. One or two errors say nothing of a ratio, however
 * short the window or slow the link. */
#define FEWEST_FOR_A_RATIO 2

/* One rule at work on one row. */
struct work {
    const struct rule_input *input;
    const struct catalogue_rule *rule;
    const struct rule_limit *limit;
    struct subject *subject;
    struct subject_rule *memory;
    const struct catalogue_table *source; /* the table that has its columns */
    const uint64_t *frame;                /* of that table; NULL if there is no current one */
    bool raised;
};

void rule_begin(struct observation *observation, enum symptom symptom) {
    observation->symptom = symptom;
    observation->evidence[0] = '\0';
    observation->value = observation->limit = NAN;
    observation->gravity = observation->tolerance = 1;
    observation->growth = observation->growth_seconds = 0;
}

static double gauge_in(const struct catalogue_table *table, const uint64_t *frame, size_t column) {
    return frame && (frame_marks(frame, column) & FRAME_KNOWN)
               ? frame_number(frame[table->places[column].word])
               : NAN;
}

static double gauge(const struct work *work, size_t index) {
    return index < work->rule->column_count
               ? gauge_in(work->source, work->frame, work->rule->columns[index])
               : NAN;
}

static unsigned marks(const struct work *work, size_t index) {
    return work->frame ? frame_marks(work->frame, work->rule->columns[index]) : 0;
}

static enum subject_gate gate_of(double number) {
    return isnan(number) ? GATE_UNKNOWN : number != 0 ? GATE_OPEN : GATE_SHUT;
}

static enum subject_gate read_gate(const struct work *work) {
    const struct rule_input *input = work->input;
    if (work->rule->gate == CATALOGUE_NONE)
        return GATE_OPEN;
    return input->frame ? gate_of(gauge_in(input->row->table, input->frame, work->rule->gate))
                        : GATE_SHUT;
}

static void resave(const struct work *work, enum subject_saving when) {
    subject_resave(work->input->table, work->subject, when);
}

/* Returns the last gate that was known before this one. */
static enum subject_gate pass_gate(const struct work *work, enum subject_gate gate) {
    enum subject_gate before = work->memory->gate;
    if (gate != GATE_UNKNOWN && gate != before) {
        work->memory->gate = (uint8_t)gate;
        resave(work, SUBJECT_SAVE_NOW);
    }
    return before;
}

static const char *noun(const struct work *work) {
    return work->rule->declared->noun ? work->rule->declared->noun : "events";
}

static void count(const struct work *work, int64_t began, double gained) {
    struct subject_rule *memory = work->memory;
    if (!memory->window)
        memory->window = memory_new(1, sizeof *memory->window);
    window_add(memory->window, work->limit->window, began, work->input->now, gained);
    memory->gained_at = work->input->now;
}

/* How many bits the link carries in `span`. Under PLUGIN_SHARE_OF_BITS `best` holds its last known
 * Gb/s, so this works while it is down too. */
static double bits_in(const struct work *work, uint64_t span) {
    return work->memory->best * 1e9 * (double)span / (double)PLUGIN_SECOND;
}

static bool is_share(const struct work *work) {
    return work->rule->declared->options & PLUGIN_SHARE_OF_BITS;
}

static double count_limit(const struct work *work) {
    if (!is_share(work))
        return work->limit->limit;
    return fmax(floor(work->limit->limit * bits_in(work, work->limit->window)), FEWEST_FOR_A_RATIO);
}

static void describe_count(const struct work *work, double sum, struct observation *observation) {
    const struct window *window = work->memory->window;
    uint64_t length = work->limit->window, span = length;
    if (window && sum > 0 && work->memory->gained_at - window->slices[0].began < (int64_t)length)
        span = (uint64_t)(work->memory->gained_at - window->slices[0].began);
    double limit = count_limit(work);
    observation->value = sum;
    observation->limit = limit;
    observation->gravity = window ? window_fullest_slice(window) / fmax(limit, 1) : 0;
    observation->tolerance = COUNT_TOLERANCE;
    observation->growth_seconds = (double)length / WINDOW_SLICES / (double)PLUGIN_SECOND;
    if (window && sum > 0)
        observation->growth =
            sum / fmax(limit, 1) /
            fmax((double)(work->input->now - window->slices[0].began) / (double)PLUGIN_SECOND, 1);
    char ratio[32] = "", allowed[32] = "";
    if (is_share(work) && bits_in(work, span) > 0) {
        snprintf(ratio, sizeof ratio, ", a ratio of %.1e", sum / bits_in(work, span));
        snprintf(allowed, sizeof allowed, ", or %.2g", limit / bits_in(work, length));
    }
    snprintf(observation->evidence, sizeof observation->evidence,
             "%s %.70s in %.16s%.20s; the limit is %s in %.16s%.14s", text_number(sum).text,
             noun(work), text_duration(span).text, ratio, text_number(limit).text,
             text_duration(length).text, allowed);
}

/* A count over the limit is a symptom even if some of its counters are unknown. A count within the
 * limit clears the condition only if all of them were read. After one was stuck at its ceiling, and
 * so hid errors, a whole window must pass first. */
static void weigh_count(const struct work *work, bool seen, bool stopped_sticking,
                        struct observation *observation) {
    struct subject_rule *memory = work->memory;
    unsigned options = work->rule->declared->options;
    if (stopped_sticking && work->raised)
        memory->doubted_until = work->input->now + (int64_t)work->limit->window;
    if (memory->window)
        window_expire(memory->window, work->limit->window, work->input->now);
    double sum = memory->window ? window_sum(memory->window) : 0;
    bool over = options & PLUGIN_AT_LIMIT ? sum >= count_limit(work) : sum > count_limit(work);
    bool noisy = work->raised && (options & PLUGIN_UNTIL_QUIET) && memory->window &&
                 work->input->now - memory->gained_at < (int64_t)work->limit->window;
    if ((over || noisy) && (seen || !work->raised))
        observation->symptom = SYMPTOM_PRESENT;
    else if (memory->blind ||
             (work->raised && (over || noisy || work->input->now < memory->doubted_until)))
        observation->symptom = SYMPTOM_BLIND;
    else if (seen)
        observation->symptom = SYMPTOM_ABSENT;
    if (observation->symptom == SYMPTOM_PRESENT || work->raised)
        describe_count(work, sum, observation);
    if (memory->window && work->input->now - memory->gained_at >= (int64_t)work->limit->window) {
        free(memory->window);
        memory->window = NULL;
    }
}

/* Returns what one counter has gained since the rule last read it. Its first total is no gain, and
 * neither is one that has started again. */
static double advance_baseline(const struct work *work, size_t index) {
    uint64_t *baseline = &work->subject->baselines[work->rule->baseline + index];
    uint64_t total = work->frame[work->source->places[work->rule->columns[index]].word];
    bool based = work->memory->based >> index & 1;
    double gained = based && total > *baseline ? (double)(total - *baseline) : 0;
    if (!based || total != *baseline)
        resave(work, based && total > *baseline ? SUBJECT_SAVE_SOMETIME : SUBJECT_SAVE_NOW);
    *baseline = total;
    work->memory->based |= 1U << index;
    return gained;
}

/* After a gap longer than the window, as while the daemon was down, nobody knows when in it the
 * errors came. All that is certain is that some window had at least the mean, so only that is
 * counted. */
static double share_of_window(const struct work *work, double gained) {
    double unseen = (double)(work->input->now - work->memory->read_at);
    double whole =
        fmax((double)work->limit->window, INTERVALS_UNBROKEN * (double)work->input->interval);
    return unseen > whole ? floor(gained * whole / unseen) : gained;
}

static void set_blind(const struct work *work, bool blind, bool stuck) {
    if (blind != work->memory->blind || stuck != work->memory->stuck)
        resave(work, SUBJECT_SAVE_NOW);
    work->memory->blind = blind;
    work->memory->stuck = stuck;
}

static void observe_gains(const struct work *work, struct observation *observation) {
    struct subject_rule *memory = work->memory;
    double gained = 0;
    uint32_t known = 0;
    bool stuck = false;
    size_t counters = catalogue_counted_columns(work->rule);
    if (is_share(work) && gauge(work, counters) > 0)
        memory->best = gauge(work, counters);
    for (size_t i = 0; i < counters; i++) {
        if (!(marks(work, i) & FRAME_KNOWN))
            continue;
        known |= 1U << i;
        stuck |= (marks(work, i) & FRAME_STUCK) != 0;
        gained += advance_baseline(work, i);
    }
    enum subject_gate gate = read_gate(work), before = pass_gate(work, gate);
    gained = share_of_window(work, gained);
    if (gained > 0 && gate != GATE_SHUT && (before != GATE_SHUT || gate == GATE_UNKNOWN))
        count(work, memory->read_at, gained);
    if (known)
        memory->read_at = work->input->now;
    memory->expected |= known;
    bool whole = known == memory->expected, stopped_sticking = memory->stuck && whole && !stuck;
    set_blind(work, stuck || !whole, stuck || (memory->stuck && !whole));
    weigh_count(work, known != 0, stopped_sticking, observation);
}

static void observe_falls(const struct work *work, struct observation *observation) {
    enum subject_gate gate = gate_of(gauge(work, 0));
    enum subject_gate now = work->input->frame ? gate : GATE_SHUT;
    if (pass_gate(work, now) == GATE_OPEN && now == GATE_SHUT)
        count(work, work->input->now, 1);
    work->memory->expected |= gate != GATE_UNKNOWN;
    set_blind(work, work->memory->expected && gate == GATE_UNKNOWN, false);
    weigh_count(work, gate != GATE_UNKNOWN, false, observation);
}

/* The least rate that is due under PLUGIN_LEAST_BY_LIKE, which is that of comparable links. If
 * those vanish or slow down too, this link is no better. So the bound that raised the condition
 * holds until the plugin gives another. */
static double least_by_like(const struct work *work, double value) {
    struct subject_rule *memory = work->memory;
    double least = memory->waived ? NAN : gauge(work, 1);
    if (isnan(least) && work->raised && memory->least > 0)
        least = memory->least;
    double held = value < least ? least : 0;
    if (held != memory->least)
        resave(work, SUBJECT_SAVE_NOW);
    memory->least = held;
    return least;
}

static void observe_below_best(const struct work *work, struct observation *observation) {
    enum subject_gate gate = read_gate(work);
    double value = gauge(work, 0);
    if (gate != GATE_OPEN || isnan(value)) {
        observation->symptom = gate == GATE_SHUT ? SYMPTOM_DORMANT : SYMPTOM_UNSEEN;
        return;
    }
    bool by_like = work->rule->declared->options & PLUGIN_LEAST_BY_LIKE;
    double least = by_like ? least_by_like(work, value) : gauge(work, 1);
    if (value > work->memory->best) {
        work->memory->best = value;
        resave(work, SUBJECT_SAVE_NOW);
    }
    /* fmin() and fmax() ignore a bound that is NaN. */
    double due = fmax(fmin(work->memory->best, gauge(work, 2)), least);
    observation->symptom = value < due ? SYMPTOM_PRESENT : SYMPTOM_ABSENT;
    if (value >= due && !work->raised)
        return;
    observation->value = value;
    observation->limit = due;
    observation->gravity = value > 0 ? due / value : due;
    const char *whose = by_like ? "its like run at" : "it should run at";
    snprintf(observation->evidence, sizeof observation->evidence,
             "it runs at %s %.40s; %s %s %.40s", text_number(value).text, noun(work),
             due == least ? whose : "the best seen is", text_number(due).text, noun(work));
}

static void describe_stuck(const struct work *work, uint32_t stuck,
                           struct observation *observation) {
    struct buffer words = {0};
    for (size_t i = 0; i < work->rule->column_count; i++)
        if (stuck >> i & 1)
            buffer_format(&words, "%s%s", words.length ? ", " : "at the ceiling: ",
                          work->source->declared->columns[work->rule->columns[i]].name);
    text_printable(observation->evidence, sizeof observation->evidence, buffer_text(&words));
    observation->gravity = __builtin_popcount(stuck);
    buffer_free(&words);
}

static void observe_stuck(const struct work *work, struct observation *observation) {
    uint32_t known = 0, stuck = 0;
    for (size_t i = 0; i < work->rule->column_count; i++) {
        known |= marks(work, i) & FRAME_KNOWN ? 1U << i : 0;
        stuck |= marks(work, i) & FRAME_STUCK ? 1U << i : 0;
    }
    uint32_t unread = work->memory->expected & ~known;
    if (work->memory->expected != (stuck | unread))
        resave(work, SUBJECT_SAVE_NOW);
    work->memory->expected = stuck | unread;
    observation->symptom = stuck    ? SYMPTOM_PRESENT
                           : unread ? SYMPTOM_BLIND
                           : known  ? SYMPTOM_ABSENT
                                    : SYMPTOM_UNSEEN;
    if (stuck)
        describe_stuck(work, stuck, observation);
}

/* The newest frame of the row with the same keys in the rule's table, if that is not stale. */
static const uint64_t *find_frame(const struct rule_input *input, const struct table *source,
                                  uint64_t *room) {
    if (source == input->table || !input->frame)
        return input->frame;
    const struct row *row = table_find(source, input->row->key, input->row->key_length);
    return row && row->frames && (uint64_t)input->now < row->expires &&
                   ring_read_newest(row->frames, room)
               ? room
               : NULL;
}

void rule_observe(const struct rule_input *input, size_t index, bool raised,
                  struct observation *observation) {
    static void (*const OBSERVERS[])(const struct work *, struct observation *) = {
        [PLUGIN_GAINS] = observe_gains,
        [PLUGIN_FALLS] = observe_falls,
        [PLUGIN_BELOW_BEST] = observe_below_best,
        [PLUGIN_STUCK] = observe_stuck,
    };
    const struct catalogue_rule *rule = &input->table->catalogue->rules[index];
    const struct rule_limit *limit = &input->table->limits.rules[index];
    const struct table *source = &input->table->siblings[rule->table];
    rule_begin(observation, SYMPTOM_UNSEEN);
    if (rule->declared->kind == PLUGIN_NOT_BACK)
        not_back_observe(source, limit->window, input->now, observation);
    if (rule->declared->kind >= PLUGIN_COUNT(OBSERVERS))
        return;
    uint64_t room[FRAME_MAX_WORDS];
    struct subject *subject = input->row->subject;
    OBSERVERS[rule->declared->kind](&(struct work){input, rule, limit, subject,
                                                   &subject->rules[index], source->catalogue,
                                                   find_frame(input, source, room), raised},
                                    observation);
}

void rule_forget(struct subject *subject, size_t index, bool raised) {
    struct subject_rule *memory = &subject->rules[index];
    free(memory->window);
    *memory = (struct subject_rule){.read_at = memory->read_at,
                                    .based = memory->based,
                                    .gate = memory->gate,
                                    .waived = memory->waived || raised};
}
