/* Follows a port's counters from read to read, and through the losses of its link. */
#include "phy/port.h"

#include <math.h>
#include <stdio.h>

#include "phy/link_down.h"

/* The first read is only a baseline. Since an earlier collector's last one, the link may have
 * trained, and a loss of power leaves no count of that. */
void phy_port_init(struct phy_port *port) {
    *port = (struct phy_port){.burst_unread = true, .highest_bin = -1, .ratios = {NAN, NAN, NAN}};
    port->counters = port->earlier = phy_decode_counters(NULL);
    phy_module_unread(&port->module);
    phy_decode_retransmissions(NULL, port->retransmissions);
    phy_decode_diagnosis(NULL, &port->diagnosis);
}

void phy_port_see_link(struct phy_port *port, struct phy_link link, bool retrained) {
    bool changed = link.up != port->link.up || (link.up && link.lanes != port->link.lanes);
    /* Before the first read, a link that is up has not been seen to change. */
    if (retrained || (port->read_at ? changed : !link.up)) {
        port->lost = true;
        port->link_down_is_last = false;
        port->learnt = port->refused = 0;
    }
    port->link = link;
}

void phy_port_begin(struct phy_port *port, uint64_t now) {
    port->changed = port->lost || !port->link.up;
    port->burst_unread |= port->changed;
    port->held = !port->burst_unread;
    port->lost = false;
    port->read_at = now;
    port->reads++;
}

static uint64_t unrepaired(const struct phy_port *port, const struct phy_counters *counters) {
    uint64_t symbol = counters->errors[PHY_SYMBOL], effective = counters->errors[PHY_EFFECTIVE];
    if (port->link.retransmits || effective == PHY_NO_COUNT)
        return symbol;
    return symbol != PHY_NO_COUNT && symbol > effective ? symbol : effective;
}

static double gain(const struct phy_port *port, uint64_t earlier, uint64_t later) {
    if (earlier == PHY_NO_COUNT || later == PHY_NO_COUNT)
        return NAN;
    return (double)(port->cleared || later < earlier ? later : later - earlier);
}

static bool fell(uint64_t earlier, uint64_t later) {
    return earlier != PHY_NO_COUNT && later < earlier;
}

void phy_port_count(struct phy_port *port, struct phy_counters counters) {
    const struct phy_counters *earlier = &port->earlier;
    port->counters = counters;
    port->cleared = fell(earlier->milliseconds, counters.milliseconds);
    port->held &= !(port->cleared && port->link.hides_restarts);
    port->shuts_gate |= !port->held;
    double bits = gain(port, earlier->bits, counters.bits);
    if (counters.bits == PHY_NO_COUNT) /* mlx5 does not tell ethtool */
        bits = port->link.gigabits * (double)(port->read_at - port->earlier_at);
    for (size_t stage = 0; stage < PHY_STAGES; stage++)
        port->ratios[stage] =
            port->held && bits > 0
                ? gain(port, earlier->errors[stage], counters.errors[stage]) / bits
                : NAN;
    if (port->held && gain(port, unrepaired(port, earlier), unrepaired(port, &counters)) > 0)
        port->erred_at = port->read_at;
    if (counters.errors[PHY_RAW] != PHY_NO_COUNT || counters.errors[PHY_SYMBOL] != PHY_NO_COUNT) {
        port->earlier = counters;
        port->earlier_at = port->read_at;
        port->burst_unread = false;
    }
}

struct plugin_value phy_port_errors(const struct phy_port *port) {
    uint64_t count = unrepaired(port, &port->counters);
    if (count == PHY_NO_COUNT)
        return (struct plugin_value){0};
    return plugin_reading(count, (struct plugin_format){.source = port->link.retransmits});
}

struct plugin_value phy_port_take_gate(struct phy_port *port) {
    bool shut = port->shuts_gate || port->lost;
    port->shuts_gate &= !phy_port_errors(port).kind; /* the rule has yet to see the burst */
    return shut ? plugin_number(0) : (struct plugin_value){0};
}

bool phy_port_was_lit(const struct phy_port *port) {
    return port->link.up && !port->lost;
}

bool phy_port_explain_loss(const struct phy_port *port, const char *near, const char *far,
                           char words[PLUGIN_MAX_TEXT + 1]) {
    char reason[PHY_WORDS_SIZE];
    if (!phy_link_down_words(port->link_down, near, far, reason))
        return false;
    snprintf(words, PLUGIN_MAX_TEXT + 1, "%s time, %s",
             port->link_down_is_last ? "the last" : "an earlier", reason);
    return true;
}

bool phy_port_in_trouble(const struct phy_port *port, uint64_t window) {
    char words[PHY_WORDS_SIZE];
    return !port->link.up || (port->erred_at && port->read_at - port->erred_at < window) ||
           phy_module_judge(&port->module, true, words) >= PHY_ALARM;
}
