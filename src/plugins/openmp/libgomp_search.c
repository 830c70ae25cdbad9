/* Finds where GCC's OpenMP runtime keeps each thread's record, and the pool's place in that. */
#include "plugins/openmp/libgomp.h"

#include "plugins/openmp/machine.h"

enum { WORD = 8, MAX_THREAD_LOCALS = 8, SEARCHED_WORDS = 512, SEARCHED_THREADS = 64 };
/* On Arm: from below the thread pointer of any glibc, and within the room that each leaves above.
 */
enum { BELOW_POINTER = 256, WORDS_AROUND_POINTER = 224 };

/* A record's pool lists the first worker's record, which names the same pool. Returns that record,
 * or 0. */
static uint64_t first_worker(struct remote *remote, uint64_t pool, size_t offset) {
    uint64_t worker = remote_word(remote, remote_word(remote, pool) + WORD);
    uint32_t number = 0;
    bool found = worker && remote_word(remote, worker + offset) == pool &&
                 remote_read(remote, worker + RECORD_NUMBER, &number, sizeof number) && number <= 1;
    return found ? worker : 0;
}

/* In a forked child, a new thread may have taken a dead worker's stack, and so wiped its record.
 * The pool's own counts must then agree. */
static bool looks_like_pool(struct remote *remote, uint64_t pool) {
    char block[POOL_SIZE];
    if (!remote_points(pool, WORD) || !remote_read(remote, pool, block, sizeof block))
        return false;
    uint32_t used = block_int(block, POOL_USED), capacity = block_int(block, POOL_CAPACITY);
    return remote_points(block_word(block, 0), WORD) && used > 1 && used <= capacity &&
           capacity <= MAX_TEAM + 1 && block_int(block, POOL_DOCK) == used;
}

bool libgomp_attach(struct libgomp *libgomp, struct remote *remote, const struct image *image,
                    const struct snapshot *snapshot) {
    uint64_t offsets[MAX_THREAD_LOCALS];
    size_t count = image_thread_locals(image, remote, offsets, MAX_THREAD_LOCALS);
    for (size_t i = 0; i < snapshot->count * count; i++) {
        uint64_t handle = snapshot->members[i / count].handle;
        libgomp->record = offsets[i % count];
        for (libgomp->pool = FIRST_POOL; handle && libgomp->pool <= LAST_POOL;
             libgomp->pool += WORD) {
            uint64_t pool = remote_word(remote, handle + libgomp->record + libgomp->pool);
            if (first_worker(remote, pool, libgomp->pool) || looks_like_pool(remote, pool))
                return true;
        }
    }
    /* The job may have another glibc than ours, as in a container. */
    return machine_thread_pointer() && libgomp_search(libgomp, remote, snapshot);
}

/* `place` is where a thread keeps the pool's address, relative to its control block. The first
 * worker keeps it at the same place. */
static bool locate_record(struct libgomp *libgomp, struct remote *remote,
                          const struct snapshot *snapshot, uint64_t pool, uint64_t place) {
    for (libgomp->pool = FIRST_POOL; libgomp->pool <= LAST_POOL; libgomp->pool += WORD) {
        uint64_t worker = first_worker(remote, pool, libgomp->pool);
        libgomp->record = place - libgomp->pool;
        for (size_t i = 0; worker && i < snapshot->count; i++)
            if (snapshot->members[i].handle + libgomp->record == worker)
                return true;
    }
    return false;
}

bool libgomp_search(struct libgomp *libgomp, struct remote *remote,
                    const struct snapshot *snapshot) {
    uint64_t pointer = machine_thread_pointer();
    size_t count = pointer ? WORDS_AROUND_POINTER : SEARCHED_WORDS;
    uint64_t start = pointer ? pointer - BELOW_POINTER : -count * WORD;
    for (size_t i = 0; i < snapshot->count && i < SEARCHED_THREADS; i++) {
        uint64_t words[SEARCHED_WORDS], handle = snapshot->members[i].handle;
        if (!handle || !remote_read(remote, handle + start, words, count * WORD))
            continue;
        for (size_t at = count; at-- > 0;)
            if (looks_like_pool(remote, words[at]) &&
                locate_record(libgomp, remote, snapshot, words[at], start + at * WORD))
                return true;
    }
    return false;
}
