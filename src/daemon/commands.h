/* Carries out `hcactl ack` and `hcactl forget`. docs/api.md has their messages. The writer only. */
#ifndef DAEMON_COMMANDS_H
#define DAEMON_COMMANDS_H

#include <jansson.h>

#include "core/store.h"

struct commands {
    const struct stores *stores;
    const struct judging *judging;
};

/* `request` may be anything, NULL too. Returns the answer. */
json_t *commands_run(const struct commands *commands, const json_t *request, uint32_t user);

/* Ends the acknowledgements whose time is up. Returns whether there were any. */
bool commands_expire(const struct commands *commands);

#endif
