/* Bytes are numbered as the two standards number them within a page. */
#include "phy/eeprom.h"

#include <math.h>
#include <stdio.h>

#include "phy/bytes.h"

enum { NO_CONNECTOR = 0x23, PASSIVE_COPPER = 0x0a, EQUALISED_COPPER, LAST_COPPER = 0x0f };

static const struct standard {
    bool is_cmis;
    uint8_t flat_bit;                                /* of byte 2: it has no page but 0 */
    uint8_t vendor, part, serial, length, connector; /* in the identity */
    uint8_t technology, technology_shift;
    uint8_t lane_count;
    enum eeprom_span monitors, lanes, limits;
    uint8_t values_at[PHY_MEASURES], limits_at[PHY_MEASURES];
} SFF_8636 = {false,
              1 << 2,
              148,
              168,
              196,
              146,
              130,
              147,
              4,
              4,
              EEPROM_SFF_MONITORS,
              EEPROM_SFF_MONITORS,
              EEPROM_SFF_LIMITS,
              {22, 26, 34, 50, 42},
              {128, 144, 176, 192, 184}},
  CMIS = {true,
          1 << 7,
          129,
          148,
          166,
          202,
          203,
          212,
          0,
          PHY_LANES,
          EEPROM_CMIS_MONITORS,
          EEPROM_CMIS_LANES,
          EEPROM_CMIS_LIMITS,
          {14, 16, 186, 154, 170},
          {128, 136, 192, 176, 184}};

/* By SFF-8024's identifier. */
static const struct form {
    uint8_t identifier;
    const char *name;
    const struct standard *standard;
} FORMS[] = {{0x0c, "QSFP", &SFF_8636}, {0x0d, "QSFP+", &SFF_8636}, {0x11, "QSFP28", &SFF_8636},
             {0x18, "QSFP-DD", &CMIS},  {0x19, "OSFP", &CMIS},      {0x1b, "DSFP", &CMIS},
             {0x1e, "QSFP", &CMIS}};

static const uint8_t *at(const struct phy_eeprom *eeprom, enum eeprom_span span, size_t byte) {
    return &eeprom->spans[span][byte - EEPROM_PLACES[span].offset];
}

static const struct form *form_of(const struct phy_eeprom *eeprom) {
    for (size_t i = 0; eeprom->known & PHY_SPAN(EEPROM_HEAD) && i < PLUGIN_COUNT(FORMS); i++)
        if (FORMS[i].identifier == *at(eeprom, EEPROM_HEAD, 0))
            return &FORMS[i];
    return NULL;
}

static unsigned technology_of(const struct phy_eeprom *eeprom, const struct standard *standard) {
    return (unsigned)*at(eeprom, EEPROM_IDENTITY, standard->technology) >>
           standard->technology_shift;
}

static bool is_passive(const struct phy_eeprom *eeprom, const struct standard *standard) {
    unsigned technology = technology_of(eeprom, standard);
    return technology == PASSIVE_COPPER || technology == EQUALISED_COPPER;
}

static bool is_flat(const struct phy_eeprom *eeprom, const struct standard *standard) {
    return *at(eeprom, EEPROM_HEAD, 2) & standard->flat_bit;
}

unsigned phy_eeprom_wanted(const struct phy_eeprom *eeprom) {
    const struct form *form = form_of(eeprom);
    unsigned wanted = PHY_SPAN(EEPROM_HEAD) | (form ? PHY_SPAN(EEPROM_IDENTITY) : 0);
    if (!form || !(eeprom->known & PHY_SPAN(EEPROM_IDENTITY)) || is_passive(eeprom, form->standard))
        return wanted;
    const struct standard *standard = form->standard;
    wanted |= PHY_SPAN(standard->monitors);
    if (is_flat(eeprom, standard))
        return wanted;
    return wanted | PHY_SPAN(standard->lanes) | PHY_SPAN(standard->limits) |
           (standard->is_cmis ? PHY_SPAN(EEPROM_CMIS_OPTIONS) : 0);
}

/* SFF-8636 gives a module that is no cable another meaning for its length. */
static void decode_identity(const struct phy_eeprom *eeprom, const struct form *form,
                            struct phy_module *module) {
    const struct standard *standard = form->standard;
    unsigned technology = technology_of(eeprom, standard);
    bool is_cable = *at(eeprom, EEPROM_IDENTITY, standard->connector) == NO_CONNECTOR ||
                    (technology >= PASSIVE_COPPER && technology <= LAST_COPPER);
    snprintf(module->type, sizeof module->type, "%s %s", form->name,
             is_passive(eeprom, standard) ? "passive copper"
             : is_cable                   ? "active cable"
                                          : "optical module");
    phy_module_set_length(
        module, is_cable || standard->is_cmis ? *at(eeprom, EEPROM_IDENTITY, standard->length) : 0,
        standard->is_cmis);
    bytes_text(module->vendor, at(eeprom, EEPROM_IDENTITY, standard->vendor), PHY_NAME_LENGTH);
    bytes_text(module->part, at(eeprom, EEPROM_IDENTITY, standard->part), PHY_NAME_LENGTH);
    bytes_text(module->serial, at(eeprom, EEPROM_IDENTITY, standard->serial), PHY_NAME_LENGTH);
}

/* Older SFF-8636 modules say only whether they measure what they send. */
static bool is_monitored(const struct phy_eeprom *eeprom, const struct standard *standard,
                         enum phy_measure measure) {
    static const uint16_t CMIS_BITS[PHY_MEASURES] = {1 << 8, 1 << 9, 1 << 2, 1 << 1, 1 << 0};
    if (!standard->is_cmis)
        return measure != PHY_SENT || *at(eeprom, EEPROM_IDENTITY, 220) & 1 << 2;
    return is_flat(eeprom, standard)
               ? measure < PHY_RECEIVED
               : bytes_u16(at(eeprom, EEPROM_CMIS_OPTIONS, 159)) & CMIS_BITS[measure];
}

static double convert(const uint8_t *field, enum phy_measure measure, unsigned bias_multiplier) {
    if (measure == PHY_TEMPERATURE)
        return bytes_s16(field) / 256.0;
    if (measure == PHY_BIAS)
        return bias_multiplier < 3 ? (bytes_u16(field) << bias_multiplier) / 5e5 : NAN;
    return bytes_u16(field) / (measure == PHY_VOLTAGE ? 1e4 : 1e7);
}

static void decode_measures(const struct phy_eeprom *eeprom, const struct standard *standard,
                            struct phy_module *module) {
    bool is_paged = !is_flat(eeprom, standard);
    unsigned multiplier =
        standard->is_cmis && is_paged ? *at(eeprom, EEPROM_CMIS_OPTIONS, 160) >> 3 & 3 : 0;
    for (enum phy_measure measure = 0; measure < PHY_MEASURES; measure++) {
        if (!is_monitored(eeprom, standard, measure))
            continue;
        bool by_lane = measure >= PHY_RECEIVED;
        const uint8_t *values = at(eeprom, by_lane ? standard->lanes : standard->monitors,
                                   standard->values_at[measure]);
        for (size_t lane = 0; lane < (by_lane ? standard->lane_count : 1U); lane++)
            module->values[measure][lane] = convert(values + 2 * lane, measure, multiplier);
        const uint8_t *limits = at(eeprom, standard->limits, standard->limits_at[measure]);
        if (is_paged)
            phy_module_set_limits(module, measure, convert(limits, measure, multiplier),
                                  convert(limits + 2, measure, multiplier));
    }
    phy_module_end_reading(module);
}

void phy_eeprom_decode(const struct phy_eeprom *eeprom, struct phy_module *module) {
    enum { SFF_NOT_READY = 1 };
    const struct form *form = form_of(eeprom);
    phy_module_unread(module);
    if (!form || !(eeprom->known & PHY_SPAN(EEPROM_IDENTITY)))
        return;
    decode_identity(eeprom, form, module);
    bool is_ready = form->standard->is_cmis || !(*at(eeprom, EEPROM_HEAD, 2) & SFF_NOT_READY);
    if (is_passive(eeprom, form->standard))
        module->presence = PHY_PASSIVE;
    else if (is_ready && !(phy_eeprom_wanted(eeprom) & ~eeprom->known))
        decode_measures(eeprom, form->standard, module);
}
