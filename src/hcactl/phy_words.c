/* Light is given in dBm, as modules' data sheets and mlxlink give it. */
#include "hcactl/phy_words.h"

#include <stdio.h>

#include "common/text.h"
#include "plugin.h"

double phy_words_dbm(double watts) {
    return isnan(watts) ? NAN : 10 * log10(fmax(watts * 1e3, 1e-4));
}

static void add(struct buffer *line, const char *before, const char *text, const char *after) {
    if (*text)
        buffer_format(line, "%s%s%s%s", line->length ? ", " : "", before, text, after);
}

static void add_number(struct buffer *line, const char *before, double number, int decimals,
                       const char *after) {
    char text[32];
    snprintf(text, sizeof text, "%.*f", decimals, number);
    add(line, before, isnan(number) ? "" : text, after);
}

static void add_count(struct buffer *line, double count, const char *after) {
    add(line, "", isnan(count) ? "" : text_number(count).text, after);
}

void phy_words_module(struct buffer *line, const json_t *values) {
    add(line, "", member_text(values, "vendor"), "");
    add(line, "part ", member_text(values, "part"), "");
    add(line, "serial ", member_text(values, "serial"), "");
    add(line, "", member_text(values, "type"), "");
    add(line, "", member_text(values, "length"), "");
    add_number(line, "", member_number(values, "temperature_celsius"), 1, " C");
    add_number(line, "", member_number(values, "voltage_volts"), 2, " V");
}

void phy_words_lane(struct buffer *line, const json_t *values) {
    add_number(line, "receives ", phy_words_dbm(member_number(values, "receive_power_watts")), 1,
               " dBm");
    add_number(line, "sends ", phy_words_dbm(member_number(values, "transmit_power_watts")), 1,
               " dBm");
    add_number(line, "bias ", 1e3 * member_number(values, "bias_amperes"), 1, " mA");
    add_count(line, member_number(values, "raw_errors"), " raw errors");
}

void phy_words_bit_errors(struct buffer *line, const json_t *values) {
    static const char *const STAGES[] = {"raw", "effective", "symbol"};
    for (size_t i = 0; i < PLUGIN_COUNT(STAGES); i++) {
        char name[24], after[48];
        snprintf(name, sizeof name, "%s_ratio", STAGES[i]);
        double ratio = member_number(values, name);
        if (ratio > 0)
            snprintf(after, sizeof after, " %s errors (lately %.1e)", STAGES[i], ratio);
        else
            snprintf(after, sizeof after, " %s errors", STAGES[i]);
        snprintf(name, sizeof name, "%s_errors", STAGES[i]);
        add_count(line, member_number(values, name), after);
    }
    if (line->length && member_number(values, "received_bits") > 0)
        buffer_format(line, " in %.1e bits", member_number(values, "received_bits"));
}

void phy_words_recovery(struct buffer *line, const json_t *values) {
    add_number(line, "FEC histogram up to bin ", member_number(values, "fec_highest_bin"), 0, "");
    add_count(line, member_number(values, "retransmissions"), " retransmissions");
    add_count(line, member_number(values, "rejected_codewords"), " codewords rejected");
}
