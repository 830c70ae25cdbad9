/* Carries a plugin's declarations out of the host, the only program that loads one. */
#ifndef COLLECTOR_DESCRIPTION_H
#define COLLECTOR_DESCRIPTION_H

#include "common/buffer.h"
#include "plugin.h"

void description_write(struct buffer *out, const struct plugin *plugin);

/* The copy has no functions, and its strings point into `bytes`. NULL if they are malformed. */
struct plugin *description_read(const char *bytes, size_t length);
void description_free(struct plugin *plugin);

#endif
