/* Tells a plan's format from its content, and reads it. */
#include <string.h>

#include "topology/ibnl.h"
#include "topology/naming.h"
#include "topology/readers.h"

/* A format shows within a terminal's banner, or the trace that ibnetdiscover -s prints. */
enum { MAX_PREAMBLE_LINES = 500000 };

static const struct reader {
    enum topology_format format;
    bool (*recognise)(char *line);
    bool (*read)(struct source *, struct topology *, const struct topology_options *);
    bool described; /* its nodes have GUIDs and descriptions, but no names yet */
} readers[] = {
    {TOPOLOGY_DUMP, dump_recognise, dump_read, true},
    {TOPOLOGY_PORT_LIST, port_list_recognise, port_list_read, true},
    {TOPOLOGY_PORT_LIST, link_info_recognise, link_info_read, true},
    {TOPOLOGY_DUMP, subnet_list_recognise, subnet_list_read, true},
    {TOPOLOGY_DUMP, db_csv_recognise, db_csv_read, true},
    {TOPOLOGY_CABLE_LIST, cable_list_recognise, cable_list_read, false},
    {TOPOLOGY_TOPO, topo_recognise, topo_read, false},
};

static const struct reader *choose_reader(struct source *source) {
    unsigned first_line = 0;
    for (char *line; source->line < MAX_PREAMBLE_LINES && (line = source_next(source));) {
        first_line = first_line ? first_line : source->line;
        char copy[SOURCE_MAX_LINE + 1];
        for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
            if (readers[i].recognise(memcpy(copy, line, strlen(line) + 1)))
                return &readers[i];
        if (ibnl_recognise(line))
            source_fail(source, "this is an .ibnl system definition, not a plan: put its folder "
                                "in IBDM_IBNL_PATH, and name its type in a .topo file");
    }
    source->line = first_line;
    source_fail(source,
                "%s: expected the output of ibnetdiscover or iblinkinfo, a subnet.lst, a db_csv, a "
                ".topo file with a cable in it, or "
                "a CSV with the columns StartDevice, StartPort, EndDevice and EndPort",
                first_line ? "not a plan" : "the file is empty");
    return NULL;
}

static bool read_plan(struct source *source, const struct reader *reader, struct topology *topology,
                      const struct topology_options *options) {
    source_rewind(source);
    if (!reader->read(source, topology, options) || !source_ok(source))
        return false;
    if (topology->node_count == 0)
        return source_fail(source, "the plan lists no cables");
    return !reader->described || naming_apply(topology, options, source->error);
}

struct topology *topology_load(const char *path, const struct topology_options *options,
                               char **error) {
    *error = NULL;
    struct source source;
    const struct reader *reader = source_open(&source, path, error) ? choose_reader(&source) : NULL;
    struct topology *topology = reader ? model_new(reader->format) : NULL;
    if (reader && !read_plan(&source, reader, topology, options)) {
        topology_free(topology);
        topology = NULL;
    }
    source_close(&source);
    return topology;
}
