/* Reads link widths and speeds as files spell them. */
#include "topology/rate.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/link_speed.h"
#include "topology/source.h"

uint8_t rate_signalling(const char *gigabits) {
    for (enum link_speed speed = LINK_SPEED_SDR; speed < LINK_SPEED_COUNT; speed++)
        if (strcmp(gigabits, link_speeds[speed].signalling) == 0)
            return (uint8_t)speed;
    return LINK_SPEED_UNKNOWN;
}

static bool spells(const char *word, size_t length, const char *name) {
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

bool rate_parse(const char *word, size_t length, struct rate *rate) {
    struct rate found = *rate;
    if (length == 0)
        return false;
    for (size_t i = 0; i < LINK_WIDTH_COUNT; i++) {
        size_t used = strlen(link_widths[i].name);
        if (used <= length && spells(word, used, link_widths[i].name)) {
            found.width = link_widths[i].lanes;
            word += used;
            length -= used;
            break;
        }
    }
    /* QDR comes before FDR10, and so is what 10G means. */
    for (uint8_t speed = LINK_SPEED_SDR; length && speed < LINK_SPEED_COUNT; speed++) {
        char nominal[16] = "";
        if (toupper((unsigned char)word[length - 1]) == 'G') /* printing a double is slow */
            snprintf(nominal, sizeof nominal, "%gG", link_speeds[speed].lane_gigabits);
        if (spells(word, length, link_speeds[speed].name) || spells(word, length, nominal)) {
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
