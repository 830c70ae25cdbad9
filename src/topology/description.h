/* Reads the system, board and chip out of a NodeDescription, by the vendors' conventions. */
#ifndef TOPOLOGY_DESCRIPTION_H
#define TOPOLOGY_DESCRIPTION_H

#include <stdbool.h>
#include <stdint.h>

/* A NodeDescription holds 64 bytes. A name from a node-name-map may be longer, and is cut. */
enum { DESCRIPTION_SIZE = 128 };

/* The parts hold the device's bytes as they came: see common/text.h before printing them. */
struct description {
    char system[DESCRIPTION_SIZE]; /* never empty */
    char board[DESCRIPTION_SIZE];  /* "L34"; empty for a host or a switch without slots */
    char chip[DESCRIPTION_SIZE];   /* "U1", "mlx5_0"; may be empty */
    bool named; /* false for a factory's text, which many nodes share: `system` is then the GUID */
};

/* `text` ends with a zero byte, which a NodeDescription on the wire need not. */
void description_parse(struct description *parts, const char *text, bool is_switch,
                       uint64_t node_guid);

/* Whether it reads as an adapter's: a host's name and a device's, or an adapter's factory text. */
bool description_is_adapter(const char *text);

/* Whether it reads as a switch's, by a vendor's convention or factory text. */
bool description_is_switch(const char *text);

/* Whether it is that of an aggregation node or a router inside a switch's chip. */
bool description_is_inside_chip(const char *text);

#endif
