/* A fabric as its operators see it: systems hold boards, boards hold chips, and cables join the
 * chips' ports. A plan and a discovered fabric are both one of these.
 *
 * The library prints nothing. A function that fails sets *error to one printable line, which the
 * caller frees. All text in the model is printable UTF-8, and lives until topology_free(). */
#ifndef TOPOLOGY_TOPOLOGY_H
#define TOPOLOGY_TOPOLOGY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/link_speed.h"

/* NodeInfo's numbers. */
enum topology_node_type { TOPOLOGY_ADAPTER = 1, TOPOLOGY_SWITCH, TOPOLOGY_ROUTER };

/* PortInfo's numbers. */
enum topology_state {
    TOPOLOGY_STATE_UNKNOWN,
    TOPOLOGY_DOWN,
    TOPOLOGY_INITIALIZE,
    TOPOLOGY_ARMED,
    TOPOLOGY_ACTIVE,
};

/* PortInfo's numbers for the physical state, of those that matter here. */
enum { TOPOLOGY_PHYSICAL_DISABLED = 3, TOPOLOGY_PHYSICAL_LINK_UP = 5 };

/* An XDR switch has a chip for each plane, and a cable a lane to each chip. */
enum { TOPOLOGY_PLANES = 4 };

/* Where a system stands, in a cable list's own words. Each is NULL if the plan does not say. */
struct topology_place {
    const char *rack, *height, *location;
};

/* What a comparison found that the plan wants on a port of the fabric. */
enum topology_planned {
    TOPOLOGY_PLAN_SILENT,
    TOPOLOGY_PLAN_EMPTY,
    TOPOLOGY_PLAN_CABLE,
    TOPOLOGY_PLAN_CABLE_TO_ABSENT, /* to a node that discovery did not find */
};

struct topology_port {
    struct topology_node *node;
    struct topology_port *peer; /* NULL without a cable, or if the other end did not answer */
    const char *connector;      /* on the front panel, "L3/P7", if a plan says so; else NULL */
    const char *label;          /* on this end of the cable, if a plan says so; else NULL */
    uint64_t guid;              /* of an adapter's port; 0 if unknown */
    uint16_t lid;               /* 0 if it has none; every port of a switch has the switch's */
    uint8_t number;
    uint8_t state;          /* enum topology_state; known only in a live fabric */
    uint8_t physical_state; /* PortInfo's number; likewise */
    uint8_t width;          /* lanes; 0 if unknown */
    uint8_t speed;          /* enum link_speed */
    bool mute;              /* the link is up, but the other end did not answer */
    bool unchecked;         /* in a plan: anything or nothing may be on it */
    bool disconnected;      /* in a cable list: nothing may be on it, whatever the list covers */
    bool is_sm;             /* a subnet manager is behind it; a switch has that in ports[0] */
    uint8_t planned;        /* enum topology_planned */
    bool rate_compared;     /* the comparison has judged its link's width and speed */
};

/* A chip: a switch's, or a host's adapter. No two in a fabric have the same three names. */
struct topology_node {
    const char *system;      /* never empty */
    const char *board;       /* empty if the system has no boards */
    const char *chip;        /* may be empty */
    const char *description; /* the NodeDescription; empty if a plan has none */
    uint64_t guid;           /* 0 if a plan has none */
    uint64_t system_guid;
    struct topology_place place;
    enum topology_node_type type;
    uint32_t vendor_id;                 /* known only in a live fabric */
    uint16_t device_id;                 /* 0 if unknown */
    uint8_t cage_count, ports_per_cage; /* 0 if unknown, or if a port is a cage; see panel.h */
    uint8_t plane;    /* 1 to TOPOLOGY_PLANES for a chip of an XDR switch; else 0 */
    bool named;       /* its names came from a plan or a person, not from its GUID */
    bool aggregation; /* an aggregation node or a router, inside a switch chip */
    bool vacant;      /* in a plan: it would be on a board whose slot is to be empty */
    bool guessed;     /* in a plan: nothing defines it, so its type and port count are guesses */
    size_t index;     /* in `nodes` */
    unsigned port_count, port_capacity;
    struct topology_port *ports; /* by number, 1 to port_count; ports[0] is not a port */
};

enum topology_format {
    TOPOLOGY_LIVE,
    TOPOLOGY_DUMP,      /* ibnetdiscover, plain or -g; subnet.lst; db_csv */
    TOPOLOGY_PORT_LIST, /* ibnetdiscover -p, iblinkinfo: adapters have their ports' GUIDs */
    TOPOLOGY_TOPO,      /* IBDM's .topo */
    TOPOLOGY_CABLE_LIST /* UFM's CSV */
};

struct topology {
    enum topology_format format;
    struct topology_node **nodes;
    size_t node_count, node_capacity;
    struct topology_node *origin; /* where discovery began, if that is known */
    unsigned origin_port;         /* the port that it went out by; known only in a live fabric */
    uint16_t master_sm_lid;       /* as that port has it; likewise */
    uint64_t m_key;               /* that it used; likewise */
    const char *warning; /* the first thing in the file that was unclear and left out, or NULL */
    size_t port_total;
    struct arena *arena;
};

/* A node-name-map, as the infiniband-diags tools read it: 0x0002c90200000100 "core1/L01/U1". */
struct name_map *name_map_load(const char *path, char **error);
/* Takes NULL too. */
void name_map_free(struct name_map *map);

/* All zero is the default. */
struct topology_options {
    const char *ibnl_path;     /* folders, with colons between; before IBDM_IBNL_PATH and our own */
    const char *node_name_map; /* a file */
    const struct name_map *names; /* one that is loaded already, to use instead */
    const char *device;           /* for discovery: the local adapter, else the first that is up */
    unsigned port;
    unsigned timeout_ms; /* for each try of a query */
    const char *m_key_file;
};

/* Reads a plan or a saved fabric in any format, which it tells from the content. */
struct topology *topology_load(const char *path, const struct topology_options *options,
                               char **error);

/* Opens the local port, walks the live fabric and names its nodes. Needs libmad.a. */
struct topology *topology_discover(const struct topology_options *options, char **error);

/* Takes NULL too. */
void topology_free(struct topology *topology);

#endif
