/* Link widths and speeds, as files spell them. */
#ifndef TOPOLOGY_RATE_H
#define TOPOLOGY_RATE_H

#include "topology/model.h"

/* Reads a whole word into the parts of `rate` that it gives: 4x, EDR, 25G or 4xEDR. */
bool rate_parse(const char *word, size_t length, struct rate *rate);

/* The speed whose lanes signal at so many gigabits: "25.78125". */
uint8_t rate_signalling(const char *gigabits);

/* Splits "P1 -4x-10G-> REST" in place, leaving "P1" in `line`. Returns REST, or NULL if the line
 * has no arrow. A width or speed that it does not know stays in `line`. */
char *rate_split_arrow(char *line, struct rate *rate);

#define RATE_ARROW_HELP                                                                            \
    "an arrow is ->, -4x->, -25G-> or -4x-25G->, with a width of 1x, 2x, 4x, 8x or 12x and a "     \
    "lane speed of 2.5G, 5G, 10G, 14G, 25G, 50G, 100G or 200G"

#endif
