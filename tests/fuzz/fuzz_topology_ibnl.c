/* A definition of the type T, used whole and with boards changed. */
#include "fuzz/topology_fuzz.h"

static const char spare[] = "TOPSYSTEM T\n";
static const char whole[] = "T t\n P1 -> T u P1\n";
static const char changed[] = "T t CFG: a=R, b=4x\n P1 -> T u P1\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct topology_options options = {.ibnl_path = folder};
    /* Or input that lacks the type would send the search through all installed definitions. */
    free(put("spare.ibnl", spare, strlen(spare)));
    free(put("own.ibnl", data, size));
    struct topology *plan = load("plan", whole, strlen(whole), &options);
    if (plan)
        exercise(plan, load("actual", changed, strlen(changed), &options));
    return 0;
}
