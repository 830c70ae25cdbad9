/* The best rate that each model of adapter has reached on this node. */
#include "plugins/hca/models.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/hca/catalogue.h"

static struct model *find(const struct models *models, uint32_t id, uint32_t allowed) {
    for (size_t i = 0; i < models->count; i++)
        if (models->items[i].id == id && models->items[i].allowed == allowed)
            return &models->items[i];
    return NULL;
}

void models_note(struct models *models, struct model model) {
    struct model *known = find(models, model.id, model.allowed);
    if (known) {
        known->gigabits = fmax(known->gigabits, model.gigabits);
        return;
    }
    models->items =
        memory_grow(models->items, &models->capacity, models->count + 1, sizeof *models->items);
    models->items[models->count++] = model;
}

double models_best(const struct models *models, uint32_t id, uint32_t allowed) {
    const struct model *known = find(models, id, allowed);
    return known ? known->gigabits : 0;
}

bool models_outclass(const struct models *models, uint32_t id, uint32_t groups, double gigabits) {
    bool any = false;
    for (size_t i = 0; i < models->count; i++) {
        const struct model *model = &models->items[i];
        if (!(model->allowed & groups) || model->gigabits < gigabits)
            continue;
        if (model->id == id)
            return false;
        any = true;
    }
    return any;
}

/* It has the link layer and not the groups, as the flags may differ when it is recalled. */
struct plugin_value models_value(const struct models *models, uint32_t id, uint32_t allowed,
                                 const char *link_layer, char text[MODELS_TEXT_SIZE]) {
    double best = models_best(models, id, allowed);
    snprintf(text, MODELS_TEXT_SIZE, "%" PRIx32 " %g %s", id, best, link_layer);
    return plugin_text(best > 0 ? text : NULL);
}

struct recall {
    struct models *models;
    const struct settings *settings;
};

static void take_recalled(const struct plugin_sample *row, void *context) {
    const struct recall *recall = context;
    const struct groups *groups = &recall->settings->groups;
    if (row->values[PORT_MODEL].kind != PLUGIN_VALUE_TEXT)
        return;
    char name[PLUGIN_MAX_TEXT + 1], *rest = NULL; /* a missing adapter's may be NAME@GUID */
    snprintf(name, sizeof name, "%.*s", (int)strcspn(row->keys[0], "@"), row->keys[0]);
    struct model model = {.id = (uint32_t)strtoul(row->values[PORT_MODEL].text, &rest, 16)};
    model.gigabits = strtod(rest, &rest);
    model.allowed =
        expect_for_link_layer(groups, expect_for_device(groups, name), rest + strspn(rest, " "));
    if (model.gigabits > 0 && settings_want_device(recall->settings, name))
        models_note(recall->models, model);
}

void models_recall(struct models *models, const struct settings *settings) {
    settings->host->recall(TABLE_PORT, take_recalled, &(struct recall){models, settings});
}

void models_free(struct models *models) {
    free(models->items);
}
