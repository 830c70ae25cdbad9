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

/* In the object's array `list`, the element with this "name", or NULL. */
static inline json_t *member_named(const json_t *object, const char *list, const char *name) {
    const json_t *array = json_object_get(object, list);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (member_is(json_array_get(array, i), "name", name))
            return json_array_get(array, i);
    return NULL;
}

#endif
