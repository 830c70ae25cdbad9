/* IBDM's .ibnl files, which define a type of system: its boards, their chips, and the links. */
#ifndef TOPOLOGY_IBNL_H
#define TOPOLOGY_IBNL_H

#include "topology/index.h"
#include "topology/source.h"

/* From a part's port to another part's, or to one of the board's connectors. */
struct ibnl_link {
    struct ibnl_link *next;
    unsigned line;
    struct rate rate;
    const char *port, *target;
    const char *target_port; /* NULL if `target` is a connector */
};

/* A chip (NODE) or a board (SUBSYSTEM) on a board. */
struct ibnl_part {
    struct ibnl_part *next;
    unsigned line;
    const char *name;
    const char *board; /* NULL for a chip */
    enum topology_node_type type;
    unsigned port_count;
    struct ibnl_link *links;
};

struct ibnl_board {
    const char *name;
    struct ibnl_part *parts;
};

struct ibnl_file {
    const char *path;
    const struct ibnl_board *top; /* NULL until the file is parsed */
};

/* The definitions in the library's folders. Only those that a plan uses are parsed, so a broken
 * file matters only to plans that need it. */
struct ibnl_library {
    struct arena *arena;
    struct index files;  /* by type */
    struct index boards; /* by file and name */
    struct index parts;  /* by board and name */
    const char *folders; /* for messages */
    bool complete;       /* the installed folders have been searched too */
};

bool ibnl_recognise(char *line);

/* Fails only if a folder in `path` cannot be read. Close it even then. */
bool ibnl_open(struct ibnl_library *library, const char *path, char **error);
void ibnl_close(struct ibnl_library *library);

/* NULL if no file defines the type. */
struct ibnl_file *ibnl_find(struct ibnl_library *library, const char *type);

/* Fills in `top`, and the library's boards and parts. */
bool ibnl_parse(struct ibnl_library *library, struct ibnl_file *file, char **error);

/* The names after TOPSYSTEM, split in place; 0 for any other line. */
size_t ibnl_top_names(char *line, char **names, size_t max);

enum { IBNL_MAX_NAMES = 256, IBNL_MAX_DEPTH = 8 };

/* One entry of a .topo's CFG. */
struct ibnl_modifier {
    struct ibnl_modifier *next;
    const char *board, *value;
    bool used;
};

/* What all of a plan's systems are built into. */
struct ibnl_site {
    struct ibnl_library *library;
    struct topology *topology;
    struct source *plan;     /* at the line of the system being built */
    struct index connectors; /* ports, by their system's name (its address) and front-panel name */
    size_t work;
};

/* Adds a system's chips and inner links to the topology. `name` must live as long as that. */
bool ibnl_build(struct ibnl_site *site, const struct ibnl_file *file, const char *name,
                struct ibnl_modifier *modifiers);

#endif
