/* A plan in any format, then a form feed, then the fabric to compare with it. */
#include "fuzz/topology_fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct topology_options options = {0};
    const uint8_t *feed = size ? memchr(data, '\f', size) : NULL;
    size_t plan_size = feed ? (size_t)(feed - data) : size;
    struct topology *plan = load("plan", data, plan_size, &options);
    if (plan)
        exercise(plan,
                 load("actual", feed ? feed : data, feed ? size - plan_size : size, &options));
    return 0;
}
