/* Finds where GCC's OpenMP runtime keeps each thread's record, and the pool's place in that. */
#include "plugins/openmp/libgomp.h"

enum { WORD = 8, MAX_THREAD_LOCALS = 8, SEARCHED_WORDS = 512, SEARCHED_THREADS = 64 };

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
    return false;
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
    for (size_t i = 0; i < snapshot->count && i < SEARCHED_THREADS; i++) {
        uint64_t words[SEARCHED_WORDS], handle = snapshot->members[i].handle;
        if (!handle || !remote_read(remote, handle - sizeof words, words, sizeof words))
            continue;
        for (size_t at = SEARCHED_WORDS; at-- > 0;)
            if (looks_like_pool(remote, words[at]) &&
                locate_record(libgomp, remote, snapshot, words[at], at * WORD - sizeof words))
                return true;
    }
    return false;
}
