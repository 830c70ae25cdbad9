/* Writes fabrics and findings for people and for other programs. */
#ifndef TOPOLOGY_OUTPUT_H
#define TOPOLOGY_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "topology/compare.h"
#include "topology/route.h"

/* In ibnetdiscover's format, sorted by name so that two of them compare well as text. */
void output_dump(FILE *out, const struct topology *topology);

/* For Graphviz. `actual` has been through topology_compare(). */
void output_dot(FILE *out, const struct topology *plan, const struct topology *actual,
                const struct findings *findings);

void output_json(FILE *out, const struct findings *findings);

/* Any number of routes, then a note on adaptive routing. The last frees the output.
 * `verdicts` is from route_verdicts_fetch(), and may be NULL. */
struct route_output *output_routes_begin(FILE *out, bool as_json, const json_t *verdicts);
void output_route(struct route_output *output, const struct route *route);
void output_routes_end(struct route_output *output);

/* Both leave out what is NULL or empty. */
void output_set_text(json_t *object, const char *key, const char *text);
void output_set_place(json_t *object, struct topology_place place);

/* One line of counts. */
void output_summary(FILE *out, const struct topology *topology);

#endif
