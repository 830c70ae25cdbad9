/* Where a traced run spent its time, as the JSON that docs/traces.md describes. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include <jansson.h>

/* Reads the archive in this process, which a damaged one can abort: see worker.h. Returns the
 * summary, or {"problem": why not}. `progress` is called often, with the share that is done.
 *
 * Either has a member "watch", for the file whose change would call for another reading: its
 * "suffix" for files_beside() and, in a summary, its "stamp". */
json_t *summary_read(const char *anchor, void (*progress)(double share));

json_t *summary_refusal(const char *problem);

/* NULL and NaN stand for what is absent. */
const char *summary_text(const json_t *object, const char *key);
double summary_number(const json_t *object, const char *key);

#endif
