/* A node-name-map, and through it the vendors' descriptions. */
#include "fuzz/topology_fuzz.h"

static const char whole[] = "sysimgguid=0x9\nswitchguid=0x1\nSwitch 2 \"a\"\n[1] \"b\"[1]\n"
                            "[2] \"c\"[1]\nsysimgguid=0x9\nswitchguid=0x2\nSwitch 2 \"b\"\n"
                            "caguid=0x3\nCa 1 \"c\"\n";
static const char changed[] = "switchguid=0x1\nSwitch 2 \"a\"\n[2] \"d\"[1]\n"
                              "caguid=0x4\nCa 1 \"d\"\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *path = put("names", data, size);
    const struct topology_options options = {.node_name_map = path};
    exercise(load("plan", whole, strlen(whole), &options),
             load("actual", changed, strlen(changed), &options));
    free(path);
    return 0;
}
