/* Merges threads whose stacks are equal. */
#include "jobctl/merge.h"

#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "hcactl/member.h"
#include "jobctl/process.h"

static json_int_t integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static enum library library_at(const json_t *frames, size_t index) {
    return process_library(member_text(json_array_get(frames, index), "module"));
}

/* The OpenMP runtime also calls the program, so only its innermost frames count. */
static size_t find_library_call(const json_t *frames) {
    size_t call = 0;
    bool innermost = true;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        enum library library = library_at(frames, i);
        innermost &= library != LIBRARY_OTHER;
        if (library == LIBRARY_MPI || (library == LIBRARY_OPENMP && innermost))
            call = i;
    }
    return call;
}

/* A thread that runs is anywhere in its innermost function. */
static void add_to_key(struct buffer *key, const json_t *frame, bool innermost) {
    buffer_format(key, "%s\n%s\n", member_text(frame, "module"), member_text(frame, "function"));
    if (!innermost && json_object_get(frame, "line"))
        buffer_format(key, "%s:%lld\n", member_text(frame, "file"), integer(frame, "line"));
    else if (!innermost)
        buffer_format(key, "%llx\n", integer(frame, "offset"));
}

static void forget_difference(json_t *shown, const json_t *other) {
    if (integer(shown, "offset") != integer(other, "offset"))
        json_object_del(shown, "offset");
    if (integer(shown, "line") != integer(other, "line") ||
        !member_is(shown, "file", member_text(other, "file"))) {
        json_object_del(shown, "line");
        json_object_del(shown, "file");
    }
}

void merge_add(json_t *stacks, const json_t *process, const json_t *thread, bool full) {
    const json_t *all = json_object_get(thread, "frames");
    json_t *frames = json_array();
    struct buffer key = {0};
    buffer_format(&key, "%s\n", member_text(thread, "problem"));
    for (size_t i = full ? 0 : find_library_call(all); i < json_array_size(all); i++) {
        json_t *frame = json_copy(json_array_get(all, i));
        json_object_del(frame, "place");
        add_to_key(&key, frame, json_array_size(frames) == 0);
        json_array_append_new(frames, frame);
    }
    json_t *stack = json_object_get(stacks, buffer_text(&key));
    if (!stack) {
        stack = json_pack("{s[] sO sO*}", "threads", "frames", frames, "problem",
                          json_object_get(thread, "problem"));
        json_object_set_new(stacks, buffer_text(&key), stack);
    }
    forget_difference(json_array_get(json_object_get(stack, "frames"), 0),
                      json_array_get(frames, 0));
    json_array_append_new(json_object_get(stack, "threads"),
                          json_pack("{sO sO sO*}", "pid", json_object_get(process, "pid"), "tid",
                                    json_object_get(thread, "tid"), "rank",
                                    json_object_get(process, "rank")));
    json_decref(frames);
    buffer_free(&key);
}

struct place {
    json_t *stack;
    size_t processes, index;
    bool has_main_thread;
};

static int rarest_first(const void *left, const void *right) {
    const struct place *one = left, *other = right;
    if (one->processes != other->processes)
        return one->processes < other->processes ? -1 : 1;
    if (one->has_main_thread != other->has_main_thread)
        return one->has_main_thread ? -1 : 1;
    return one->index < other->index ? -1 : 1;
}

/* A process's threads are neighbours in a stack's list. */
static struct place place_of(json_t *stack, size_t index) {
    struct place place = {.stack = stack, .index = index};
    const json_t *threads = json_object_get(stack, "threads");
    json_int_t previous = 0;
    for (size_t i = 0; i < json_array_size(threads); i++) {
        json_int_t pid = integer(json_array_get(threads, i), "pid");
        place.processes += pid != previous;
        place.has_main_thread |= pid == integer(json_array_get(threads, i), "tid");
        previous = pid;
    }
    return place;
}

json_t *merge_sort(json_t *stacks) {
    struct place *places = memory_new(json_object_size(stacks), sizeof *places);
    size_t count = 0;
    for (void *at = json_object_iter(stacks); at; at = json_object_iter_next(stacks, at), count++)
        places[count] = place_of(json_object_iter_value(at), count);
    qsort(places, count, sizeof *places, rarest_first);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, places[i].stack);
    free(places);
    return sorted;
}
