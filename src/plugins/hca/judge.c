/* The verdicts on a port. A verdict without the evidence for it is absent. */
#include "plugins/hca/judge.h"

#include <math.h>

#define ERROR_CLASS(id, error, class, ...) class,

static const char *const classes[MAD_ERROR_COUNT] = {MAD_ERRORS(ERROR_CLASS)};
static const struct plugin_value unknown;

/* What this sample brought. */
struct news {
    uint64_t gains[PORT_ERROR_FILES];
    bool has_state, has_errors, has_counters;
    bool went_down, stayed_up;
};

static struct news take_news(struct judge *judge, const struct evidence *evidence) {
    struct news news = {0};
    for (unsigned i = 0; i < PORT_ERROR_FILES; i++) {
        news.gains[i] = history_take(&judge->history, i, evidence->counters[i]);
        news.has_errors |= i < MAD_ERROR_COUNT && evidence->counters[i].kind;
    }
    for (unsigned i = 0; i < MAD_COUNTER_COUNT; i++)
        news.has_counters |= judge->history.counters[i].started;
    bool active = evidence->link->state == LINK_ACTIVE, stated = !isnan(evidence->link->state);
    /* A dead adapter may stay in sysfs, where every read of it then fails. */
    news.has_state = stated || (judge->down.was_well && !news.has_errors);
    news.went_down = stated && judge->active && !active;
    news.stayed_up = !stated || (judge->active && active);
    if (news.has_state)
        judge->active = active;
    return news;
}

/* A port that was never seen active is reported at once. The daemon withholds that unless it saw
 * the port active before this collector started. */
static struct plugin_value judge_down(struct judge *judge, const struct thresholds *limits,
                                      uint64_t now, const struct news *news) {
    if (!news->has_state)
        return unknown;
    return plugin_verdict(hold_update(&judge->down, limits->hold, now, !judge->active));
}

/* A loss of the link may show in the state, in the counter, or in both and a sample apart. Counting
 * each on its own and believing the higher never counts one twice. */
static struct plugin_value judge_flapping(struct judge *judge, const struct thresholds *limits,
                                          const struct evidence *evidence,
                                          const struct news *news) {
    uint64_t now = evidence->now, counted = news->gains[MAD_ERROR_LINK_DOWNED];
    bool has_counter = evidence->counters[MAD_ERROR_LINK_DOWNED].kind;
    if (!has_counter)
        counted = history_gain(&judge->driver_downs, evidence->driver_downs);
    double losses = fmax(window_add(&judge->seen_downs, limits->flap_window, now, news->went_down),
                         window_add(&judge->counted_downs, limits->flap_window, now, counted));
    if ((news->went_down || counted) && (losses >= limits->flaps || now < judge->flapping_until))
        judge->flapping_until = now + limits->flap_window;
    if (isnan(evidence->link->state) && !has_counter)
        return unknown;
    return plugin_verdict(now < judge->flapping_until);
}

static struct plugin_value judge_rate(struct judge *judge, const struct thresholds *limits,
                                      const struct evidence *evidence) {
    double gigabits = evidence->link->rate.gigabits;
    if (isnan(evidence->link->state) || (judge->active && !(gigabits > 0)))
        return unknown;
    if (judge->active)
        judge->best_gigabits = fmax(judge->best_gigabits, gigabits);
    double due =
        evidence->expected_gigabits > 0 ? evidence->expected_gigabits : judge->best_gigabits;
    bool slow = judge->active && gigabits < due;
    return plugin_verdict(hold_update(&judge->slow, limits->hold, evidence->now, slow));
}

/* Pulling a cable or training a link makes a burst of errors that says nothing of the link. */
static struct plugin_value judge_errors(struct judge *judge, const struct thresholds *limits,
                                        uint64_t now, const struct news *news) {
    static const uint64_t none[PORT_ERROR_FILES];
    const uint64_t *gains = news->stayed_up ? news->gains : none;
    double symbols =
        window_add(&judge->symbol_errors, limits->error_window, now, gains[MAD_ERROR_SYMBOL]);
    double others = window_add(&judge->link_errors, limits->error_window, now,
                               gains[MAD_ERROR_RECEIVE] + gains[MAD_ERROR_LINK_RECOVERY] +
                                   gains[MAD_ERROR_LOCAL_LINK_INTEGRITY] +
                                   gains[MAD_ERROR_EXCESSIVE_BUFFER_OVERRUN]);
    if (!news->has_errors)
        return unknown;
    return plugin_verdict(symbols > limits->symbol_errors || others > limits->link_errors);
}

static struct plugin_value judge_retries(struct judge *judge, const struct thresholds *limits,
                                         const struct evidence *evidence) {
    struct plugin_value silent = evidence->transport[TRANSPORT_sq_num_tree];
    struct plugin_value unready = evidence->transport[TRANSPORT_sq_num_rree];
    uint64_t gained = history_gain(&judge->retries[0], silent);
    gained |= history_gain(&judge->retries[1], unready);
    if (gained)
        judge->retries_until = evidence->now + limits->retry_window;
    return silent.kind || unready.kind ? plugin_verdict(evidence->now < judge->retries_until)
                                       : unknown;
}

static struct plugin_value count_errored_second(struct judge *judge,
                                                const struct evidence *evidence,
                                                const struct news *news) {
    bool errored = false;
    for (size_t i = 0; i < MAD_ERROR_COUNT; i++)
        errored |= news->gains[i] && strcmp(classes[i], "physical") == 0;
    errored &= evidence->now >= judge->next_errored_second;
    /* Half an interval of slack, as samples a second apart are not exactly so. */
    if (errored)
        judge->next_errored_second =
            evidence->now + PLUGIN_SECOND -
            (evidence->interval < PLUGIN_SECOND ? evidence->interval / 2 : PLUGIN_SECOND);
    return news->has_errors ? plugin_increment(errored) : unknown;
}

void judge_port(struct judge *judge, const struct thresholds *limits,
                const struct evidence *evidence, struct plugin_value *row) {
    struct news news = take_news(judge, evidence);
    row[PORT_DOWN] = judge_down(judge, limits, evidence->now, &news);
    row[PORT_FLAPPING] = judge_flapping(judge, limits, evidence, &news);
    row[PORT_RATE_DEGRADED] = judge_rate(judge, limits, evidence);
    row[PORT_LINK_ERRORS] = judge_errors(judge, limits, evidence->now, &news);
    row[PORT_FEC_ERRORS] = judge->fec_verdict;
    row[PORT_PAUSE_STORM] = judge->pause_verdict;
    row[PORT_RETRIES_EXCEEDED] = judge_retries(judge, limits, evidence);
    row[PORT_ERRORED_SECONDS] = count_errored_second(judge, evidence, &news);
    bool cleared = history_was_cleared(&judge->history);
    row[PORT_CLEARS] = news.has_counters ? plugin_increment(cleared) : unknown;
    row[PORT_COUNTER_OVERFLOW] = news.has_counters ? plugin_verdict(judge->history.stuck) : unknown;
}

void judge_traffic(struct judge *judge, const struct plugin_value *traffic) {
    for (unsigned i = 0; i < TRAFFIC_COLUMNS; i++)
        history_take(&judge->history, MAD_TRANSMIT_BYTES + i, traffic[i]);
}

static struct plugin_value judge_pauses(struct judge *judge, const struct thresholds *limits,
                                        uint64_t now, const struct plugin_value *pauses) {
    double microseconds = (double)(now - judge->pauses_read) / 1000;
    bool known = false, storm = false;
    for (size_t i = 0; i < PAUSE_COUNT; i++) {
        known |= pauses[i].kind != PLUGIN_VALUE_ABSENT;
        storm |=
            (double)history_gain(&judge->pauses[i], pauses[i]) > limits->pause_ratio * microseconds;
    }
    if (!known)
        return unknown;
    judge->pauses_read = now;
    return plugin_verdict(storm);
}

void judge_slow_sample(struct judge *judge, const struct thresholds *limits, uint64_t now,
                       const struct plugin_value *fec, const struct plugin_value *pauses) {
    struct history *history = &judge->history;
    uint32_t cleared = history->cleared; /* a link's retraining clears FEC's counters by itself */
    history_take(history, MAD_FEC_CORRECTED, fec[FEC_CORRECTED]);
    uint64_t lost = history_take(history, MAD_FEC_UNCORRECTABLE, fec[FEC_UNCORRECTABLE]);
    history->cleared = cleared;
    bool raised =
        window_add(&judge->fec_errors, limits->error_window, now, lost) > limits->fec_errors;
    judge->fec_verdict = fec[FEC_UNCORRECTABLE].kind ? plugin_verdict(raised) : unknown;
    judge->pause_verdict = judge_pauses(judge, limits, now, pauses);
}
