/* Reads members of the daemon's JSON. Each takes NULL, and what is missing stays unknown. */
#ifndef HCACTL_MEMBER_H
#define HCACTL_MEMBER_H

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* "" if it is missing. */
static inline const char *member_text(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

/* NaN if it is missing. */
static inline double member_number(const json_t *object, const char *name) {
    const json_t *number = json_object_get(object, name);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

static inline bool member_is(const json_t *object, const char *name, const char *text) {
    return strcmp(member_text(object, name), text) == 0;
}

static inline bool member_flag(const json_t *object, const char *name) {
    return json_is_true(json_object_get(object, name));
}

/* The object of this name, which is added if it is missing. */
static inline json_t *member_child(json_t *object, const char *name) {
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

/* From the values of a row of the fabric's cables, its second end as keys. The caller owns them. */
static inline json_t *member_peer_keys(const json_t *values) {
    return json_pack("{ss ss ss so}", "system", member_text(values, "peer_system"), "board",
                     member_text(values, "peer_board"), "chip", member_text(values, "peer_chip"),
                     "port", json_sprintf("%.0f", member_number(values, "peer_port")));
}

/* In the object's array `list`, the element with this "name", or NULL. */
static inline json_t *member_named(const json_t *object, const char *list, const char *name) {
    const json_t *array = json_object_get(object, list);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (member_is(json_array_get(array, i), "name", name))
            return json_array_get(array, i);
    return NULL;
}

#endif
