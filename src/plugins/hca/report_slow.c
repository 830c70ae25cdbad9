/* Turns a device's slow samples into rows. */
#include <stdio.h>

#include "common/counter.h"
#include "plugins/hca/report.h"

/* The keys that follow the device's name. */
#define KEYS(...) ((const char *const[3]){__VA_ARGS__})

static void submit(const struct sample *sample, enum hca_table table, const char *const keys[3],
                   const struct plugin_value *values) {
    const struct settings *settings = sample->access.settings;
    settings->host->submit(
        &(struct plugin_sample){.table = table,
                                .keys = {sample->device->name, keys[0], keys[1], keys[2]},
                                .values = values,
                                .began = sample->began,
                                .ended = sample->ended,
                                .interval = settings->slow_interval});
}

static void submit_gauge(const struct sample *sample, enum hca_table table,
                         const char *const keys[3], double number) {
    struct plugin_value value = plugin_number(number);
    submit(sample, table, keys, &value);
}

static void report_left_out(const struct sample *sample, struct device *device,
                            struct plugin_value *row) {
    static const struct {
        const char *what;
        int limit;
    } limits[LIMIT_COUNT] = {{"ports", DEVICE_LAST_PORT},
                             {"driver counters", DRIVER_MAX_COUNTERS},
                             {"bond members", NETDEV_MAX_MEMBERS},
                             {"temperature sensors", BOARD_MAX_SENSORS}};
    device->left_out[LIMIT_SENSORS] = device->board.sensors_left_out;
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        if (!device->left_out[i])
            continue;
        row[DEVICE_FIRST_LEFT_OUT + i] = plugin_number((double)device->left_out[i]);
        if (!(device->logged_limits & 1U << i))
            sample->access.settings->host->log(
                PLUGIN_WARN, "%s has %s past the limit of %d; %zu left out", device->name,
                limits[i].what, limits[i].limit, device->left_out[i]);
        device->logged_limits |= 1U << i;
    }
}

static void report_identity(const struct sample *sample, struct device *device) {
    const struct board *board = &device->board;
    const struct pcie_link *link = &board->pcie.links[0];
    struct plugin_value row[DEVICE_COLUMNS] = {
        [DEVICE_PCIE_LANES] = plugin_number(link->current.lanes),
        [DEVICE_PCIE_MAX_LANES] = plugin_number(link->best.lanes),
        [DEVICE_PCIE_SPEED] = plugin_number(link->current.speed * 1e9),
        [DEVICE_PCIE_MAX_SPEED] = plugin_number(link->best.speed * 1e9),
    };
    for (size_t i = 0; i < DEVICE_TEXTS; i++) /* even if all are empty, the device is there */
        row[i] = plugin_text(board->texts[i]);
    report_left_out(sample, device, row);
    submit(sample, TABLE_DEVICE, KEYS(NULL), row);
    struct plugin_value compat[COMPAT_INFO_COLUMNS] = {row[DEVICE_BOARD], row[DEVICE_FIRMWARE],
                                                       row[DEVICE_TYPE]};
    if (sample->access.settings->compat)
        submit(sample, TABLE_COMPAT_INFO, KEYS(NULL), compat);
}

static void report_pcie(const struct sample *sample, const struct pcie_path *pcie,
                        struct board_record *record) {
    const struct settings *settings = sample->access.settings;
    for (size_t i = 0; i < 2 * pcie->count; i++) {
        const struct pcie_end *end = &pcie->links[i / 2].ends[i % 2];
        if (end->errors[PCIE_CORRECTABLE].kind || end->errors[PCIE_NONFATAL].kind ||
            end->errors[PCIE_FATAL].kind)
            submit(sample, TABLE_PCIE_ERRORS, KEYS(end->address), end->errors);
    }
    record->pcie_correctable = pcie_errors(pcie, PCIE_CORRECTABLE, PCIE_CORRECTABLE);
    record->pcie_uncorrectable = pcie_errors(pcie, PCIE_NONFATAL, PCIE_FATAL);
    record->pcie_degraded = symptom_pcie(pcie, &record->pcie_degraded, &record->pcie_hold,
                                         sample->began, settings->hold);
}

static void report_health(const struct sample *sample, const struct health *health,
                          struct board_record *record) {
    record->firmware_fault = symptom_firmware_fault(health);
    record->firmware_crashes = (struct plugin_value){0};
    for (size_t i = 0; i < REPORTER_COUNT; i++) {
        const struct reporter *reporter = &health->reporters[i];
        struct plugin_value row[HEALTH_COLUMNS] = {
            [HEALTH_FAILED] = plugin_number(reporter->failed),
            [HEALTH_ERRORS] = plugin_reading(reporter->errors, (struct plugin_format){0})};
        if (reporter->known)
            submit(sample, TABLE_HEALTH, KEYS(devlink_reporters[i]), row);
        if (reporter->known && i == REPORTER_FATAL)
            record->firmware_crashes = row[HEALTH_ERRORS];
    }
}

void report_board(const struct inventory *inventory, struct device *device) {
    (void)inventory;
    const struct sample *sample = &device->samples[SOURCE_BOARD];
    const struct board *board = &device->board;
    report_identity(sample, device);
    report_pcie(sample, &board->pcie, &device->record);
    report_health(sample, &board->health, &device->record);
    for (size_t i = 0; i < board->sensor_count; i++)
        submit_gauge(sample, TABLE_TEMPERATURE, KEYS(board->sensors[i].name),
                     board->sensors[i].celsius);
    memcpy(device->record.firmware, board->texts[DEVICE_FIRMWARE], sizeof device->record.firmware);
    idle_note_board(device);
}

void report_owners(const struct inventory *inventory, struct device *device) {
    (void)inventory;
    const struct sample *sample = &device->samples[SOURCE_OWNERS];
    const struct owners *owners = &device->owners;
    for (size_t i = 0; i < owners->count; i++)
        submit_gauge(sample, TABLE_QUEUE_PAIRS,
                     KEYS(owners->items[i].job.id, owners->items[i].command),
                     (double)owners->items[i].queue_pairs);
    if (owners->others)
        submit_gauge(sample, TABLE_QUEUE_PAIRS, KEYS("", OWNERS_OTHER), (double)owners->others);
}

/* Pulling a cable makes a burst of errors, which a slow sample finds when the link is up again.
 * So the rules get only what was gained over a time in which the link held. */
static void count_steady_errors(const struct link_details *details, struct port_record *record,
                                struct plugin_value *row) {
    uint64_t gained[ETHERNET_ERRORS] = {0};
    for (size_t i = 0; i < ETHERNET_ERRORS; i++) {
        if (!row[i].kind)
            continue;
        struct counter_step step = counter_compare(record->ethernet_errors[i], row[i]);
        gained[i] = step.event == COUNTER_FIRST ? 0 : step.gained;
        record->ethernet_errors[i] = row[i];
    }
    bool held = details->steady && !gained[ETHERNET_LINK_DOWN];
    for (size_t i = 0; i < ETHERNET_LINK_DOWN; i++)
        if (row[i].kind)
            row[ETHERNET_FIRST_STEADY + i] = plugin_increment(held ? gained[i] : 0);
}

/* "3,4", or "none". */
static void spell_priorities(char text[16], uint8_t priorities) {
    size_t length = 0;
    snprintf(text, 16, "none");
    for (unsigned priority = 0; priority < 8; priority++)
        if (priorities >> priority & 1)
            length += (size_t)snprintf(text + length, 16 - length, length ? ",%u" : "%u", priority);
}

static void report_ethernet(const struct sample *sample, struct device_port *slot) {
    const struct link_details *details = &slot->details;
    const struct ethernet_reading *reading = &details->reading;
    struct plugin_value row[ETHERNET_COLUMNS] = {[ETHERNET_MTU] = plugin_number(details->mtu)};
    char pfc[16], index[12];
    memcpy(row, reading->statistics, ETHERNET_ERRORS * sizeof *row);
    row[ETHERNET_MEMBER_DOWN] = reading->member_losses;
    count_steady_errors(details, &slot->record, row);
    if (reading->dcb.known) {
        spell_priorities(pfc, reading->dcb.pfc);
        row[ETHERNET_PFC] = plugin_text(reading->mixed ? "mixed" : pfc);
        row[ETHERNET_TRUST] = plugin_text(reading->mixed             ? "mixed"
                                          : reading->dcb.trusts_dscp ? "dscp"
                                                                     : "pcp");
    }
    if (details->address.usable) {
        snprintf(index, sizeof index, "%u", details->address.index);
        row[ETHERNET_ROCE_VERSION] = plugin_text(details->address.version == 2 ? "2" : "1");
        row[ETHERNET_GID_INDEX] = plugin_text(index);
    }
    submit(sample, TABLE_ETHERNET, KEYS(slot->port.key), row);
}

/* A counter that was read once keeps its row, and so its total, while it cannot be read. */
static void report_link(const struct sample *sample, struct device_port *slot) {
    static const char *const priorities[PAUSE_PRIORITIES] = {"0", "1", "2", "3",     "4",
                                                             "5", "6", "7", "global"};
    struct port_record *record = &slot->record;
    const struct plugin_value *fec = slot->details.reading.fec;
    const struct plugin_value *pauses = &slot->details.reading.statistics[ETHERNET_ERRORS];
    record->pause_storm = symptom_pause_storm(&record->pauses, pauses, sample->began,
                                              sample->access.settings->pause_limit);
    record->address = slot->details.active ? slot->details.address : (struct roce_address){0};
    record->lldp_peer = slot->details.peer;
    record->has_fec |= fec[FEC_CORRECTED].kind || fec[FEC_UNCORRECTABLE].kind;
    if (record->has_fec)
        submit(sample, TABLE_FEC, KEYS(slot->port.key), fec);
    for (size_t i = 0; i < PAUSE_COUNT; i++)
        if (record->pauses.last[i].kind)
            submit(sample, TABLE_PAUSE,
                   KEYS(slot->port.key, i < PAUSE_PRIORITIES ? "receive" : "transmit",
                        priorities[i % PAUSE_PRIORITIES]),
                   &pauses[i]);
    if (slot->details.is_ethernet)
        report_ethernet(sample, slot);
}

void report_links(const struct inventory *inventory, struct device *device) {
    (void)inventory;
    for (size_t i = 0; i < device->port_count; i++)
        if (device->ports[i].details.path)
            report_link(&device->samples[SOURCE_LINKS], &device->ports[i]);
    idle_note_links(device);
}

void report_physical(const struct inventory *inventory, struct device *device) {
    const struct sample *sample = &device->samples[SOURCE_PHYSICAL];
    for (struct device_port *slot = device->ports; slot < device->ports + device->port_count;
         slot++)
        if (slot->physical)
            physical_report(slot->physical, inventory->settings,
                            (struct plugin_sample){.keys = {device->name, slot->port.key},
                                                   .began = sample->began,
                                                   .ended = sample->ended});
    device->idle.is_due_next_tick = true;
}
