/* The tables are sparse, so a port of which nothing is known gets no row. */
#include "phy/rows.h"

#include <math.h>
#include <string.h>

#include "phy/columns.h"
#include "phy/link_down.h"

static struct plugin_value count_value(uint64_t count) {
    if (count == PHY_NO_COUNT)
        return (struct plugin_value){0};
    return plugin_reading(count, (struct plugin_format){0});
}

struct plugin_value phy_number(double number) {
    return !isnan(number) ? plugin_number(number) : (struct plugin_value){0};
}

static struct plugin_value text_value(const char *text) {
    return plugin_text(*text ? text : NULL);
}

/* Counters that were cleared may have passed their last reading again, which would hide the clear.
 * A reading of zero before this one shows it. */
static void submit(const struct plugin_host *host, struct plugin_sample sample, bool cleared,
                   const struct plugin_value *values, size_t count) {
    struct plugin_value zeros[PHY_DETAIL_COLUMNS];
    memcpy(zeros, values, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        zeros[i].count = zeros[i].kind == PLUGIN_VALUE_READING ? 0 : zeros[i].count;
    sample.values = zeros;
    if (cleared)
        host->submit(&sample);
    sample.values = values;
    host->submit(&sample);
}

static void submit_port(const struct plugin_host *host, struct plugin_sample sample,
                        const struct phy_port *port, const char *link_down) {
    const struct phy_module *module = &port->module;
    struct plugin_value values[PHY_COLUMNS] = {
        [PHY_COLUMN_BITS] = count_value(port->counters.bits),
        [PHY_COLUMN_VENDOR] = text_value(module->vendor),
        [PHY_COLUMN_PART] = text_value(module->part),
        [PHY_COLUMN_SERIAL] = text_value(module->serial),
        [PHY_COLUMN_TYPE] = text_value(module->type),
        [PHY_COLUMN_LENGTH] = text_value(module->length),
        [PHY_COLUMN_TEMPERATURE] = phy_number(module->values[PHY_TEMPERATURE][0]),
        [PHY_COLUMN_LINK_DOWN] = text_value(link_down),
    };
    for (size_t stage = 0; stage < PHY_STAGES; stage++)
        values[PHY_COLUMN_ERRORS + stage] = count_value(port->counters.errors[stage]);
    submit(host, sample, port->cleared, values, PHY_COLUMNS);
}

static void submit_detail(const struct plugin_host *host, struct plugin_sample sample,
                          const struct phy_port *port, const char *link_down) {
    struct plugin_value values[PHY_DETAIL_COLUMNS] = {
        [PHY_DETAIL_CODE] = phy_number(port->diagnosis.code),
        [PHY_DETAIL_DIAGNOSIS] = text_value(port->diagnosis.text),
        [PHY_DETAIL_LINK_DOWN] = text_value(link_down),
        [PHY_DETAIL_VOLTAGE] = phy_number(port->module.values[PHY_VOLTAGE][0]),
    };
    for (size_t stage = 0; stage < PHY_STAGES; stage++)
        values[PHY_DETAIL_RATIOS + stage] = phy_number(port->ratios[stage]);
    for (size_t i = 0; i < PHY_RETRANSMISSIONS; i++)
        values[PHY_DETAIL_RETRANSMISSIONS + i] = count_value(port->retransmissions[i]);
    if (port->highest_bin >= 0) {
        values[PHY_DETAIL_HIGHEST_BIN] = plugin_number(port->highest_bin);
        values[PHY_DETAIL_MOST_SYMBOLS] = plugin_number(port->bins.symbols[port->highest_bin]);
    }
    for (size_t i = 0; i < (size_t)PHY_MEASURES * PHY_LIMITS; i++)
        values[PHY_DETAIL_LIMITS + i] =
            phy_number(port->module.limits[i / PHY_LIMITS][i % PHY_LIMITS]);
    sample.table += PHY_TABLE_DETAIL;
    submit(host, sample, false, values, PHY_DETAIL_COLUMNS);
}

static void submit_lanes(const struct plugin_host *host, struct plugin_sample sample,
                         const struct phy_port *port) {
    size_t key = 0;
    while (sample.keys[key])
        key++;
    sample.table += PHY_TABLE_LANES;
    unsigned counted = port->link.up && port->link.lanes ? port->link.lanes : port->lanes.count;
    for (size_t lane = 0; lane < PHY_LANES; lane++) {
        struct plugin_value values[PHY_LANE_COLUMNS] = {
            count_value(lane < counted ? port->counters.lane_errors[lane] : PHY_NO_COUNT)};
        for (size_t i = 0; i < PHY_LANE_COLUMNS - PHY_LANE_RECEIVED; i++)
            values[PHY_LANE_RECEIVED + i] = phy_number(port->module.values[PHY_RECEIVED + i][lane]);
        const char name[] = {(char)('0' + lane), '\0'};
        sample.keys[key] = name;
        submit(host, sample, port->cleared, values, PHY_LANE_COLUMNS);
    }
}

void phy_rows_submit(const struct plugin_host *host, struct plugin_sample sample,
                     const struct phy_port *port, bool detailed) {
    char link_down[PHY_WORDS_SIZE] = "";
    if (port->link_down_is_last)
        phy_link_down_words(port->link_down, "this end", "the far end", link_down);
    submit_port(host, sample, port, link_down);
    if (!detailed)
        return;
    submit_detail(host, sample, port, link_down);
    submit_lanes(host, sample, port);
}
