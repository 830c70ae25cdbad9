/* Judges a module by its own alarm limits, and a cable by the light at its two ends. */
#include "phy/module.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"

#define DARK_WATTS 1.001e-6 /* -30 dBm, which modules show for no light at all */

/* In dB. No short-reach standard allows a channel more loss than the first. A sender is weak within
 * the second of its lower limit, or the third below its strongest lane. */
#define MOST_LOSS 4.0
#define NEAR_LIMIT 1.0
#define BELOW_OTHERS 3.0

struct phy_lanes phy_first_lanes(unsigned count) {
    struct phy_lanes lanes = {.count = (uint8_t)(count < PHY_LANES ? count : PHY_LANES)};
    for (uint8_t lane = 0; lane < lanes.count; lane++)
        lanes.sending[lane] = lanes.receiving[lane] = lane;
    return lanes;
}

void phy_module_unread(struct phy_module *module) {
    module->presence = PHY_UNREAD;
    for (size_t measure = 0; measure < PHY_MEASURES; measure++) {
        module->limits[measure][PHY_HIGH] = module->limits[measure][PHY_LOW] = NAN;
        for (size_t lane = 0; lane < PHY_LANES; lane++)
            module->values[measure][lane] = NAN;
    }
}

void phy_module_set_length(struct phy_module *module, uint8_t code, bool is_cmis) {
    double metres = is_cmis ? (code & 0x3f) * pow(10, code >> 6) / 10 : code;
    *module->length = '\0';
    if (metres > 0)
        snprintf(module->length, sizeof module->length, "%g m", metres);
}

void phy_module_set_limits(struct phy_module *module, enum phy_measure measure, double high,
                           double low) {
    module->limits[measure][PHY_HIGH] = high > low ? high : NAN;
    module->limits[measure][PHY_LOW] = high > low ? low : NAN;
}

/* A module that answers has a supply, so it is neither at 0 V nor at the top of its scale. One that
 * does not measure that may still measure the rest. */
void phy_module_end_reading(struct phy_module *module) {
    double *volts = &module->values[PHY_VOLTAGE][0], *celsius = &module->values[PHY_TEMPERATURE][0];
    module->presence = PHY_ACTIVE;
    if (*volts >= UINT16_MAX / 1e4 || (*volts == 0 && *celsius == 0))
        phy_module_unread(module);
    else if (*volts == 0)
        *volts = NAN;
}

/* A module may have fewer optical lanes than electrical ones, and shows nothing on the rest. */
void phy_module_select(struct phy_module *module, struct phy_lanes lanes) {
    double all[PHY_MEASURES][PHY_LANES];
    memcpy(all, module->values, sizeof all);
    for (size_t lane = 0; lane < PHY_LANES; lane++) {
        bool used = lane < lanes.count;
        double received = used ? all[PHY_RECEIVED][lanes.receiving[lane]] : NAN;
        double sent = used ? all[PHY_SENT][lanes.sending[lane]] : NAN;
        double bias = used ? all[PHY_BIAS][lanes.sending[lane]] : NAN;
        bool is_there = received > DARK_WATTS || sent > DARK_WATTS || bias > 0;
        module->values[PHY_RECEIVED][lane] = is_there ? received : NAN;
        module->values[PHY_SENT][lane] = is_there ? sent : NAN;
        module->values[PHY_BIAS][lane] = is_there ? bias : NAN;
    }
}

void phy_module_drop_dark_lanes(struct phy_module *module) {
    for (size_t lane = 0; lane < PHY_LANES; lane++)
        if (module->values[PHY_RECEIVED][lane] <= DARK_WATTS)
            module->values[PHY_RECEIVED][lane] = module->values[PHY_SENT][lane] =
                module->values[PHY_BIAS][lane] = NAN;
}

static double decibels(double ratio) {
    return 10 * log10(fmax(ratio, 1e-4));
}

static double dbm(double watts) {
    return decibels(watts * 1e3);
}

static double strongest(const struct phy_module *module, enum phy_measure measure) {
    double most = NAN;
    for (size_t lane = 0; lane < PHY_LANES; lane++)
        most = fmax(most, module->values[measure][lane]);
    return most;
}

/* A link that is up has light. So if no lane shows any, the module does not measure it, whatever it
 * claims, or the link has only just gone down. */
static bool is_measured(const struct phy_module *module, enum phy_measure measure) {
    return strongest(module, measure) > (measure == PHY_BIAS ? 0 : DARK_WATTS);
}

static struct text_room spell(enum phy_measure measure, double value) {
    struct text_room room;
    if (measure == PHY_TEMPERATURE)
        snprintf(room.text, sizeof room.text, "%.1f C", value);
    else if (measure == PHY_VOLTAGE)
        snprintf(room.text, sizeof room.text, "%.3f V", value);
    else if (measure == PHY_BIAS)
        snprintf(room.text, sizeof room.text, "%.2f mA", value * 1e3);
    else
        snprintf(room.text, sizeof room.text, "%.1f dBm", dbm(value));
    return room;
}

struct excess {
    double share; /* of the range between the limits, which for light is in dB */
    enum phy_measure measure;
    size_t lane;
    enum phy_limit limit;
};

static double on_scale(enum phy_measure measure, double value) {
    return measure == PHY_RECEIVED || measure == PHY_SENT ? dbm(value) : value;
}

/* Returns whether any lane could be compared. */
static bool compare(const struct phy_module *module, enum phy_measure measure,
                    struct excess *worst) {
    double high = on_scale(measure, module->limits[measure][PHY_HIGH]);
    double low = on_scale(measure, module->limits[measure][PHY_LOW]);
    bool compared = false;
    for (size_t lane = 0; lane < PHY_LANES && !isnan(module->limits[measure][PHY_HIGH]); lane++) {
        if (isnan(module->values[measure][lane]))
            continue;
        double value = on_scale(measure, module->values[measure][lane]);
        double share = fmax(value - high, low - value) / (high - low);
        if (share > worst->share)
            *worst = (struct excess){share, measure, lane, value > high ? PHY_HIGH : PHY_LOW};
        compared = true;
    }
    return compared;
}

static void describe(const struct phy_module *module, struct excess excess, char *words) {
    static const char *const VERBS[PHY_MEASURES] = {"is at", "is supplied with", "receives",
                                                    "sends", "has a bias of"};
    char lane[16] = "";
    if (excess.measure >= PHY_RECEIVED)
        snprintf(lane, sizeof lane, "lane %zu of ", excess.lane % PHY_LANES);
    snprintf(words, PHY_WORDS_SIZE, "%s%s%s %s %.16s; its %s limit is %.16s", lane,
             *module->serial ? "module " : "the module", module->serial, VERBS[excess.measure],
             spell(excess.measure, module->values[excess.measure][excess.lane]).text,
             excess.limit == PHY_HIGH ? "upper" : "lower",
             spell(excess.measure, module->limits[excess.measure][excess.limit]).text);
}

enum phy_verdict phy_module_judge(const struct phy_module *module, bool link_up,
                                  char words[PHY_WORDS_SIZE]) {
    if (module->presence != PHY_ACTIVE)
        return module->presence == PHY_UNREAD ? PHY_UNKNOWN : PHY_FINE;
    struct excess worst = {0};
    bool compared = false, has_light = false, saw_light = false;
    for (enum phy_measure measure = 0; measure < PHY_MEASURES; measure++) {
        bool is_light = measure >= PHY_RECEIVED;
        bool judged = (!is_light || (link_up && is_measured(module, measure))) &&
                      compare(module, measure, &worst);
        compared |= judged;
        /* Darkness is no sign that light which was too weak is back. */
        has_light |= measure == PHY_RECEIVED && !isnan(module->limits[measure][PHY_LOW]);
        saw_light |= measure == PHY_RECEIVED && judged;
    }
    if (worst.share > 0) {
        describe(module, worst, words);
        return worst.measure >= PHY_RECEIVED ? PHY_LIGHT_ALARM : PHY_ALARM;
    }
    return compared && has_light == saw_light ? PHY_FINE : PHY_UNKNOWN;
}

struct suspect {
    double gravity; /* in dB */
    bool weak;      /* else the light is lost on the way */
    size_t sender, lane;
};

static struct suspect examine(const struct phy_module *const ends[2], size_t sender, size_t lane) {
    const struct phy_module *from = ends[sender], *to = ends[!sender];
    double watts = from->values[PHY_SENT][lane], arriving = to->values[PHY_RECEIVED][lane];
    if (isnan(watts) || isnan(arriving) || !is_measured(from, PHY_SENT) ||
        !is_measured(to, PHY_RECEIVED))
        return (struct suspect){0};
    double sent = dbm(watts), received = dbm(arriving);
    double weakness = dbm(strongest(from, PHY_SENT)) - BELOW_OTHERS - sent;
    if (!isnan(from->limits[PHY_SENT][PHY_LOW]))
        weakness = fmax(weakness, dbm(from->limits[PHY_SENT][PHY_LOW]) + NEAR_LIMIT - sent);
    double loss = sent - received - MOST_LOSS;
    return (struct suspect){fmax(weakness, loss), weakness >= loss, sender, lane};
}

bool phy_module_blame(const struct phy_module *const ends[2], const char *const names[2],
                      char words[PHY_WORDS_SIZE]) {
    struct suspect worst = {0};
    for (size_t i = 0; i < (size_t)2 * PHY_LANES; i++) {
        struct suspect suspect = examine(ends, i % 2, i / 2);
        worst = suspect.gravity > worst.gravity ? suspect : worst;
    }
    if (worst.gravity <= 0)
        return false;
    snprintf(words, PHY_WORDS_SIZE, "%s: lane %zu leaves %.20s at %.1f dBm and arrives at %.1f dBm",
             worst.weak ? "the sender is weak" : "light is lost on the way", worst.lane,
             names[worst.sender], dbm(ends[worst.sender]->values[PHY_SENT][worst.lane]),
             dbm(ends[!worst.sender]->values[PHY_RECEIVED][worst.lane]));
    return true;
}
