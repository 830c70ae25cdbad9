/* What sysfs says of an adapter as a whole: its names, its PCIe link and its temperatures. */
#ifndef HCA_BOARD_H
#define HCA_BOARD_H

#include "plugins/hca/catalogue.h"

enum { BOARD_TEXT_SIZE = PLUGIN_MAX_TEXT + 1, BOARD_MAX_SENSORS = 16 };

/* NaN if unknown. Speeds are in GT/s. */
struct pcie_link {
    double lanes, speed;
};

struct sensor {
    char name[32];
    double celsius;
};

struct board {
    char texts[DEVICE_TEXTS][BOARD_TEXT_SIZE]; /* by enum device_column; empty if unknown */
    struct pcie_link pcie, best_pcie;
    struct sensor sensors[BOARD_MAX_SENSORS];
    size_t sensor_count;
    uint64_t next_identity;
};

/* `path` is the device's folder. */
void board_read(struct board *board, const char *path, uint64_t now);

/* The address of the PCI function behind a device, or an empty text. This cannot hang. */
void board_pci_address(const char *path, char address[BOARD_TEXT_SIZE]);

#endif
