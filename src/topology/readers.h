/* The plan formats. Each can tell one of its lines, which it may change, and read a whole file. */
#ifndef TOPOLOGY_READERS_H
#define TOPOLOGY_READERS_H

#include "topology/index.h"
#include "topology/source.h"

/* How hosts' adapters are named, for source_starts_with(). */
#define ADAPTER_PREFIXES ((const char *const[]){"HCA", "mlx", "ib", "hfi", "qib", "mthca", NULL})

bool dump_recognise(char *line);
bool dump_read(struct source *source, struct topology *topology,
               const struct topology_options *options);

bool port_list_recognise(char *line);
bool port_list_read(struct source *source, struct topology *topology,
                    const struct topology_options *options);

/* A port in a file that has ports' GUIDs, and none of nodes. */
struct listed_port {
    enum topology_node_type type;
    unsigned lid, number;
    uint64_t guid; /* the port's, which for a switch is the node's too */
    const char *description;
};

/* Finds or adds its node, which it keeps in `nodes`. */
struct topology_node *port_list_place(struct source *source, struct topology *topology,
                                      struct index *nodes, const struct listed_port *end);

bool link_info_recognise(char *line);
bool link_info_read(struct source *source, struct topology *topology,
                    const struct topology_options *options);

bool subnet_list_recognise(char *line);
bool subnet_list_read(struct source *source, struct topology *topology,
                      const struct topology_options *options);

bool db_csv_recognise(char *line);
bool db_csv_read(struct source *source, struct topology *topology,
                 const struct topology_options *options);

bool topo_recognise(char *line);
bool topo_read(struct source *source, struct topology *topology,
               const struct topology_options *options);

bool cable_list_recognise(char *line);
bool cable_list_read(struct source *source, struct topology *topology,
                     const struct topology_options *options);

#endif
