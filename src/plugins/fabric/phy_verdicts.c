/* A read of registers is judged in the cycle after it, which shows whether the link held. */
#include "plugins/fabric/phy_verdicts.h"

#include "phy/link_down.h"
#include "phy/port.h"

static const char *const END_NAMES[] = {"the first end", "the second end"};

static const char *blame(struct arena *arena, const struct cable *cable) {
    const struct phy_port *one = cable->ends[0].phy, *other = cable->ends[1].phy;
    char words[PHY_WORDS_SIZE];
    if (!one || !other || !phy_port_was_lit(one) || !phy_port_was_lit(other) ||
        !phy_module_blame((const struct phy_module *[]){&one->module, &other->module}, END_NAMES,
                          words))
        return NULL;
    return arena_text(arena, words);
}

/* An end that had the alarm must itself be seen well again, so which did is saved. */
static struct plugin_value judge_modules(struct arena *arena, struct cable *cable,
                                         const char *blamed) {
    const char *evidence = NULL;
    bool fine = false, of_light = false;
    for (size_t side = 0; side < 2; side++) {
        struct cable_end *end = &cable->ends[side];
        char words[PHY_WORDS_SIZE];
        enum phy_verdict verdict =
            end->phy ? phy_module_judge(&end->phy->module, phy_port_was_lit(end->phy), words)
                     : PHY_UNKNOWN;
        if (verdict != PHY_UNKNOWN)
            end->alarmed = verdict != PHY_FINE;
        fine |= verdict == PHY_FINE;
        of_light |= verdict == PHY_LIGHT_ALARM;
        if (verdict >= PHY_ALARM && !evidence)
            evidence = arena_format(arena, "at %s, %s", END_NAMES[side], words);
        else if (verdict == PHY_ALARM || (verdict == PHY_LIGHT_ALARM && !blamed))
            evidence = arena_format(arena, "%s; at %s, %s", evidence, END_NAMES[side], words);
    }
    if (evidence)
        return plugin_evidence(of_light && blamed ? arena_format(arena, "%s; %s", evidence, blamed)
                                                  : evidence);
    return fine && !cable->ends[0].alarmed && !cable->ends[1].alarmed ? plugin_verdict(false)
                                                                      : (struct plugin_value){0};
}

/* An end that has been asked since the last loss is preferred. */
static const char *explain_last_loss(struct arena *arena, const struct cable *cable) {
    char words[PLUGIN_MAX_TEXT + 1];
    for (size_t i = 0; i < 4; i++) {
        const struct phy_port *port = cable->ends[i % 2].phy;
        if (port && (port->link_down_is_last || i >= 2) &&
            phy_port_explain_loss(port, END_NAMES[i % 2], END_NAMES[!(i % 2)], words))
            return arena_text(arena, words);
    }
    return NULL;
}

void phy_verdicts_give(struct arena *arena, struct cable *cable, struct plugin_value *values) {
    static const char *const ALARMED[] = {"none", "first", "second", "first second"};
    for (size_t side = 0; side < 2; side++) {
        struct phy_port *port = cable->ends[side].phy;
        if (!port)
            continue;
        values[CABLE_PHY_ERRORS + side] = phy_port_errors(port);
        values[CABLE_PHY_HELD + side] = phy_port_take_gate(port);
        values[CABLE_SERIAL + side] =
            plugin_text(*port->module.serial ? port->module.serial : NULL);
    }
    const char *blamed = blame(arena, cable);
    values[CABLE_BLAME] = plugin_text(blamed);
    values[CABLE_LAST_DOWN] = plugin_text(explain_last_loss(arena, cable));
    values[CABLE_MODULE_ALARM] = judge_modules(arena, cable, blamed);
    values[CABLE_ALARMED] =
        plugin_text(ALARMED[cable->ends[0].alarmed + 2 * cable->ends[1].alarmed]);
}

const char *phy_verdicts_explain_loss(struct arena *arena, const struct cable_end *end) {
    const struct phy_port *port = end->phy;
    char words[PHY_WORDS_SIZE];
    if (!port || port->lost || port->link.up)
        return "";
    const char *reason = port->link_down_is_last && phy_link_down_words(port->link_down, "this end",
                                                                        "the far end", words)
                             ? arena_format(arena, "; %s", words)
                             : "";
    return port->diagnosis.code > 0 && *port->diagnosis.text
               ? arena_format(arena, "%s; the firmware says: %s", reason, port->diagnosis.text)
               : reason;
}
