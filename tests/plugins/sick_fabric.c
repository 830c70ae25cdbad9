/* Linked into a copy of the fabric plugin, this has every link lose blocks, which ibsim cannot. */
#include "common/clock.h"
#include "mad/read.h"

static void (*done)(struct mad_counter_read *read);

static void add_lost_blocks(struct mad_counter_read *read) {
    read->values[MAD_FEC_UNCORRECTABLE] =
        plugin_reading(clock_now() / 1000, (struct plugin_format){0});
    done(read);
}

void __real_mad_read_counters(struct mad_counter_read *read);
void __wrap_mad_read_counters(struct mad_counter_read *read) {
    if (read->done != add_lost_blocks)
        done = read->done;
    read->done = add_lost_blocks;
    __real_mad_read_counters(read);
}
