/* Prints merged stacks for a person. */
#include "jobctl/print_stacks.h"

#include <stdlib.h>

#include "common/memory.h"
#include "hcactl/member.h"

static int ascending(const void *left, const void *right) {
    json_int_t one = *(const json_int_t *)left, other = *(const json_int_t *)right;
    return (one > other) - (one < other);
}

/* Prints the threads' values of `key` as ranges, such as ", ranks 0-2,5". */
static void print_set(const json_t *threads, const char *key) {
    json_int_t *values = memory_new(json_array_size(threads), sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *value = json_object_get(json_array_get(threads, i), key);
        if (value)
            values[count++] = json_integer_value(value);
    }
    qsort(values, count, sizeof *values, ascending);
    if (count)
        printf(", %s%s ", key, values[0] == values[count - 1] ? "" : "s");
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && values[last + 1] <= values[last] + 1)
            last++;
        printf("%s%lld", first ? "," : "", values[first]);
        if (values[last] != values[first])
            printf("-%lld", values[last]);
    }
    free(values);
}

static void print_frame(const json_t *frame) {
    const json_t *line = json_object_get(frame, "line"), *offset = json_object_get(frame, "offset");
    const char *function = member_text(frame, "function"), *module = member_text(frame, "module");
    printf("    %s", *function ? function : "?");
    if (line)
        printf(" at %s:%lld", member_text(frame, "file"), json_integer_value(line));
    else if (*module)
        printf(" in %s", basename(module));
    if (!line && !*function && offset)
        printf("+%#llx", json_integer_value(offset));
    putchar('\n');
}

static void print_stack(const json_t *stack) {
    const json_t *threads = json_object_get(stack, "threads"),
                 *frames = json_object_get(stack, "frames");
    printf("\n%zu thread%s", json_array_size(threads), json_array_size(threads) == 1 ? "" : "s");
    print_set(threads, "rank");
    print_set(threads, "pid");
    puts(":");
    if (json_object_get(stack, "problem"))
        printf("    (%s)\n", member_text(stack, "problem"));
    for (size_t i = 0; i < json_array_size(frames); i++)
        print_frame(json_array_get(frames, i));
}

void print_stacks(const json_t *report) {
    const json_t *stacks = json_object_get(report, "stacks");
    json_int_t left_out = json_integer_value(json_object_get(report, "processes_left_out"));
    printf("Each thread was paused in turn, for %.1f ms at most. The rarest stack is first.\n",
           1000 * json_number_value(json_object_get(report, "longest_pause_seconds")));
    if (left_out)
        printf("Processes without MPI or OpenMP are left out (%lld); --all shows them.\n",
               left_out);
    for (size_t i = 0; i < json_array_size(stacks); i++)
        print_stack(json_array_get(stacks, i));
}
