/* Spoils the memory image of a process, ELF and runtime alike, while it is being read.
 *
 * Random bytes would never pass the first cross-check. So the first byte chooses a sound image, and
 * each further eight change one field of it, or ask for a look at it. */
#include <stdlib.h>

#include "unit/openmp_image.h"

enum { MAX_LOOKS = 8, MAX_READS_PER_LOOK = 25000 };

enum action { PUT_NUMBER, PUT_SIGNED_WORD, PUT_POINTER, COPY_WORD, LOOK, ACTION_COUNT };

struct change {
    uint16_t place, action;
    uint32_t value;
};

static void look(struct fake *fake, bool *attached) {
    fake->reads = 0;
    if (!*attached)
        reader_detach(&fake->reader);
    *attached = *attached
                    ? reader_sample(&fake->reader, &fake->remote)
                    : access_reads_memory(reader_attach(&fake->reader, &fake->remote, &fake->maps));
    const struct snapshot *snapshot = &fake->reader.snapshot;
    if (fake->reads > MAX_READS_PER_LOOK || snapshot->facts.team_size > MAX_TEAM)
        abort();
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->members[i].state >= STATE_COUNT)
            abort();
}

static void apply(struct fake *fake, struct change change) {
    size_t words = fake->used / 8;
    uint64_t word = FAKE_BASE + change.place / 2 % words * 8, other = change.value % words * 8;
    switch (change.action % ACTION_COUNT) {
    case PUT_NUMBER:
        fake_put(fake, word + change.place % 2 * 4, change.value, 4);
        break;
    case PUT_SIGNED_WORD:
        fake_put(fake, word, (uint64_t)(int32_t)change.value, 8);
        break;
    case PUT_POINTER:
        fake_put(fake, word, FAKE_BASE + other, 8);
        break;
    default:
        fake_put(fake, word, block_word(fake->bytes, other), 8);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    struct fake *fake = fake_new(data[0] % FAKE_KINDS);
    fake->maps.libraries[0].linked_in = data[0] > INT8_MAX;
    bool attached = false;
    struct change change;
    for (size_t at = 1, looks = 0; at + sizeof change <= size; at += sizeof change) {
        memcpy(&change, data + at, sizeof change);
        if (change.action % ACTION_COUNT != LOOK)
            apply(fake, change);
        else if (looks++ < MAX_LOOKS)
            look(fake, &attached);
    }
    look(fake, &attached);
    fake_free(fake);
    return 0;
}
