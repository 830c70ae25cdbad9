/* A port as sysfs shows it. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "bundle/source.h"

void source_set_number(json_t *values, const char *name, uint64_t number) {
    json_t *key = contents_printable(name);
    json_object_set_new(values, json_string_value(key), json_sprintf("%" PRIu64, number));
    json_decref(key);
}

static void read_number(const struct source_port *port, const char *name, json_t *values) {
    struct line line = files_read(port->worker, port->folder.text, name);
    if (isdigit((unsigned char)*line.text))
        source_set_number(values, name, strtoull(line.text, NULL, line.text[1] == 'x' ? 16 : 10));
}

static void read_counters(const struct source_port *port, const char *folder, json_t *values) {
    json_t *names = files_list(port->worker, files_path("%s/%s", port->folder.text, folder).text);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        read_number(port, files_path("%s/%s", folder, name).text, values);
    }
    json_decref(names);
}

/* Old kernels name no speed for SDR, and PortInfo shows FDR10 as QDR. */
static void read_rate(const struct source_port *port, json_t *values) {
    char width[8], speed[8] = "SDR";
    struct line rate = files_read(port->worker, port->folder.text, "rate");
    if (sscanf(rate.text, "%*[^(](%7[0-9X] %7[A-Z0-9]", width, speed) >= 1)
        json_object_set_new(values, "rate",
                            json_sprintf("%s %s", width, strcmp(speed, "FDR10") ? speed : "QDR"));
}

const char *source_sysfs(const struct source_port *port, json_t *values) {
    read_number(port, "state", values);
    read_number(port, "phys_state", values);
    read_number(port, "lid", values);
    read_rate(port, values);
    read_counters(port, "counters", values);
    read_counters(port, "hw_counters", values);
    return json_object_size(values) ? NULL : "nothing can be read";
}
