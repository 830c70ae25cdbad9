/* Raises and clears conditions. */
#include "core/judge.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "core/shares.h"

/* One condition of one row. */
struct slot {
    struct table *table;
    struct row *row;
    size_t index, column;
    const struct plugin_column *declared;
    struct subject_condition *state;
};

static struct slot open_slot(struct table *table, struct row *row, size_t index) {
    size_t column = table->catalogue->conditions[index];
    return (struct slot){table,
                         row,
                         index,
                         column,
                         &table->catalogue->declared->columns[column],
                         &row->subject->conditions[index]};
}

static void set_flag(const struct slot *slot, bool *flag, bool value) {
    if (*flag != value)
        subject_republish(slot->table, slot->row->subject);
    *flag = value;
}

/* Takes over `text`. */
static void set_text(const struct slot *slot, char **field, char *text) {
    if (!*field || strcmp(*field, text) != 0)
        subject_republish(slot->table, slot->row->subject);
    free(*field);
    *field = text;
}

static void resave(const struct slot *slot) {
    subject_resave(slot->table, slot->row->subject, SUBJECT_SAVE_NOW);
}

static void clear(const struct slot *slot, const char *evidence) {
    if (!slot->state->raised)
        return;
    subject_tell(slot->table, slot->row, EVENT_CLEARED, slot->column,
                 evidence && *evidence ? evidence : NULL);
    condition_free(slot->state->raised);
    slot->state->raised = NULL;
    subject_republish(slot->table, slot->row->subject);
    resave(slot);
}

void judge_clear(struct table *table, struct row *row, size_t index, const char *reason) {
    struct slot slot = open_slot(table, row, index);
    clear(&slot, reason);
}

static const struct catalogue_rule *rules_of(const struct slot *slot) {
    const struct catalogue_table *catalogue = slot->table->catalogue;
    return &catalogue->rules[catalogue->places[slot->column].rule];
}

static char *explain(const struct slot *slot, const char *evidence) {
    const struct catalogue_rule *rules = rules_of(slot);
    const struct texts *texts = slot->row->texts;
    for (size_t i = 0; texts && i < slot->declared->rule_count; i++)
        if (rules[i].declared->kind == PLUGIN_EXPLAINED_BY && texts->columns[rules[i].columns[0]])
            return memory_format("%s; %s", evidence, texts->columns[rules[i].columns[0]]);
    return memory_text(evidence);
}

static void take_evidence(const struct slot *slot, const struct observation *observation) {
    struct condition *condition = slot->state->raised;
    const char *meaning = slot->declared->meaning ? slot->declared->meaning : "";
    set_text(slot, &condition->evidence,
             explain(slot, *observation->evidence ? observation->evidence : meaning));
    set_flag(slot, &condition->unconfirmed, false);
    double gravity = observation->gravity;
    const struct catalogue_rule *rules = rules_of(slot);
    for (size_t i = 0; i < slot->declared->rule_count; i++)
        if (rules[i].declared->kind == PLUGIN_SHARED_BY)
            set_text(slot, &condition->shares,
                     shares_of_groups(slot->table, slot->row, &rules[i], &gravity));
        else if (rules[i].declared->kind == PLUGIN_NOT_BACK)
            set_text(slot, &condition->shares,
                     shares_of_not_back(&slot->table->siblings[rules[i].table]));
    if (gravity != condition->gravity) {
        subject_republish(slot->table, slot->row->subject);
        subject_resave(slot->table, slot->row->subject, SUBJECT_SAVE_SOMETIME);
    }
    condition->value = observation->value;
    condition->limit = observation->limit;
    condition->gravity = gravity;
    condition->tolerance = observation->tolerance;
    condition->growth = observation->growth;
    condition->growth_seconds = observation->growth_seconds;
}

static bool has_title(const struct slot *slot, const char *title) {
    for (size_t i = 0; i < slot->table->row_count; i++) {
        const struct subject *other = slot->table->rows[i]->subject;
        const struct condition *raised = other ? other->conditions[slot->index].raised : NULL;
        if (raised && strcmp(raised->title, title) == 0)
            return true;
    }
    return false;
}

/* The title is the condition's SNMP index. Hardware that has taken another's name may have the same
 * condition, so its title then starts with its identity. */
static char *make_title(const struct slot *slot) {
    struct subject_words words = subject_words(slot->row);
    const char *identity = subject_text(slot->row, slot->row->table->identity);
    if (identity && subject_text(slot->row, slot->row->table->place) && has_title(slot, words.text))
        return memory_format("%.40s: %s", identity, words.text);
    return memory_text(words.text);
}

static void raise_condition(const struct slot *slot, const struct observation *observation) {
    struct condition *condition = memory_new(1, sizeof *condition);
    *condition = (struct condition){
        .column = slot->column, .since = slot->table->judging->wall(), .title = make_title(slot)};
    slot->state->raised = condition;
    take_evidence(slot, observation);
    resave(slot);
    subject_tell(slot->table, slot->row, EVENT_RAISED, slot->column, condition->evidence);
}

static void set_unraised(const struct slot *slot, bool is_clear, bool suspected) {
    set_flag(slot, &slot->state->clear, is_clear);
    set_flag(slot, &slot->state->suspected, suspected);
}

/* Whether another part of the same thing (PLUGIN_PART_OF), such as another lane of the cable, has
 * the condition. The search begins at the row that had it last, so while a fault lasts it takes one
 * step. */
static bool is_raised_for_sibling(const struct slot *slot) {
    size_t column = slot->declared->rule_count ? slot->table->catalogue->part_of : CATALOGUE_NONE;
    const char *whole = subject_text(slot->row, column);
    for (size_t i = 0; whole && i < slot->table->row_count; i++) {
        size_t index = (slot->state->sibling + i) % slot->table->row_count;
        const struct row *row = slot->table->rows[index];
        if (!row->subject || !row->subject->conditions[slot->index].raised)
            continue;
        const char *other = subject_text(row, column);
        if (other && strcmp(other, whole) == 0) {
            slot->state->sibling = (uint32_t)index;
            return true;
        }
    }
    return false;
}

static void see_symptom(const struct slot *slot, const struct observation *observation,
                        uint64_t now) {
    struct subject_condition *state = slot->state;
    unsigned options = slot->declared->options;
    /* Whether the symptom was there at the first look after a start. It may have lasted for long,
     * so the node is not called well while the hold runs: the condition is suspected. */
    bool from_start = !state->hold.samples && (!slot->table->published || state->suspected ||
                                               (options & PLUGIN_RAISED_AT_START));
    hold_observe(&state->hold, true, now);
    const struct hold_limit *hold = &slot->table->limits.holds[slot->index];
    if (state->raised) {
        take_evidence(slot, observation);
    } else if (((options & PLUGIN_RAISED_ONCE_CLEARED) && !state->was_clear) ||
               is_raised_for_sibling(slot)) {
        set_unraised(slot, true, false);
    } else if ((from_start && (options & PLUGIN_RAISED_AT_START)) || slot->table->judging->once ||
               hold_lasted(&state->hold, true, now, hold->length, hold->samples)) {
        set_unraised(slot, false, false);
        raise_condition(slot, observation);
    } else {
        set_unraised(slot, true, from_start || state->suspected);
    }
}

static void see_no_symptom(const struct slot *slot, const struct observation *observation,
                           uint64_t now) {
    struct subject_condition *state = slot->state;
    hold_observe(&state->hold, false, now);
    clear(slot, observation->evidence);
    set_unraised(slot, true, false);
    if (state->was_clear ||
        !(slot->declared->options & (PLUGIN_RAISED_ONCE_CLEARED | PLUGIN_RAISED_WHEN_LOST)))
        return;
    state->was_clear = state->ever_clear = true;
    resave(slot);
}

static void see_nothing(const struct slot *slot, bool is_clear, bool suspected) {
    if (slot->state->raised)
        set_flag(slot, &slot->state->raised->unconfirmed, true);
    else
        set_unraised(slot, is_clear, suspected);
}

static void see(const struct slot *slot, const struct observation *observation, uint64_t now) {
    switch (observation->symptom) {
    case SYMPTOM_PRESENT:
        see_symptom(slot, observation, now);
        break;
    case SYMPTOM_ABSENT:
        see_no_symptom(slot, observation, now);
        break;
    case SYMPTOM_NOT_APPLICABLE:
        clear(slot, "it no longer applies");
        set_unraised(slot, false, false);
        slot->state->hold = (struct hold){0};
        break;
    case SYMPTOM_DORMANT:
        hold_observe(&slot->state->hold, false, now);
        see_nothing(slot, true, false);
        break;
    default:
        see_nothing(slot, false,
                    observation->symptom == SYMPTOM_TOO_SOON ||
                        (slot->declared->options & PLUGIN_REQUIRED));
    }
}

static void read_submitted(const struct plugin_value *value, struct observation *observation) {
    rule_begin(observation, SYMPTOM_UNSEEN);
    if (value->kind == PLUGIN_VALUE_NOT_APPLICABLE) {
        observation->symptom = SYMPTOM_NOT_APPLICABLE;
    } else if (value->kind == PLUGIN_VALUE_TEXT) {
        observation->symptom = SYMPTOM_PRESENT;
        snprintf(observation->evidence, sizeof observation->evidence, "%s", value->text);
        observation->gravity += value->format.multiplier;
    } else if (value->kind == PLUGIN_VALUE_NUMBER && isfinite(value->number)) {
        observation->symptom = value->number != 0 ? SYMPTOM_PRESENT : SYMPTOM_ABSENT;
    }
}

/* Every rule runs, since each keeps its own count. Of those that find the symptom, the evidence is
 * that of the one furthest past its limit. */
static void consult_rules(const struct slot *slot, const struct rule_input *input,
                          struct observation *decisive) {
    size_t first = slot->table->catalogue->places[slot->column].rule;
    for (size_t i = 0; i < slot->declared->rule_count; i++) {
        struct observation observation;
        rule_observe(input, first + i, slot->state->raised, &observation);
        if (observation.symptom == SYMPTOM_BLIND && !slot->state->raised &&
            (slot->declared->rules[i].options & PLUGIN_REDUNDANT))
            continue;
        bool further = observation.symptom == SYMPTOM_PRESENT &&
                       observation.value * decisive->limit > decisive->value * observation.limit;
        if (observation.symptom > decisive->symptom ||
            (observation.symptom == decisive->symptom && further))
            *decisive = observation;
    }
}

/* A plugin may submit an empty row for a device that does not answer. */
static bool has_any_number(const struct row *row, const uint64_t *frame) {
    for (size_t i = 0; i < row->table->column_count; i++)
        if (frame_marks(frame, i) & FRAME_KNOWN)
            return true;
    return false;
}

static void write_verdict(const struct slot *slot, uint64_t *frame) {
    if (!slot->state->raised && !slot->state->clear)
        return;
    frame_add_marks(frame, slot->column, FRAME_KNOWN);
    frame[slot->row->table->places[slot->column].word] = frame_word(slot->state->raised != NULL);
}

static bool has_answered(const struct row *row, const struct plugin_sample *sample,
                         const uint64_t *frame) {
    for (size_t i = 0; i < row->table->condition_count; i++)
        if (sample->values[row->table->conditions[i]].kind)
            return true;
    return has_any_number(row, frame);
}

void judge_sample(struct table *table, struct row *row, const struct plugin_sample *sample,
                  uint64_t *frame) {
    struct rule_input input = {table, row, frame, (int64_t)sample->began, sample->interval};
    bool answered = has_answered(row, sample, frame);
    for (size_t i = 0; i < table->catalogue->condition_count; i++) {
        struct slot slot = open_slot(table, row, i);
        struct observation observation;
        read_submitted(&sample->values[slot.column], &observation);
        if (slot.declared->options & PLUGIN_RAISED_WHEN_STALE)
            rule_begin(&observation,
                       answered || !slot.state->raised ? SYMPTOM_ABSENT : SYMPTOM_UNSEEN);
        if (observation.symptom != SYMPTOM_NOT_APPLICABLE)
            consult_rules(&slot, &input, &observation);
        see(&slot, &observation, sample->began);
        write_verdict(&slot, frame);
    }
}

void judge_lost(struct table *table, struct row *row, uint64_t now) {
    struct rule_input input = {table, row, .now = (int64_t)now};
    for (size_t i = 0; i < table->catalogue->condition_count; i++) {
        struct slot slot = open_slot(table, row, i);
        struct observation observation;
        rule_begin(&observation, SYMPTOM_UNSEEN);
        if (slot.declared->options & PLUGIN_RAISED_WHEN_LOST) {
            observation.symptom = slot.state->was_clear ? SYMPTOM_PRESENT : SYMPTOM_UNSEEN;
            snprintf(observation.evidence, sizeof observation.evidence, "%s",
                     subject_place_words(row, "has vanished").text);
        }
        consult_rules(&slot, &input, &observation);
        if (observation.symptom != SYMPTOM_PRESENT) {
            observation.symptom = SYMPTOM_UNSEEN;
            if (!(slot.declared->options & PLUGIN_RAISED_WHEN_LOST))
                hold_observe(&slot.state->hold, false, now); /* a symptom must last anew */
        }
        see(&slot, &observation, now);
    }
}

void judge_stale(struct table *table, struct row *row, bool too_soon, uint64_t now) {
    const struct catalogue_table *catalogue = table->catalogue;
    for (size_t i = 0; i < catalogue->condition_count; i++) {
        struct slot slot = open_slot(table, row, i);
        struct observation observation;
        rule_begin(&observation, too_soon ? SYMPTOM_TOO_SOON : SYMPTOM_PRESENT);
        strcpy(observation.evidence, "its collector reports, but has had no sample of it in time");
        if (slot.declared->options & PLUGIN_RAISED_WHEN_STALE)
            see(&slot, &observation, now);
    }
}

void judge_silence(struct table *table, struct row *row) {
    for (size_t i = 0; i < table->catalogue->condition_count; i++) {
        struct slot slot = open_slot(table, row, i);
        see_nothing(&slot, false, slot.state->suspected);
    }
}
