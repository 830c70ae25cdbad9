/* The plan formats. Each can tell one of its lines, which it may change, and read a whole file. */
#ifndef TOPOLOGY_READERS_H
#define TOPOLOGY_READERS_H

#include "topology/source.h"

/* How hosts' adapters are named, for source_starts_with(). */
#define ADAPTER_PREFIXES ((const char *const[]){"HCA", "mlx", "ib", "hfi", "qib", "mthca", NULL})

bool dump_recognise(char *line);
bool dump_read(struct source *source, struct topology *topology,
               const struct topology_options *options);

bool port_list_recognise(char *line);
bool port_list_read(struct source *source, struct topology *topology,
                    const struct topology_options *options);

bool topo_recognise(char *line);
bool topo_read(struct source *source, struct topology *topology,
               const struct topology_options *options);

bool cable_list_recognise(char *line);
bool cable_list_read(struct source *source, struct topology *topology,
                     const struct topology_options *options);

#endif
