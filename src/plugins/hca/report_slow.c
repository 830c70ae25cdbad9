/* Turns a device's slow sample into rows. */
#include "plugins/hca/report.h"

static void submit(const struct settings *settings, const struct device *device,
                   enum hca_table table, const char *second_key, const char *third_key,
                   const char *fourth_key, const struct plugin_value *values) {
    settings->host->submit(
        &(struct plugin_sample){.table = table,
                                .keys = {device->name, second_key, third_key, fourth_key},
                                .values = values,
                                .began = device->slow_sample.began,
                                .ended = device->slow_sample.ended,
                                .interval = settings->slow_interval});
}

static void submit_gauge(const struct settings *settings, const struct device *device,
                         enum hca_table table, const char *second_key, const char *third_key,
                         double number) {
    struct plugin_value value = plugin_number(number);
    submit(settings, device, table, second_key, third_key, NULL, &value);
}

static void report_board(const struct settings *settings, const struct device *device) {
    const struct board *board = &device->slow_sample.board;
    struct plugin_value row[DEVICE_COLUMNS] = {
        [DEVICE_PCIE_LANES] = plugin_number(board->pcie.lanes),
        [DEVICE_PCIE_MAX_LANES] = plugin_number(board->best_pcie.lanes),
        [DEVICE_PCIE_SPEED] = plugin_number(board->pcie.speed * 1e9),
        [DEVICE_PCIE_MAX_SPEED] = plugin_number(board->best_pcie.speed * 1e9),
    };
    for (size_t i = 0; i < DEVICE_TEXTS; i++) /* even if all are empty, the device is there */
        row[i] = plugin_text(board->texts[i]);
    submit(settings, device, TABLE_DEVICE, NULL, NULL, NULL, row);
    struct plugin_value compat[COMPAT_INFO_COLUMNS] = {row[DEVICE_BOARD], row[DEVICE_FIRMWARE],
                                                       row[DEVICE_TYPE]};
    if (settings->compat)
        submit(settings, device, TABLE_COMPAT_INFO, NULL, NULL, NULL, compat);
    for (size_t i = 0; i < board->sensor_count; i++)
        submit_gauge(settings, device, TABLE_TEMPERATURE, board->sensors[i].name, NULL,
                     board->sensors[i].celsius);
}

static void report_owners(const struct settings *settings, const struct device *device) {
    const struct owners *owners = &device->slow_sample.owners;
    for (size_t i = 0; i < owners->count; i++)
        submit_gauge(settings, device, TABLE_QUEUE_PAIRS, owners->items[i].job.id,
                     owners->items[i].command, (double)owners->items[i].queue_pairs);
    if (owners->others)
        submit_gauge(settings, device, TABLE_QUEUE_PAIRS, "", OWNERS_OTHER, (double)owners->others);
}

/* A counter that was read once keeps its row, and so its total, while it cannot be read. */
static void report_link(const struct settings *settings, const struct device *device,
                        struct device_port *slot) {
    static const char *const priorities[PAUSE_PRIORITIES] = {"0", "1", "2", "3",     "4",
                                                             "5", "6", "7", "global"};
    struct port_record *record = &slot->record;
    const struct slow_port *slow = &slot->slow;
    record->pause_storm = symptom_pause_storm(&record->pauses, slow->pauses,
                                              device->slow_sample.began, settings->pause_limit);
    record->has_fec |= slow->fec[FEC_CORRECTED].kind || slow->fec[FEC_UNCORRECTABLE].kind;
    if (record->has_fec)
        submit(settings, device, TABLE_FEC, slot->port.key, NULL, NULL, slow->fec);
    for (size_t i = 0; i < PAUSE_COUNT; i++)
        if (record->pauses.last[i].kind)
            submit(settings, device, TABLE_PAUSE, slot->port.key,
                   i < PAUSE_PRIORITIES ? "receive" : "transmit", priorities[i % PAUSE_PRIORITIES],
                   &slow->pauses[i]);
}

void report_slow(const struct settings *settings, struct device *device) {
    report_board(settings, device);
    const struct slow_sample *sample = &device->slow_sample;
    device->pcie_degraded = symptom_pcie(&sample->board, &device->pcie_degraded, &device->pcie_hold,
                                         sample->began, settings->hold);
    memcpy(device->firmware, sample->board.texts[DEVICE_FIRMWARE], sizeof device->firmware);
    device->slow_ended = sample->ended;
    report_owners(settings, device);
    for (size_t i = 0; i < device->port_count; i++)
        report_link(settings, device, &device->ports[i]);
}
