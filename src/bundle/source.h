/* The three sources that tell of a port: sysfs, RDMA netlink and MADs. */
#ifndef BUNDLE_SOURCE_H
#define BUNDLE_SOURCE_H

#include "bundle/files.h"

struct source_port {
    struct worker *worker;
    const char *device;
    unsigned number;
    struct path folder; /* resolved */
};

/* Each adds its raw replies to the bundle, and texts to `values` under the names of sysfs's files.
 * Returns NULL, or why the source gave less than all. */
typedef const char *source_read(const struct source_port *port, json_t *values);

source_read source_sysfs, source_netlink, source_mad;

void source_set_number(json_t *values, const char *name, uint64_t number);

/* Where the attributes in a bundle's MADs have what tells one fabric from another. */
struct source_attribute {
    const char *name; /* the specification's; it ends the name of the reply's file */
    uint16_t id;
    bool subnet;
    uint8_t guids[3]; /* offsets in the packet; 0 for none */
    uint8_t key;      /* likewise */
};

/* What a packet of MAD_PACKET_SIZE bytes carries; NULL if it is nothing that we ask for. */
const struct source_attribute *source_attribute_of(const uint8_t *packet);

#endif
