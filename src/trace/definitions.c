/* Reads an archive's global definitions. */
#include "trace/definitions.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

/* libotf2 fixes the callbacks' parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static OTF2_CallbackCode add(void *data, enum definition_type type, struct definition definition) {
    struct definition_list *list = &((struct definitions *)data)->lists[type];
    list->items = memory_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = definition;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *data, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date) {
    struct definitions *definitions = data;
    definitions->ticks_per_second = resolution;
    definitions->first_tick = offset;
    definitions->length = length;
    definitions->date = date;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *data, OTF2_StringRef self, const char *bytes) {
    size_t size = strlen(bytes) * strlen("\\xNN") + 1;
    char *printable = memory_new(size, 1);
    text_printable(printable, size, bytes);
    char *text = memory_text(printable);
    free(printable);
    return add(data, DEFINED_STRING, (struct definition){.id = self, .text = text});
}

static OTF2_CallbackCode on_region(void *data, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef source_file,
                                   uint32_t first_line, uint32_t last_line) {
    struct definition region = {
        .id = self, .name = name, .origin = source_file, .mpi = paradigm == OTF2_PARADIGM_MPI};
    return add(data, DEFINED_REGION, region);
}

static OTF2_CallbackCode on_node(void *data, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 OTF2_StringRef class_name, OTF2_SystemTreeNodeRef parent) {
    struct definition node = {.id = self, .name = name, .parent = parent, .origin = class_name};
    return add(data, DEFINED_NODE, node);
}

static OTF2_CallbackCode on_domain(void *data, OTF2_SystemTreeNodeRef node,
                                   OTF2_SystemTreeDomain domain) {
    if (domain != OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY)
        return OTF2_CALLBACK_SUCCESS;
    return add(data, DEFINED_HOST, (struct definition){.id = node});
}

static OTF2_CallbackCode on_process(void *data, OTF2_LocationGroupRef self, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator) {
    struct definition process = {.id = self, .parent = node, .origin = creator, .type = type};
    return add(data, DEFINED_PROCESS, process);
}

static OTF2_CallbackCode on_location(void *data, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef process) {
    struct definition location = {.id = self, .count = events, .parent = process, .type = type};
    return add(data, DEFINED_LOCATION, location);
}

static OTF2_CallbackCode on_group(void *data, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members) {
    struct definitions *definitions = data;
    bool mpi = paradigm == OTF2_PARADIGM_MPI;
    if (mpi && type == OTF2_GROUP_TYPE_COMM_LOCATIONS && count && !definitions->world) {
        definitions->world =
            memcpy(memory_new(count, sizeof *members), members, count * sizeof *members);
        definitions->world_size = count;
    }
    return add(data, DEFINED_GROUP,
               (struct definition){.id = self, .count = count, .type = type, .mpi = mpi});
}

static OTF2_CallbackCode on_communicator(void *data, OTF2_CommRef self, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags) {
    return add(data, DEFINED_COMMUNICATOR,
               (struct definition){.id = self, .name = name, .parent = group});
}

// NOLINTEND(misc-unused-parameters)

static bool read_all(struct definitions *definitions, OTF2_Reader *reader) {
    OTF2_GlobalDefReader *file = OTF2_Reader_GetGlobalDefReader(reader);
    if (!file)
        return false;
    OTF2_GlobalDefReaderCallbacks *callbacks = memory_check(OTF2_GlobalDefReaderCallbacks_New());
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeDomainCallback(callbacks, on_domain);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_Reader_RegisterGlobalDefCallbacks(reader, file, callbacks, definitions);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);

    uint64_t declared = 0;
    uint64_t found = 0;
    OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &declared);
    OTF2_ErrorCode error = OTF2_Reader_ReadAllGlobalDefinitions(reader, file, &found);
    OTF2_Reader_CloseGlobalDefReader(reader, file);
    return error == OTF2_SUCCESS && found == declared;
}

static int by_id(const void *left, const void *right) {
    uint64_t one = ((const struct definition *)left)->id;
    uint64_t other = ((const struct definition *)right)->id;
    return (one > other) - (one < other);
}

static bool has_repeats(const struct definition_list *list) {
    for (size_t i = 1; i < list->count; i++)
        if (list->items[i].id == list->items[i - 1].id)
            return true;
    return false;
}

const char *definitions_read(struct definitions *definitions, OTF2_Reader *reader) {
    if (!read_all(definitions, reader))
        return "is damaged, or belongs to another run than the anchor file";
    for (struct definition_list *list = definitions->lists;
         list < definitions->lists + DEFINED_TYPES; list++)
        if (list->count)
            qsort(list->items, list->count, sizeof *list->items, by_id);
    if (has_repeats(&definitions->lists[DEFINED_LOCATION]))
        return "defines a location twice";
    return definitions->ticks_per_second ? NULL : "does not give the clock's resolution";
}

void definitions_free(struct definitions *definitions) {
    for (size_t i = 0; i < definitions->lists[DEFINED_STRING].count; i++)
        free(definitions->lists[DEFINED_STRING].items[i].text);
    for (size_t type = 0; type < DEFINED_TYPES; type++)
        free(definitions->lists[type].items);
    free(definitions->world);
}

const struct definition *definitions_find(const struct definitions *definitions,
                                          enum definition_type type, uint64_t id) {
    const struct definition_list *list = &definitions->lists[type];
    if (id < list->count && list->items[id].id == id)
        return &list->items[id];
    const struct definition key = {.id = id};
    return list->count ? bsearch(&key, list->items, list->count, sizeof key, by_id) : NULL;
}

const char *definitions_text(const struct definitions *definitions, uint32_t id) {
    const struct definition *string = definitions_find(definitions, DEFINED_STRING, id);
    return string ? string->text : "";
}
