/* What is known of an adapter as a whole: its names, PCIe links, health and temperatures. */
#ifndef HCA_BOARD_H
#define HCA_BOARD_H

#include "plugins/hca/catalogue.h"
#include "plugins/hca/devlink.h"
#include "plugins/hca/pcie.h"
#include "plugins/hca/port.h"

enum { BOARD_TEXT_SIZE = PLUGIN_MAX_TEXT + 1, BOARD_MAX_SENSORS = 16 };

struct sensor {
    char name[32];
    double celsius;
};

struct board {
    char texts[DEVICE_TEXTS][BOARD_TEXT_SIZE]; /* by enum device_column; empty if unknown */
    struct pcie_path pcie;
    struct health health;
    struct sensor sensors[BOARD_MAX_SENSORS];
    size_t sensor_count, sensors_left_out;
    uint64_t next_identity;
};

void board_read(struct board *board, const struct access *access, uint64_t now);

#endif
