/* Writes routes for people and as JSON. */
#include <inttypes.h>
#include <stdlib.h>

#include "hcactl/member.h"
#include "topology/cable.h"
#include "topology/index.h"
#include "topology/output.h"
#include "topology/panel.h"

static const char note[] =
    "These are the routes in the switches' tables; with adaptive routing, packets may take others.";

struct route_output {
    FILE *out;
    struct arena *arena;
    json_t *routes; /* NULL for text */
    const json_t *verdicts;
    struct index ends, cables; /* their JSON by port, which routes share */
};

struct route_output *output_routes_begin(FILE *out, bool as_json, const json_t *verdicts) {
    struct route_output *output = memory_new(1, sizeof *output);
    *output = (struct route_output){.out = out,
                                    .arena = arena_new(),
                                    .routes = as_json ? json_array() : NULL,
                                    .verdicts = verdicts};
    return output;
}

/* "4x EDR", of what is known. */
static const char *rate_text(struct arena *arena, struct rate rate) {
    const char *speed = link_speeds[rate.speed].name;
    return rate.width ? arena_format(arena, "%ux%s%s", rate.width, *speed ? " " : "", speed)
                      : speed;
}

static const char *word_of(const json_t *verdict) {
    return verdict ? member_text(verdict, "verdict") : "unknown";
}

static void write_verdict(FILE *out, struct arena *arena, const json_t *verdict) {
    const json_t *conditions = json_object_get(verdict, "conditions");
    fprintf(out, ": %s", arena_text(arena, word_of(verdict)));
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const json_t *condition = json_array_get(conditions, i);
        fprintf(out, "\n      %s",
                arena_format(arena, "%s: %s", member_text(condition, "condition"),
                             member_text(condition, "evidence")));
    }
}

static void write_cable(const struct route_output *output, struct arena *arena,
                        const struct topology_port *port) {
    FILE *out = output->out;
    char name[CABLE_NAME_SIZE] = "";
    cable_name(port, name);
    const char *rate = rate_text(arena, model_link_rate(port));
    fprintf(out, "  %-*s  %s -> %s%s%s", (int)sizeof name - 1, name, model_port_name(arena, port),
            model_port_name(arena, port->peer), *rate ? ", " : "", rate);
    if (model_is_internal(port))
        fputs(", internal", out);
    else if (port->label)
        fprintf(out, ", %s", model_cable_phrase(arena, port));
    if (output->verdicts)
        write_verdict(out, arena, json_object_get(output->verdicts, name));
    fputc('\n', out);
}

static void write_route(const struct route_output *output, const struct route *route) {
    FILE *out = output->out;
    struct arena *arena = arena_new();
    fprintf(out, "From %s to %s:\n", route_end_name(arena, route->from),
            route_end_name(arena, route->to));
    for (size_t i = 0; i < route->hop_count; i++)
        write_cable(output, arena, route->hops[i]);
    if (route->problem)
        fprintf(out, "  broken: %s\n", route->problem);
    fputc('\n', out);
    arena_free(arena);
}

/* A switch that a route starts or ends at has no port. */
static json_t *end_json(struct route_output *output, const struct topology_port *port,
                        bool with_port) {
    const char *kind = with_port ? "port" : "switch";
    json_t *object = index_get(&output->ends, INDEX_WITHIN(port), kind);
    if (object)
        return json_incref(object);
    const struct topology_node *node = port->node;
    index_add(&output->ends, INDEX_WITHIN(port), kind, object = json_object());
    output_set_text(object, "system", node->system);
    output_set_text(object, "board", node->board);
    output_set_text(object, "chip", node->chip);
    output_set_text(object, "guid", arena_format(output->arena, "0x%016" PRIx64, node->guid));
    if (port->lid)
        json_object_set_new(object, "lid", json_integer(port->lid));
    if (with_port) {
        json_object_set_new(object, "port", json_integer(port->number));
        output_set_text(object, "connector", port->connector);
        output_set_text(object, "cage", panel_cage_name(output->arena, port));
        output_set_text(object, "label", port->label);
    }
    output_set_place(object, node->place);
    return object;
}

static json_t *cable_json(struct route_output *output, const struct topology_port *port) {
    json_t *object = index_get(&output->cables, INDEX_WITHIN(port), "");
    if (object)
        return json_incref(object);
    index_add(&output->cables, INDEX_WITHIN(port), "", object = json_object());
    char name[CABLE_NAME_SIZE] = "";
    struct rate rate = model_link_rate(port);
    output_set_text(object, "cable", cable_name(port, name) ? name : NULL);
    json_object_set_new(object, "from", end_json(output, port, true));
    json_object_set_new(object, "to", end_json(output, port->peer, true));
    if (rate.width)
        json_object_set_new(object, "width", json_integer(rate.width));
    output_set_text(object, "speed", link_speeds[rate.speed].name);
    json_object_set_new(object, "internal", json_boolean(model_is_internal(port)));
    const json_t *verdict = json_object_get(output->verdicts, name);
    output_set_text(object, "verdict", output->verdicts ? word_of(verdict) : NULL);
    json_object_set(object, "conditions", json_object_get(verdict, "conditions"));
    return object;
}

void output_route(struct route_output *output, const struct route *route) {
    if (!output->routes) {
        write_route(output, route);
        return;
    }
    json_t *object = json_object();
    json_t *cables = json_array();
    json_object_set_new(object, "from",
                        end_json(output, route->from, !model_is_switch(route->from->node)));
    json_object_set_new(object, "to",
                        end_json(output, route->to, !model_is_switch(route->to->node)));
    for (size_t i = 0; i < route->hop_count; i++)
        json_array_append_new(cables, cable_json(output, route->hops[i]));
    json_object_set_new(object, "cables", cables);
    output_set_text(object, "problem", route->problem);
    json_array_append_new(output->routes, object);
}

void output_routes_end(struct route_output *output) {
    if (output->routes) {
        json_t *whole = json_pack("{ss so}", "note", note, "routes", output->routes);
        json_dumpf(whole, output->out, JSON_INDENT(2));
        json_decref(whole);
    }
    fprintf(output->out, "%s\n", output->routes ? "" : note);
    index_free(&output->ends);
    index_free(&output->cables);
    arena_free(output->arena);
    free(output);
}
