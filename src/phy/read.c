/* A read is a list of steps, each of one register. A step that is wanted but cannot be asked takes
 * NULL, so what was known before does not pass for new. */
#include "phy/read.h"

#include <math.h>

#define BIT(name) (UINT32_C(1) << (name))
#define REFUSAL_LIFE (86400 * PLUGIN_SECOND) /* the firmware may have been updated since */

enum { LONGEST_QUIET = 3 }; /* doublings of the interval */

struct step {
    enum mad_register name;
    bool (*wanted)(const struct phy_read *read);
    void (*take)(struct phy_read *read, const uint8_t *data);
};

static bool always(const struct phy_read *read) {
    (void)read;
    return true;
}

static bool is_refused(const struct phy_read *read, enum mad_register name) {
    uint32_t of_port = read->port ? read->port->refused | read->port->unsupported : 0;
    return (read->chip->unsupported | of_port) & BIT(name);
}

bool phy_chip_may_answer(const struct phy_chip *chip) {
    return chip->vendor_id == MAD_REGISTER_VENDOR && !(chip->unsupported & BIT(MAD_GENERAL_INFO));
}

static bool is_unasked(const struct phy_read *read) {
    return !read->chip->supported;
}

static void take_support(struct phy_read *read, const uint8_t *data) {
    read->chip->supported = phy_decode_support(data);
    if (data && !read->chip->supported)
        read->chip->unsupported |= BIT(MAD_GENERAL_INFO);
}

static unsigned local_port_count(const struct phy_chip *chip) {
    enum { QUANTUM = 0xd2f0, QUANTUM_2 = 0xd2f2 };
    return chip->device_id == QUANTUM ? 82 : chip->device_id == QUANTUM_2 ? 130 : 148;
}

/* A switch's registers go by local ports, which are not its InfiniBand ports. */
static bool is_unmapped(const struct phy_read *read) {
    const struct phy_chip *chip = read->chip;
    return chip->mapped < chip->switch_ports && chip->scanned < local_port_count(chip) &&
           !is_refused(read, MAD_PLIB);
}

static void take_ib_port(struct phy_read *read, const uint8_t *data) {
    struct phy_chip *chip = read->chip;
    unsigned number = phy_decode_ib_port(data);
    if (number && number <= chip->switch_ports && !chip->local_ports[number]) {
        chip->local_ports[number] = chip->scanned;
        chip->mapped++;
    }
}

static void take_counters(struct phy_read *read, const uint8_t *data) {
    phy_port_count(read->port, phy_decode_counters(data));
}

static bool is_unlearnt(const struct phy_read *read, enum mad_register name) {
    return !(read->port->learnt & BIT(name));
}

static bool wants_link_down(const struct phy_read *read) {
    return is_unlearnt(read, MAD_PDDR_LINK_DOWN);
}

/* A port that can be asked no more keeps the reason that it last gave. */
static void take_link_down(struct phy_read *read, const uint8_t *data) {
    if (!data)
        return;
    read->port->link_down = phy_decode_link_down(data);
    read->port->link_down_is_last = true;
}

static bool wants_lanes(const struct phy_read *read) {
    return is_unlearnt(read, MAD_PMLP) || !read->port->lanes.count;
}

/* An adapter's port has its module to itself. */
static void take_lanes(struct phy_read *read, const uint8_t *data) {
    read->port->lanes = phy_decode_lanes(data);
    if (is_refused(read, MAD_PMLP) && !read->chip->switch_ports)
        read->port->lanes = phy_first_lanes(read->port->link.lanes);
}

/* Copper measures nothing, and cannot be swapped while the link is up. */
static bool wants_module(const struct phy_read *read) {
    const struct phy_port *port = read->port;
    return port->module.presence != PHY_PASSIVE || port->changed;
}

static bool wants_module_in_dbm(const struct phy_read *read) {
    return is_refused(read, MAD_PDDR_MODULE_MICROWATTS) && wants_module(read);
}

static bool wants_module_in_microwatts(const struct phy_read *read) {
    return !is_refused(read, MAD_PDDR_MODULE_MICROWATTS) && wants_module(read);
}

/* A link that is narrower than its port leaves the last lanes dark. */
static void take_module(struct phy_read *read, const uint8_t *data) {
    struct phy_port *port = read->port;
    struct phy_lanes lanes = port->lanes;
    if (port->link.up && port->link.lanes && port->link.lanes < lanes.count)
        lanes.count = port->link.lanes;
    phy_decode_module(data, &port->module);
    phy_module_select(&port->module, lanes);
    if (!lanes.count && (is_refused(read, MAD_PMLP) || read->query.request.by_ib_port))
        for (enum phy_measure measure = PHY_RECEIVED; measure < PHY_MEASURES; measure++)
            phy_module_set_limits(&port->module, measure, NAN, NAN); /* they will never be judged */
}

static bool wants_everything(const struct phy_read *read) {
    return read->suspected || phy_port_in_trouble(read->port, read->window) ||
           (read->detailed && (read->port->changed || read->port->reads == 1));
}

static bool wants_retransmissions(const struct phy_read *read) {
    return read->detailed || wants_everything(read);
}

static void take_retransmissions(struct phy_read *read, const uint8_t *data) {
    phy_decode_retransmissions(data, read->port->retransmissions);
}

static bool has_turn(const struct phy_read *read, unsigned turn) {
    return wants_everything(read) ||
           (read->detailed && (read->port->reads % 2 == turn || read->cut_off));
}

static bool wants_bins(const struct phy_read *read) {
    return has_turn(read, 0) && is_unlearnt(read, MAD_PPHCR);
}

static void take_bins(struct phy_read *read, const uint8_t *data) {
    read->port->bins = phy_decode_bins(data);
    read->port->highest_bin = -1;
}

static bool wants_histogram(const struct phy_read *read) {
    return has_turn(read, 0) && read->port->bins.count;
}

static void take_histogram(struct phy_read *read, const uint8_t *data) {
    read->port->highest_bin = phy_decode_highest_bin(data, &read->port->bins);
}

static bool wants_diagnosis(const struct phy_read *read) {
    return has_turn(read, 1);
}

static void take_diagnosis(struct phy_read *read, const uint8_t *data) {
    phy_decode_diagnosis(data, &read->port->diagnosis);
}

static const struct step PORT_STEPS[] = {
    {MAD_GENERAL_INFO, is_unasked, take_support},
    {MAD_PLIB, is_unmapped, take_ib_port},
    {MAD_PPCNT_ERRORS, always, take_counters},
    {MAD_PDDR_LINK_DOWN, wants_link_down, take_link_down},
    {MAD_PMLP, wants_lanes, take_lanes},
    {MAD_PDDR_MODULE_MICROWATTS, wants_module_in_microwatts, take_module},
    {MAD_PDDR_MODULE, wants_module_in_dbm, take_module},
    {MAD_PPCNT_RETRANSMISSIONS, wants_retransmissions, take_retransmissions},
    {MAD_PPHCR, wants_bins, take_bins},
    {MAD_PPCNT_HISTOGRAM, wants_histogram, take_histogram},
    {MAD_PDDR_DIAGNOSIS, wants_diagnosis, take_diagnosis},
    {0},
};

static void take_temperature(struct phy_read *read, const uint8_t *data) {
    phy_decode_temperature(data, read->health);
}

/* A switch that has restarted may have other firmware, and other ports split. */
static void take_firmware(struct phy_read *read, const uint8_t *data) {
    struct phy_chip *chip = read->chip;
    double before = read->health->uptime_seconds;
    phy_decode_firmware(data, read->health);
    if (read->health->uptime_seconds < before)
        *chip = (struct phy_chip){chip->vendor_id, chip->device_id, chip->switch_ports,
                                  .supported = true, .doubted_at = read->now};
}

static void take_fans(struct phy_read *read, const uint8_t *data) {
    read->health->fans = phy_decode_fans(data);
    for (size_t fan = 0; fan < PHY_FANS; fan++)
        read->health->fan_rpm[fan] = NAN;
}

static bool has_fans(const struct phy_read *read) {
    return read->health->fans;
}

static void take_fan_faults(struct phy_read *read, const uint8_t *data) {
    phy_decode_fan_faults(data, read->health);
}

static bool has_unread_fan(const struct phy_read *read) {
    return read->health->fans >> read->fan;
}

static void take_fan_speed(struct phy_read *read, const uint8_t *data) {
    if (data)
        read->health->fan_rpm[read->query.request.index] = phy_decode_fan_speed(data);
}

static const struct step SWITCH_STEPS[] = {
    {MAD_GENERAL_INFO, is_unasked, take_support},
    {MAD_MGIR, always, take_firmware},
    {MAD_MTMP, always, take_temperature},
    {MAD_MFCR, always, take_fans},
    {MAD_FORE, has_fans, take_fan_faults},
    {MAD_MFSM, has_unread_fan, take_fan_speed},
    {0},
};

static const struct step *step_of(const struct phy_read *read) {
    return &(read->port ? PORT_STEPS : SWITCH_STEPS)[read->step];
}

void phy_read_begin(struct phy_read *read, uint64_t now) {
    struct phy_chip *chip = read->chip;
    if (now - chip->doubted_at >= REFUSAL_LIFE || !chip->doubted_at) {
        chip->unsupported = 0;
        chip->doubted_at = now;
    }
    if (read->port && read->port->read_at < chip->doubted_at)
        read->port->unsupported = read->port->refused = 0;
    if (read->port)
        phy_port_begin(read->port, now);
    read->now = now;
    read->step = read->fan = 0;
    read->heard = false;
    read->cut_off = read->unreachable || now < chip->quiet_until;
}

/* The index is 0 if the register cannot be asked about the port. */
static struct mad_register_request address_port(const struct phy_read *read,
                                                enum mad_register name) {
    const struct phy_chip *chip = read->chip;
    if (!chip->switch_ports)
        return (struct mad_register_request){name, .index = read->number};
    if (chip->mapped || name == MAD_PMLP)
        return (struct mad_register_request){name, .index = chip->local_ports[read->number]};
    return (struct mad_register_request){name, read->number, .by_ib_port = true};
}

static bool make_request(struct phy_read *read, enum mad_register name) {
    struct phy_chip *chip = read->chip;
    struct mad_register_request *request = &read->query.request;
    *request = (struct mad_register_request){.name = name};
    if (read->cut_off || !phy_chip_may_answer(chip) || is_refused(read, name))
        return false;
    if (name == MAD_GENERAL_INFO || !chip->supported)
        return name == MAD_GENERAL_INFO;
    if (name == MAD_PLIB)
        request->index = ++chip->scanned;
    else if (name == MAD_MFSM)
        request->index =
            (uint8_t)(read->fan + __builtin_ctz((unsigned)read->health->fans >> read->fan));
    else if (read->port)
        *request = address_port(read, name);
    return !read->port || request->index;
}

bool phy_read_next(struct phy_read *read) {
    for (const struct step *step; (step = step_of(read))->take; read->step++) {
        if (!step->wanted(read))
            continue;
        read->query.attribute = MAD_REGISTER;
        if (make_request(read, step->name))
            return true;
        step->take(read, NULL);
    }
    return false;
}

/* What a chip has never answered, and says that it lacks, it is not asked for another port. */
static void remember_refusal(struct phy_read *read, enum mad_register name) {
    struct phy_chip *chip = read->chip;
    bool unsupported = read->query.unsupported;
    if (name == MAD_PLIB || name == MAD_MFSM) { /* only one index, unless it is so for all */
        chip->unsupported |= unsupported && !(chip->answered & BIT(name)) ? BIT(name) : 0;
    } else if (!read->port || name == MAD_GENERAL_INFO ||
               (unsupported && !(chip->answered & BIT(name)))) {
        chip->unsupported |= BIT(name);
    } else {
        *(unsupported ? &read->port->unsupported : &read->port->refused) |= BIT(name);
    }
}

/* A port behind a key answers by silence, and counts a violation. One lost packet is not that. */
static void remember_silence(struct phy_read *read) {
    struct phy_chip *chip = read->chip;
    if (read->heard || !chip->silences++)
        return;
    unsigned doublings = chip->silences - 2 < LONGEST_QUIET ? chip->silences - 2 : LONGEST_QUIET;
    chip->quiet_until = read->now + (read->interval << doublings);
}

void phy_read_take(struct phy_read *read, enum mad_status status, const uint8_t *data) {
    const struct step *step = step_of(read);
    struct phy_chip *chip = read->chip;
    read->cut_off = status == MAD_TIMED_OUT || status == MAD_UNSENT ||
                    (status == MAD_GARBLED && step->name == MAD_PLIB);
    if (status == MAD_TIMED_OUT)
        remember_silence(read);
    if (status == MAD_REFUSED)
        remember_refusal(read, step->name);
    if (status == MAD_OK || status == MAD_REFUSED) {
        read->heard = true;
        chip->silences = 0;
    }
    if (status == MAD_OK)
        chip->answered |= BIT(step->name);
    if (status == MAD_OK && read->port)
        read->port->learnt |= BIT(step->name);
    step->take(read, data);
    if (step->name == MAD_PLIB && read->cut_off)
        chip->scanned--; /* to be asked again */
    else if (step->name == MAD_MFSM)
        read->fan = (uint8_t)(read->query.request.index + 1);
    if (step->name != MAD_PLIB && step->name != MAD_MFSM)
        read->step++;
}
