/* What is known of an adapter as a whole: its names, PCIe links, health and temperatures. */
#include "plugins/hca/board.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "plugins/hca/parse.h"
#include "plugins/hca/settings.h"
#include "plugins/hca/sysfs.h"

static const char *const text_files[DEVICE_TEXTS] = {
    [DEVICE_NODE_GUID] = "node_guid", [DEVICE_SYSTEM_GUID] = "sys_image_guid",
    [DEVICE_FIRMWARE] = "fw_ver",     [DEVICE_BOARD] = "board_id",
    [DEVICE_TYPE] = "hca_type",       [DEVICE_DESCRIPTION] = "node_desc",
};

/* As ibstat and the fabric's tools write it. */
static void respell_guid(char text[BOARD_TEXT_SIZE]) {
    uint64_t guid = parse_guid(text);
    *text = '\0';
    if (guid)
        snprintf(text, BOARD_TEXT_SIZE, "0x%016" PRIx64, guid);
}

static void read_identity(struct board *board, const char *path) {
    for (size_t i = 0; i < DEVICE_TEXTS; i++)
        if (text_files[i])
            sysfs_read(board->texts[i], BOARD_TEXT_SIZE, "%s/%s", path, text_files[i]);
    respell_guid(board->texts[DEVICE_NODE_GUID]);
    respell_guid(board->texts[DEVICE_SYSTEM_GUID]);
    sysfs_link_name(board->texts[DEVICE_DRIVER], BOARD_TEXT_SIZE, path, "device/driver");
    function_address(path, board->texts[DEVICE_PCI_ADDRESS]);
}

struct visit {
    struct board *board;
    char path[PATH_MAX];
};

static bool has_sensor(const struct board *board, const char *name) {
    for (size_t i = 0; i < board->sensor_count; i++)
        if (strcmp(board->sensors[i].name, name) == 0)
            return true;
    return false;
}

static void read_sensor(const char *name, uint64_t inode, void *data) {
    (void)inode;
    const struct visit *visit = data;
    struct board *board = visit->board;
    if (fnmatch("temp*_input", name, 0) != 0)
        return;
    if (board->sensor_count == BOARD_MAX_SENSORS) {
        board->sensors_left_out++;
        return;
    }
    struct sensor *sensor = &board->sensors[board->sensor_count];
    int stem = (int)strcspn(name, "_");
    char text[32];
    sysfs_read(text, sizeof text, "%s/%s", visit->path, name);
    sensor->celsius = parse_leading_number(text) / 1000;
    sysfs_read(sensor->name, sizeof sensor->name, "%s/%.*s_label", visit->path, stem, name);
    if (!*sensor->name || has_sensor(board, sensor->name))
        snprintf(sensor->name, sizeof sensor->name, "%.*s", stem, name);
    if (!isnan(sensor->celsius) && !has_sensor(board, sensor->name))
        board->sensor_count++;
}

static void read_monitor(const char *name, uint64_t inode, void *data) {
    (void)inode;
    const struct visit *parent = data;
    struct visit visit = {.board = parent->board};
    if (snprintf(visit.path, sizeof visit.path, "%s/%s", parent->path, name) < PATH_MAX)
        sysfs_list(visit.path, read_sensor, &visit);
}

void board_read(struct board *board, const struct access *access, uint64_t now) {
    const char *path = access->path, *address = board->texts[DEVICE_PCI_ADDRESS];
    bool is_rare = now >= board->next_identity;
    if (is_rare) {
        board->next_identity = now + SETTINGS_RARE_INTERVAL;
        read_identity(board, path);
    }
    pcie_read(&board->pcie, path, is_rare);
    if (access->live && *address)
        devlink_read_health(&board->health, address, now);
    board->sensor_count = board->sensors_left_out = 0;
    struct visit visit = {.board = board};
    snprintf(visit.path, sizeof visit.path, "%s/device/hwmon", path);
    sysfs_list(visit.path, read_monitor, &visit);
}
