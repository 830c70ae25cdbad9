/* An OMPT tool that asks for nothing. While any tool is attached, libomp records what each thread
 * is doing, and that is what the collector reads. A job loads this through OMP_TOOL_LIBRARIES.
 * The types are those of omp-tools.h, which GCC does not ship. */
#include <stdint.h>

struct ompt_tool {
    int (*initialize)(void *lookup, int initial_device, void *data);
    void (*finalize)(void *data);
    uint64_t data;
};

static int stay_attached(void *lookup, int initial_device, void *data) {
    (void)lookup, (void)initial_device, (void)data;
    return 1;
}

static void finalize(void *data) {
    (void)data;
}

__attribute__((visibility("default"))) struct ompt_tool *ompt_start_tool(unsigned openmp_version,
                                                                         const char *runtime) {
    static struct ompt_tool tool = {stay_attached, finalize, 0};
    (void)openmp_version, (void)runtime;
    return &tool;
}
