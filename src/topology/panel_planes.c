/* Which switches have a chip for each plane. A host needs this too, to name its cable. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "topology/panel.h"

bool panel_has_planes(const char *model) {
    const char *colon = strrchr(model, ':');
    return strncasecmp(colon ? colon + 1 : model, "Q34", 3) == 0;
}

uint8_t panel_plane(const char *chip) {
    char *end = NULL;
    if (toupper((unsigned char)chip[0]) != 'U' || !isdigit((unsigned char)chip[1]))
        return 0;
    unsigned long plane = strtoul(chip + 1, &end, 10);
    return !*end && plane <= TOPOLOGY_PLANES ? (uint8_t)plane : 0;
}
