/* Tells whether a process's main thread waits for other ranks, from copies of its stack. */
#include "plugins/openmp/peer_wait.h"

#include "common/text.h"
#include "plugin.h"

#define MILLISECONDS "ENSt6chrono8durationIlSt5ratioILl1ELl1000EEEE"

static const char *const torch_waits[] = {
    "_ZN4c10d4Work4wait" MILLISECONDS,
    "_ZN4c10d16ProcessGroupGloo8RecvWork4wait" MILLISECONDS,
    "_ZN4c10d16ProcessGroupGloo8SendWork4wait" MILLISECONDS,
};

static const char *const finalize_waits[] = {"ompi_mpi_finalize"};

static bool holds_either(const struct ranges *code, uint64_t before, uint64_t after) {
    return ranges_hold(code, before) || ranges_hold(code, after);
}

static uint64_t word_at(const struct stack_copy *stack, size_t depth) {
    return depth < stack->depth ? stack->words[depth] : 0;
}

void peer_wait_compare(struct peer_wait *wait, struct stack_copy stack, const struct maps *maps,
                       uint64_t now) {
    bool entered = false, within = false, polled = false, moved = false;
    for (size_t depth = 0; wait->stack.depth && depth < stack.depth && !moved; depth++) {
        uint64_t before = word_at(&wait->stack, depth), after = stack.words[depth];
        if (before == after) {
            entered = entered || ranges_hold(&maps->mpi_code, after);
            continue;
        }
        /* An address that was left behind may have passed for the call into MPI. The outermost call
         * that changes shows whose loop this is. */
        within = within || holds_either(&maps->mpi_code, before, after);
        moved = !entered || range_holds(maps->program.code, before) ||
                range_holds(maps->program.code, after) ||
                (!within && holds_either(&maps->own_code, before, after));
        polled = polled || ranges_hold(&maps->mpi_code, after);
    }
    if (moved)
        wait->moved_at = now;
    else if (polled)
        wait->waited_at = now;
    wait->began = wait->began ? wait->began : now;
    stack_free(&wait->stack);
    wait->stack = stack;
}

/* Hashes their beginning, and pieces that are spread evenly over all of them. */
static uint32_t hash_data(struct remote *remote, struct range data) {
    enum { PIECES = 32, PIECE_SIZE = 1024 };
    char bytes[2 * PIECES * PIECE_SIZE];
    uint64_t addresses[2 * PIECES], pieces = (data.end - data.start) / PIECE_SIZE;
    size_t count = 0;
    for (uint64_t i = 0; i < PIECES && i < pieces; i++) {
        addresses[count++] = data.start + i * PIECE_SIZE;
        addresses[count++] = data.end - (1 + i * pieces / PIECES) * PIECE_SIZE;
    }
    return remote_gather(remote, addresses, count, PIECE_SIZE, bytes)
               ? text_hash(bytes, count * PIECE_SIZE)
               : 0;
}

void peer_wait_look(struct peer_wait *wait, struct remote *remote, const struct maps *maps,
                    enum sleep sleep, bool flat_out, uint64_t now) {
    bool unchanged = sleep != SLEEP_NONE && wait->asleep;
    if (!unchanged) {
        uint32_t data_hash = maps->has_mpi ? hash_data(remote, maps->program.data) : 0;
        if (wait->began && data_hash != wait->data_hash)
            wait->moved_at = now;
        wait->data_hash = data_hash;
        struct stack_copy stack;
        stack_read(&stack, remote, maps->stack);
        wait->in_torch =
            sleep == SLEEP_EVENT && stack_shows_call(&stack, remote, maps->libtorch, torch_waits,
                                                     PLUGIN_COUNT(torch_waits));
        wait->finalizing =
            !flat_out && stack_shows_call(&stack, remote, maps->libmpi, finalize_waits,
                                          PLUGIN_COUNT(finalize_waits));
        peer_wait_compare(wait, stack, maps, now);
    }
    wait->asleep = sleep != SLEEP_NONE;
    if (wait->in_torch)
        wait->waited_at = now;
}

enum peer_state peer_wait_state(const struct peer_wait *wait, uint64_t now, uint64_t span) {
    if (wait->finalizing)
        return PEER_FINALIZING;
    if (wait->moved_at && now - wait->moved_at < span)
        return PEER_BUSY;
    if (!wait->began || now - wait->began < span)
        return PEER_PENDING;
    return wait->waited_at && now - wait->waited_at < span ? PEER_WAITING : PEER_BUSY;
}

void peer_wait_reset(struct peer_wait *wait) {
    stack_free(&wait->stack);
    *wait = (struct peer_wait){0};
}
