/* What is read of each device, how often, and into which tables. */
#include "plugins/hca/sources.h"

#include "plugins/hca/report.h"

static void read_traffic(struct device *device, const struct sample *sample) {
    for (size_t i = 0; i < device->port_count; i++) {
        struct port *port = &device->ports[i].port;
        if (!port->is_representor)
            traffic_push(&port->traffic, port->mads, sample->access.settings->host);
    }
}

static void count_left_out(struct device *device) {
    size_t *left_out = device->left_out;
    left_out[LIMIT_COUNTERS] = device->driver.left_out;
    left_out[LIMIT_MEMBERS] = 0;
    for (size_t i = 0; i < device->port_count; i++) {
        left_out[LIMIT_COUNTERS] += device->ports[i].port.driver.left_out;
        left_out[LIMIT_MEMBERS] += device->ports[i].port.reading.bond.members.left_out;
    }
}

static void read_board(struct device *device, const struct sample *sample) {
    board_read(&device->board, &sample->access, sample->began);
}

static void prepare_links(struct device *device) {
    for (size_t i = 0; i < device->port_count; i++)
        link_details_prepare(&device->ports[i].details, &device->ports[i].port);
}

static void read_links(struct device *device, const struct sample *sample) {
    for (size_t i = 0; i < device->port_count; i++)
        link_details_read(&device->ports[i].details, &sample->access, sample->began);
}

static void read_owners(struct device *device, const struct sample *sample) {
    owners_read(&device->owners, &sample->access, sample->began);
}

static bool is_physical_due(struct device *device, uint64_t now) {
    bool due = false;
    for (struct device_port *slot = device->ports; slot < device->ports + device->port_count;
         slot++)
        due |= physical_is_due(&slot->physical, &slot->port, &device->access, now);
    return due;
}

static void prepare_physical(struct device *device) {
    uint64_t now = device->access.settings->host->now();
    for (struct device_port *slot = device->ports; slot < device->ports + device->port_count;
         slot++)
        if (slot->physical)
            physical_prepare(slot->physical, &slot->port, &device->access, now);
}

static void read_physical(struct device *device, const struct sample *sample) {
    for (size_t i = 0; i < device->port_count; i++)
        if (device->ports[i].physical)
            physical_read(device->ports[i].physical, &sample->access, sample->began);
}

const struct source sources[SOURCE_COUNT] = {
    [SOURCE_PORTS] = {PACE_INTERVAL, NULL, device_read_ports, report_ports, TABLE_PORT,
                      TABLE_COMPAT, NULL},
    [SOURCE_TRAFFIC] = {PACE_TRAFFIC, NULL, read_traffic, report_queued_traffic, TABLE_TRAFFIC,
                        TABLE_TRAFFIC, NULL},
    [SOURCE_BOARD] = {PACE_SLOW, count_left_out, read_board, report_board, TABLE_DEVICE,
                      TABLE_COMPAT_INFO, NULL},
    [SOURCE_LINKS] = {PACE_SLOW, prepare_links, read_links, report_links, TABLE_FEC, TABLE_ETHERNET,
                      NULL},
    [SOURCE_PHYSICAL] = {PACE_SLOW, prepare_physical, read_physical, report_physical, TABLE_PHY,
                         TABLE_PHY_LANES, is_physical_due},
    [SOURCE_OWNERS] = {PACE_SLOW, NULL, read_owners, report_owners, TABLE_QUEUE_PAIRS,
                       TABLE_QUEUE_PAIRS, NULL},
};

static void run(struct task *task) {
    struct sample *sample = (struct sample *)task;
    const struct plugin_host *host = sample->access.settings->host;
    sample->began = host->now();
    sources[sample - sample->device->samples].read(sample->device, sample);
    sample->ended = host->now();
}

void sources_attach(struct device *device) {
    for (struct sample *sample = device->samples; sample < device->samples + SOURCE_COUNT; sample++)
        *sample = (struct sample){.task.run = run, .device = device, .access = device->access};
}
