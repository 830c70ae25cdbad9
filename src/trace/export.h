/* Writes a recording into a folder that exists. Both print the paths that they wrote, replace no
 * file, leave nothing that could pass for whole if they fail, and log why. If libotf2 fails, the
 * process exits. */
#ifndef TRACE_EXPORT_H
#define TRACE_EXPORT_H

#include "trace/recording.h"

bool export_otf2(const struct recording *recording, const char *folder);
bool export_csv(const struct recording *recording, const char *folder);

#endif
