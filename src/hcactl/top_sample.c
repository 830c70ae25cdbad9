/* Asks the daemon for its conditions, ports and jobs, and for what its rings gained. */
#include "hcactl/top_sample.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "hcactl/member.h"

struct named_trail {
    char *name;
    struct trail trail;
};

static const char *const TRAFFIC_COLUMNS[DIRECTIONS] = {"transmit_bytes", "receive_bytes"};

static void forget_trails(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->trail_count; i++)
        free(sampler->trails[i].name);
    free(sampler->trails);
    sampler->trails = NULL;
    sampler->trail_count = 0;
}

static void remember_trails(struct sampler *sampler, const struct items *ports) {
    forget_trails(sampler);
    sampler->trails = memory_new(ports->count, sizeof *sampler->trails);
    for (size_t i = 0; i < ports->count; i++)
        sampler->trails[sampler->trail_count++] =
            (struct named_trail){memory_text(ports->items[i].name), ports->items[i].trail};
}

static struct trail recall_trail(const struct sampler *sampler, const char *name) {
    for (size_t i = 0; i < sampler->trail_count; i++)
        if (strcmp(sampler->trails[i].name, name) == 0)
            return sampler->trails[i].trail;
    struct trail trail = {0};
    for (size_t i = 0; i < TRAIL_LENGTH; i++)
        trail.rates[TRANSMIT][i] = trail.rates[RECEIVE][i] = NAN;
    return trail;
}

/* A NULL frame is a gap. */
static void push_frame(struct trail *trail, const json_t *frame) {
    for (size_t i = 0; i < DIRECTIONS; i++) {
        double *rates = trail->rates[i];
        memmove(rates, rates + 1, (TRAIL_LENGTH - 1) * sizeof *rates);
        rates[TRAIL_LENGTH - 1] =
            member_number(json_object_get(frame, "rates"), TRAFFIC_COLUMNS[i]);
    }
    if (frame)
        trail->ended = json_integer_value(json_object_get(frame, "ended"));
}

/* Returns false if the daemon went away. A row that went away is only a gap. */
static bool extend_trail(const struct sampler *sampler, struct item *port) {
    port->trail = recall_trail(sampler, port->name);
    if (!port->traffic || json_is_true(json_object_get(port->traffic, "stale"))) {
        push_frame(&port->trail, NULL);
        return true;
    }
    json_t *history =
        client_get(sampler->client,
                   "/api/v1/history?collector=hca&table=traffic&columns=%s,%s"
                   "&row=%" JSON_INTEGER_FORMAT "&after=%" JSON_INTEGER_FORMAT "&step=%" PRIu64,
                   TRAFFIC_COLUMNS[TRANSMIT], TRAFFIC_COLUMNS[RECEIVE],
                   json_integer_value(json_object_get(port->traffic, "id")), port->trail.ended,
                   sampler->interval);
    const json_t *frames = json_object_get(history, "frames");
    for (size_t i = 0; i < json_array_size(frames); i++)
        push_frame(&port->trail, json_array_get(frames, i));
    json_decref(history);
    return client_status(sampler->client) != 0;
}

/* The sample owns the rows. A collector that is off has none. */
static const json_t *fetch_rows(struct sampler *sampler, struct sample *sample,
                                const char *collector, const char *table) {
    if (sample->error || !member_named(sample->status, "collectors", collector))
        return NULL;
    json_t *rows = client_rows(sampler->client, collector, table);
    if (rows)
        json_array_append_new(sample->tables, rows);
    else
        sample->error = memory_text(client_error(sampler->client));
    return rows;
}

static bool same_keys(const json_t *one, const json_t *other) {
    return json_equal(json_object_get(one, "keys"), json_object_get(other, "keys"));
}

static void note_conditions(struct item *item, const struct verdict *verdict) {
    for (size_t i = 0; i < verdict->count; i++) {
        const struct finding *finding = &verdict->findings[i];
        if (!same_keys(finding->facts, item->row))
            continue;
        size_t length = strlen(item->conditions);
        snprintf(item->conditions + length, sizeof item->conditions - length, "%s%s",
                 length ? "," : "", member_text(finding->facts, "condition"));
        item->level = length ? item->level : finding->level;
    }
}

static int compare(const void *one, const void *other) {
    const struct item *a = one;
    const struct item *b = other;
    return a->level != b->level ? (int)b->level - (int)a->level : strverscmp(a->name, b->name);
}

static char *name_port(const json_t *keys) {
    return memory_format("%s/%s", member_text(keys, "device"), member_text(keys, "port"));
}

static char *name_job(const json_t *keys) {
    return member_is(keys, "job_id", "") ? memory_format("pid %s", member_text(keys, "pid"))
                                         : memory_text(member_text(keys, "job_id"));
}

static struct items list_items(const json_t *rows, const struct verdict *verdict,
                               char *(*name)(const json_t *keys)) {
    size_t count = json_array_size(rows);
    struct item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i].row = json_array_get(rows, i);
        items[i].name = name(json_object_get(items[i].row, "keys"));
        note_conditions(&items[i], verdict);
    }
    qsort(items, count, sizeof *items, compare);
    return (struct items){items, count};
}

static void fetch_ports(struct sampler *sampler, struct sample *sample) {
    sample->ports =
        list_items(fetch_rows(sampler, sample, "hca", "port"), &sample->verdict, name_port);
    const json_t *traffic = fetch_rows(sampler, sample, "hca", "traffic");
    for (size_t i = 0; i < sample->ports.count && !sample->error; i++) {
        struct item *port = &sample->ports.items[i];
        for (size_t j = 0; j < json_array_size(traffic) && !port->traffic; j++)
            if (same_keys(json_array_get(traffic, j), port->row))
                port->traffic = json_array_get(traffic, j);
        if (!extend_trail(sampler, port))
            sample->error = memory_text(client_error(sampler->client));
    }
}

static void fetch_physical_layer(struct sampler *sampler, struct sample *sample) {
    static const char *const TABLES[] = {"phy", "phy_detail", "phy_lanes"};
    const json_t *collector = member_named(sample->status, "collectors", "hca");
    for (size_t i = 0; i < PLUGIN_COUNT(TABLES); i++) {
        const json_t *rows = member_number(member_named(collector, "tables", TABLES[i]), "rows") > 0
                                 ? fetch_rows(sampler, sample, "hca", TABLES[i])
                                 : NULL;
        for (size_t j = 0; j < json_array_size(rows); j++) {
            const json_t *keys = json_object_get(json_array_get(rows, j), "keys");
            json_t *values = json_object_get(json_array_get(rows, j), "values");
            char *name = name_port(keys);
            for (struct item *port = sample->ports.items;
                 port < sample->ports.items + sample->ports.count; port++) {
                if (strcmp(port->name, name) != 0)
                    continue;
                port->physical = port->physical ? port->physical : json_pack("{s[]}", "lanes");
                if (json_object_get(keys, "lane"))
                    json_array_append(json_object_get(port->physical, "lanes"), values);
                else
                    json_object_update(port->physical, values);
            }
            free(name);
        }
    }
}

struct sample *sample_take(struct sampler *sampler) {
    struct sample *sample = memory_new(1, sizeof *sample);
    sample->tables = json_array();
    sample->status = client_get(sampler->client, "/api/v1/status");
    if (!member_named(sample->status, "collectors", "exporter"))
        sample->error = memory_text(sample->status ? "another program answers at that address"
                                                   : client_error(sampler->client));
    sample->verdict = verdict_read(sample->status);
    fetch_ports(sampler, sample);
    fetch_physical_layer(sampler, sample);
    sample->jobs =
        list_items(fetch_rows(sampler, sample, "openmp", "job"), &sample->verdict, name_job);
    sample->taken = time(NULL);
    if (sample->error)
        forget_trails(sampler);
    else
        remember_trails(sampler, &sample->ports);
    return sample;
}

static void free_items(struct items *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].name);
        json_decref(list->items[i].physical);
    }
    free(list->items);
}

void sample_free(struct sample *sample) {
    if (!sample)
        return;
    free_items(&sample->ports);
    free_items(&sample->jobs);
    verdict_clear(&sample->verdict);
    json_decref(sample->status);
    json_decref(sample->tables);
    free(sample->error);
    free(sample);
}

const json_t *sample_port_columns(const struct sample *sample) {
    const json_t *collector = member_named(sample->status, "collectors", "hca");
    return json_object_get(member_named(collector, "tables", "port"), "columns");
}
