/* Link widths and speeds: their names, and what they carry. */
#include "topology/rate.h"

#include <string.h>
#include <strings.h>

#include "topology/source.h"

static const struct {
    const char *name, *nominal;
    const char *signalling;         /* a lane's gigabits, as iblinkinfo prints them */
    uint64_t lane_bytes_per_second; /* after line coding */
} speeds[] = {
    [TOPOLOGY_SPEED_UNKNOWN] = {"", "", "", 0},
    [TOPOLOGY_SDR] = {"SDR", "2.5G", "2.5", 250000000},
    [TOPOLOGY_DDR] = {"DDR", "5G", "5.0", 500000000},
    [TOPOLOGY_QDR] = {"QDR", "10G", "10.0", 1000000000},
    [TOPOLOGY_FDR10] = {"FDR10", "", "", 1250000000},
    [TOPOLOGY_FDR] = {"FDR", "14G", "14.0625", 1704545454},
    [TOPOLOGY_EDR] = {"EDR", "25G", "25.78125", 3125000000},
    [TOPOLOGY_HDR] = {"HDR", "50G", "53.125", 6250000000},
    [TOPOLOGY_NDR] = {"NDR", "100G", "106.25", 12500000000},
    [TOPOLOGY_XDR] = {"XDR", "200G", "212.5", 25000000000},
};

static const struct {
    const char *name;
    uint8_t lanes;
} widths[] = {{"4x", 4}, {"1x", 1}, {"2x", 2}, {"8x", 8}, {"12x", 12}};

const char *topology_speed_name(enum topology_speed speed) {
    return speeds[speed].name;
}

uint64_t topology_bytes_per_second(const struct topology_port *port) {
    return port->width * speeds[port->speed].lane_bytes_per_second;
}

uint8_t rate_signalling(const char *gigabits) {
    for (enum topology_speed speed = TOPOLOGY_SDR; speed <= TOPOLOGY_XDR; speed++)
        if (strcmp(gigabits, speeds[speed].signalling) == 0)
            return (uint8_t)speed;
    return TOPOLOGY_SPEED_UNKNOWN;
}

static bool spells(const char *word, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

bool rate_parse(const char *word, size_t length, struct rate *rate) {
    struct rate found = *rate;
    if (length == 0)
        return false;
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        size_t used = strlen(widths[i].name);
        if (used <= length && spells(word, used, widths[i].name)) {
            found.width = widths[i].lanes;
            word += used;
            length -= used;
            break;
        }
    }
    for (uint8_t speed = TOPOLOGY_SDR; length && speed <= TOPOLOGY_XDR; speed++) {
        if (spells(word, length, speeds[speed].name) ||
            spells(word, length, speeds[speed].nominal)) {
            found.speed = speed;
            length = 0;
        }
    }
    if (length == 0)
        *rate = found;
    return length == 0;
}

char *rate_split_arrow(char *line, struct rate *rate) {
    char *end = strstr(line, "->");
    if (!end)
        return NULL;
    char *rest = end + 2;
    *rate = (struct rate){0};
    /* From the right, because a port's name may hold dashes too. */
    for (char *dash; (dash = memrchr(line, '-', (size_t)(end - line))); end = dash)
        if (dash + 1 < end && !rate_parse(dash + 1, (size_t)(end - dash - 1), rate))
            break;
    *end = '\0';
    source_trim(line);
    return rest;
}
