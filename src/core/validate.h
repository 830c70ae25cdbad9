/* Refuses a plugin whose declarations would spoil /metrics or the MIB for the others. */
#ifndef CORE_VALIDATE_H
#define CORE_VALIDATE_H

#include "core/catalogue.h"

/* Each returns NULL, or the first fault, which the caller frees. */
char *validate_plugin(const struct plugin *plugin);
char *validate_together(const struct catalogue *newcomer, const struct catalogue *resident);

#endif
