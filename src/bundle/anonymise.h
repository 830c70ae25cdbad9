/* Takes out of a bundle what tells whose it is. */
#ifndef BUNDLE_ANONYMISE_H
#define BUNDLE_ANONYMISE_H

#include "bundle/contents.h"

/* Changes all three alike. The daemon's `status` and `events` may be NULL. */
void anonymise(struct contents *contents, json_t *status, json_t *events);

#endif
