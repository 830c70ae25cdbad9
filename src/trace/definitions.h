/* An archive's global definitions, as it gives them: ids may be sparse and in any order. */
#ifndef TRACE_DEFINITIONS_H
#define TRACE_DEFINITIONS_H

#include <otf2/otf2.h>

enum definition_type {
    DEFINED_STRING,
    DEFINED_REGION,
    DEFINED_NODE,
    DEFINED_HOST,    /* marks the node with its id as one of shared memory */
    DEFINED_PROCESS, /* a location group */
    DEFINED_LOCATION,
    DEFINED_GROUP,
    DEFINED_COMMUNICATOR,
    DEFINED_TYPES
};

struct definition {
    uint64_t id;
    char *text;      /* a string's, printable */
    uint64_t count;  /* a location's events, a group's members */
    uint32_t name;   /* a string */
    uint32_t parent; /* a node's or process's node, a location's process, a communicator's group */
    uint32_t origin; /* a region's source file, a node's class, an accelerator context's process */
    uint8_t type;    /* OTF2's type of process, location or group */
    bool mpi;        /* a region's or group's paradigm */
};

struct definitions {
    struct definition_list {
        struct definition *items; /* by id */
        size_t count, capacity;
    } lists[DEFINED_TYPES];

    uint64_t *world; /* the location of each MPI rank */
    size_t world_size;

    uint64_t ticks_per_second, first_tick, length;
    uint64_t date; /* of the first tick, in nanoseconds, or OTF2_UNDEFINED_TIMESTAMP */
};

/* Returns NULL, or what is wrong with the file, to follow its name. */
const char *definitions_read(struct definitions *definitions, OTF2_Reader *reader);
void definitions_free(struct definitions *definitions);

const struct definition *definitions_find(const struct definitions *definitions,
                                          enum definition_type type, uint64_t id);
/* Empty if there is no such string. */
const char *definitions_text(const struct definitions *definitions, uint32_t id);

#endif
