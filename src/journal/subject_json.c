/* A subject as JSON. Its times are monotonic, and are saved with both clocks: within a boot they
 * hold as they are, whatever the wall clock did, and across one the wall clock dates them. */
#include "journal/subject_json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"

/* One whose columns change in a later release starts afresh. */
static struct text_room name_rule(const struct plugin_rule *rule) {
    char whole[1024];
    snprintf(whole, sizeof whole, "%d %s %s", rule->kind, rule->table ? rule->table : "",
             rule->columns ? rule->columns : "");
    struct text_room name;
    snprintf(name.text, sizeof name.text, "%08x", text_hash(whole, strlen(whole)));
    return name;
}

/* A member that is missing reads as zero, false or empty, as most of a healthy subject's are. */
static json_t *without_zeros(json_t *object) {
    for (void *at = json_object_iter(object); at;) {
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        at = json_object_iter_next(object, at);
        if (json_is_false(value) || (json_is_number(value) && json_number_value(value) == 0) ||
            (json_is_array(value) && !json_array_size(value)) ||
            (json_is_object(value) && !json_object_size(value)))
            json_object_del(object, name);
    }
    return object;
}

static json_t *window_to_json(const struct window *window) {
    json_t *slices = json_array();
    for (size_t i = 0; window && i < window->count; i++)
        json_array_append_new(slices, json_pack("[I I f]", (json_int_t)window->slices[i].began,
                                                (json_int_t)window->slices[i].opened,
                                                window->slices[i].count));
    return slices;
}

static json_t *rule_to_json(const struct subject *subject, const struct catalogue_rule *rule,
                            const struct subject_rule *memory) {
    json_t *baselines = json_array();
    for (size_t i = 0; memory->based && i < catalogue_counted_columns(rule); i++)
        json_array_append_new(baselines,
                              memory->based >> i & 1
                                  ? json_integer((json_int_t)subject->baselines[rule->baseline + i])
                                  : json_null());
    return without_zeros(json_pack(
        "{so so sI sI sI sf sf sI si sb sb sb}", "window", window_to_json(memory->window),
        "baselines", baselines, "read_at", (json_int_t)memory->read_at, "gained_at",
        (json_int_t)memory->gained_at, "doubted_until", (json_int_t)memory->doubted_until, "best",
        memory->best, "least", memory->least, "expected", (json_int_t)memory->expected, "gate",
        memory->gate, "blind", memory->blind, "stuck", memory->stuck, "waived", memory->waived));
}

/* json_real() gives NULL for NaN, and the member is then left out. */
static json_t *raised_to_json(const struct condition *raised) {
    if (!raised)
        return NULL;
    return json_pack("{sf sI sf sI ss ss so* so* so* so* ss* ss* sI so* sb}", "growth_seconds",
                     raised->growth_seconds, "ack_since", (json_int_t)raised->ack.since,
                     "ack_growth", raised->ack.growth, "since", (json_int_t)raised->since, "title",
                     raised->title, "evidence", raised->evidence, "value", json_real(raised->value),
                     "limit", json_real(raised->limit), "gravity", json_real(raised->gravity),
                     "tolerance", json_real(raised->tolerance), "shares", raised->shares, "why",
                     raised->why, "ack_made", (json_int_t)raised->ack.made, "ack_gravity",
                     json_real(raised->ack.gravity), "ack_outgrown", raised->ack.outgrown);
}

static json_t *condition_to_json(const struct row *row, size_t index) {
    const struct catalogue_table *table = row->table;
    const struct subject_condition *state = &row->subject->conditions[index];
    size_t column = table->conditions[index], first = table->places[column].rule;
    size_t rule_count = table->declared->columns[column].rule_count;
    if (!rule_count && !state->raised && !state->ever_clear)
        return NULL;
    json_t *rules = json_object();
    for (size_t i = first; i < first + rule_count; i++)
        json_object_set_new(rules, name_rule(table->rules[i].declared).text,
                            rule_to_json(row->subject, &table->rules[i], &row->subject->rules[i]));
    return without_zeros(json_pack("{sb sb so* so}", "was_clear", state->was_clear, "ever_clear",
                                   state->ever_clear, "raised", raised_to_json(state->raised),
                                   "rules", rules));
}

/* Oldest first. */
static json_t *names_to_json(const struct subject_name *former) {
    json_t *names = json_array();
    for (size_t i = 0; former && i < SUBJECT_FORMER_NAMES && former[i].name; i++)
        json_array_insert_new(names, 0,
                              json_pack("[s I]", former[i].name, (json_int_t)former[i].until));
    return names;
}

json_t *subject_to_json(const struct row *row, const struct moment *moment) {
    const struct catalogue_table *table = row->table;
    const struct plugin_column *columns = table->declared->columns;
    const struct subject *subject = row->subject;
    json_t *values = json_object(), *conditions = json_object();
    for (size_t i = 0; i < table->kept_count; i++) {
        const struct subject_value *value = &subject->values[i];
        if (value->known)
            json_object_set_new(values, columns[table->kept[i]].name,
                                value->text ? json_string(value->text) : json_real(value->number));
    }
    for (size_t i = 0; i < table->condition_count; i++)
        json_object_set_new(conditions, columns[table->conditions[i]].name,
                            condition_to_json(row, i));
    return without_zeros(json_pack(
        "{so ss ss sI sI ss* sb sI sb so so}", "former", names_to_json(subject->former), "host",
        moment->host, "boot", moment->boot, "now", (json_int_t)moment->now, "wall",
        (json_int_t)moment->wall, "words", subject->words, "lost",
        subject->presence == SUBJECT_LOST, "since", (json_int_t)subject->since, "earlier_boot",
        subject->earlier_boot, "values", values, "conditions", conditions));
}

/* Two of these can be added or subtracted. */
#define FARTHEST (INT64_MAX / 4)

struct restoring {
    struct table *table;
    struct subject *subject;
    bool same_boot;
    int64_t now;
    int64_t shift;         /* from a saved monotonic time to one of this boot */
    int64_t watched_until; /* monotonic */
};

static int64_t clamp(int64_t time, int64_t most) {
    return time < -FARTHEST ? -FARTHEST : time > most ? most : time;
}

static int64_t integer_of(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

static double number_of(const json_t *object, const char *name, double otherwise) {
    const json_t *number = json_object_get(object, name);
    return json_is_number(number) ? json_number_value(number) : otherwise;
}

static bool flag_of(const json_t *object, const char *name) {
    return json_is_true(json_object_get(object, name));
}

static bool has_text(const json_t *object, const char *name, const char *text) {
    const char *own = json_string_value(json_object_get(object, name));
    return own && strcmp(own, text) == 0;
}

static char *copy_text(const json_t *text, const char *otherwise) {
    char printable[PLUGIN_MAX_TEXT + 1];
    if (!json_is_string(text))
        return otherwise ? memory_text(otherwise) : NULL;
    text_printable(printable, sizeof printable, json_string_value(text));
    return memory_text(printable);
}

static int64_t shifted(const struct restoring *restoring, const json_t *time) {
    return clamp(json_integer_value(time), FARTHEST) + restoring->shift;
}

static int64_t past_time(const struct restoring *restoring, const json_t *time) {
    return clamp(shifted(restoring, time), restoring->now);
}

static struct window *window_from_json(const struct restoring *restoring, const json_t *slices) {
    if (!json_array_size(slices))
        return NULL;
    struct window *window = memory_new(1, sizeof *window);
    for (size_t i = 0; i < json_array_size(slices) && i < PLUGIN_COUNT(window->slices); i++) {
        const json_t *slice = json_array_get(slices, i);
        window->slices[window->count++] =
            (struct window_slice){past_time(restoring, json_array_get(slice, 0)),
                                  past_time(restoring, json_array_get(slice, 1)),
                                  json_number_value(json_array_get(slice, 2))};
    }
    return window;
}

static void rule_from_json(const struct restoring *restoring, size_t index, const json_t *saved) {
    const struct catalogue_rule *rule = &restoring->table->catalogue->rules[index];
    struct subject_rule *memory = &restoring->subject->rules[index];
    const struct plugin_table *source = restoring->table->siblings[rule->table].catalogue->declared;
    bool counters_go_on = restoring->same_boot || (source->options & PLUGIN_OUTLASTS_BOOT);
    *memory = (struct subject_rule){
        .window = window_from_json(restoring, json_object_get(saved, "window")),
        .read_at = past_time(restoring, json_object_get(saved, "read_at")),
        .gained_at = past_time(restoring, json_object_get(saved, "gained_at")),
        .best = number_of(saved, "best", 0),
        .least = number_of(saved, "least", 0),
        .expected = (uint32_t)integer_of(saved, "expected"),
        .gate = counters_go_on ? (uint8_t)integer_of(saved, "gate") : GATE_UNKNOWN,
        .blind = flag_of(saved, "blind"),
        .stuck = flag_of(saved, "stuck"),
        .waived = flag_of(saved, "waived")};
    if (integer_of(saved, "doubted_until"))
        memory->doubted_until = shifted(restoring, json_object_get(saved, "doubted_until"));
    if (!memory->blind && restoring->watched_until > memory->read_at)
        memory->read_at = restoring->watched_until;
    const json_t *baselines = json_object_get(saved, "baselines");
    for (size_t i = 0; i < catalogue_counted_columns(rule); i++) {
        if (!counters_go_on || !json_is_integer(json_array_get(baselines, i)))
            continue;
        memory->based |= 1U << i;
        restoring->subject->baselines[rule->baseline + i] =
            (uint64_t)json_integer_value(json_array_get(baselines, i));
    }
}

static struct condition *raised_from_json(size_t column, const json_t *saved) {
    if (!json_is_object(saved))
        return NULL;
    const char *shares = json_string_value(json_object_get(saved, "shares"));
    struct condition *raised = memory_new(1, sizeof *raised);
    *raised = (struct condition){
        .column = column,
        .since = (uint64_t)integer_of(saved, "since"),
        .title = copy_text(json_object_get(saved, "title"), ""),
        .evidence = copy_text(json_object_get(saved, "evidence"), ""),
        .value = number_of(saved, "value", NAN),
        .limit = number_of(saved, "limit", NAN),
        .unconfirmed = true,
        .gravity = number_of(saved, "gravity", 1),
        .tolerance = number_of(saved, "tolerance", 1),
        .shares = shares ? memory_text(shares) : NULL,
        .acknowledged = json_is_string(json_object_get(saved, "why")),
        .why = copy_text(json_object_get(saved, "why"), NULL),
        .growth_seconds = number_of(saved, "growth_seconds", 0),
        .ack = {(uint64_t)integer_of(saved, "ack_made"), (uint64_t)integer_of(saved, "ack_since"),
                number_of(saved, "ack_gravity", 1), number_of(saved, "ack_growth", 0),
                flag_of(saved, "ack_outgrown")}};
    return raised;
}

static void condition_from_json(const struct restoring *restoring, size_t index,
                                const json_t *conditions) {
    const struct catalogue_table *table = restoring->table->catalogue;
    size_t column = table->conditions[index], first = table->places[column].rule;
    const struct plugin_column *declared = &table->declared->columns[column];
    const json_t *saved = json_object_get(conditions, declared->name);
    bool goes_on = restoring->same_boot || (table->declared->options & PLUGIN_OUTLASTS_BOOT);
    restoring->subject->conditions[index] = (struct subject_condition){
        .raised = raised_from_json(column, json_object_get(saved, "raised")),
        .was_clear = goes_on && flag_of(saved, "was_clear"),
        .ever_clear = flag_of(saved, "ever_clear")};
    for (size_t i = first; i < first + declared->rule_count; i++) {
        const json_t *rule = json_object_get(json_object_get(saved, "rules"),
                                             name_rule(table->rules[i].declared).text);
        if (rule)
            rule_from_json(restoring, i, rule);
    }
}

static void values_from_json(const struct restoring *restoring, const json_t *values) {
    const struct catalogue_table *table = restoring->table->catalogue;
    for (size_t i = 0; i < table->kept_count; i++) {
        const struct plugin_column *column = &table->declared->columns[table->kept[i]];
        const json_t *value = json_object_get(values, column->name);
        if (column->type == PLUGIN_TEXT ? json_is_string(value) : json_is_number(value))
            restoring->subject->values[i] =
                (struct subject_value){true, json_number_value(value), copy_text(value, NULL)};
    }
}

static void names_from_json(struct subject *subject, const json_t *names) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *pair = json_array_get(names, i);
        char *name = copy_text(json_array_get(pair, 0), "");
        subject_add_former_name(subject, name,
                                (uint64_t)json_integer_value(json_array_get(pair, 1)));
        free(name);
    }
}

/* The monotonic time at which the wall clock said `wall`. A clock that went back gives now. */
static int64_t monotonic_at(const struct moment *moment, int64_t wall) {
    int64_t age = (int64_t)moment->wall - clamp(wall, (int64_t)moment->wall);
    return (int64_t)moment->now - clamp(age, FARTHEST);
}

void subject_from_json(struct table *table, struct row *row, const json_t *state,
                       const struct moment *moment, uint64_t watched_until) {
    subject_free(table->catalogue, subject_detach(table, row));
    struct subject *subject = subject_of(table, row);
    int64_t saved_now = clamp(integer_of(state, "now"), FARTHEST);
    struct restoring restoring = {table, subject, has_text(state, "boot", moment->boot),
                                  (int64_t)moment->now,
                                  .watched_until = monotonic_at(moment, (int64_t)watched_until)};
    if (!restoring.same_boot || saved_now > restoring.now)
        restoring.shift = monotonic_at(moment, integer_of(state, "wall")) - saved_now;
    subject->words = copy_text(json_object_get(state, "words"), NULL);
    subject->presence = flag_of(state, "lost") ? SUBJECT_LOST : SUBJECT_REMEMBERED;
    subject->since = past_time(&restoring, json_object_get(state, "since"));
    subject->earlier_boot = !restoring.same_boot || flag_of(state, "earlier_boot");
    subject->foreign = !restoring.same_boot && !has_text(state, "host", moment->host);
    names_from_json(subject, json_object_get(state, "former"));
    subject->restored = subject->stored = true;
    values_from_json(&restoring, json_object_get(state, "values"));
    for (size_t i = 0; i < table->catalogue->condition_count; i++)
        condition_from_json(&restoring, i, json_object_get(state, "conditions"));
    subject_republish(table, subject);
    int64_t drift = monotonic_at(moment, integer_of(state, "wall")) - saved_now;
    if (restoring.same_boot && llabs(drift) >= CLOCK_STEP)
        subject_resave(table, subject, SUBJECT_SAVE_NOW);
}
