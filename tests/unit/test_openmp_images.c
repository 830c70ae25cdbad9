/* The runtime readers, on constructed memory. */
#include <elf.h>

#include "common/memory.h"
#include "plugins/openmp/peer_wait.h"
#include "unit/openmp_image.h"
#include "unit/unit.h"

static enum access attach(struct fake *fake) {
    reader_detach(&fake->reader);
    enum access access = reader_attach(&fake->reader, &fake->remote, &fake->maps);
    assert_int_equal(reader_sample(&fake->reader, &fake->remote), access_reads_memory(access));
    return access;
}

static void check_states(const struct fake *fake, enum thread_state master, enum thread_state first,
                         enum thread_state second) {
    const struct member *members = fake->reader.snapshot.members;
    assert_true(members[0].enrolled && members[1].enrolled && members[2].enrolled);
    assert_int_equal(members[0].state, master);
    assert_int_equal(members[1].state, first);
    assert_int_equal(members[2].state, second);
}

TEST(both_tables_and_the_search_give_the_same_findings) {
    for (enum fake_kind kind = FAKE_STRIPPED; kind <= FAKE_OLD_TABLE; kind++) {
        struct fake *fake = fake_new(kind);
        const struct snapshot *snapshot = &fake->reader.snapshot;
        assert_int_equal(attach(fake), kind == FAKE_STRIPPED ? ACCESS_MEMORY : ACCESS_DEBUG_TABLE);
        check_states(fake, STATE_UNKNOWN, STATE_BARRIER, STATE_LOCK);
        assert_int_equal(snapshot->facts.team_size, 3);
        assert_int_equal(snapshot->facts.tasks, 5);
        assert_int_equal(snapshot->regions, 7);
        assert_int_equal(snapshot->barriers, 20);

        fake_put(fake, fake->threads[0] + fake->thread_team, fake->root_team, 8);
        assert_true(reader_sample(&fake->reader, &fake->remote));
        check_states(fake, STATE_SERIAL, STATE_IDLE, STATE_LOCK);
        assert_int_equal(snapshot->regions, 7);
        fake_free(fake);
    }
}

TEST(an_older_libgomp_is_read) {
    struct fake *fake = fake_new(FAKE_LIBGOMP);
    assert_int_equal(attach(fake), ACCESS_MEMORY);
    check_states(fake, STATE_WORK, STATE_BARRIER, STATE_LOCK);
    assert_int_equal(fake->reader.snapshot.regions, 8);
    assert_int_equal(fake->reader.snapshot.facts.tasks, 5);
    assert_false(fake->reader.snapshot.has_barriers);
    fake_free(fake);
}

static enum layout_result read_table(struct fake *fake) {
    struct image image;
    struct layout layout;
    fake->remote.budget = 100;
    assert_int_equal(image_open(&image, &fake->remote, FAKE_BASE), IMAGE_READ);
    enum layout_result result = layout_from_table(&layout, &fake->remote, &image);
    fake_free(fake);
    return result;
}

TEST(the_placeholder_is_no_table) {
    assert_int_equal(read_table(fake_new(FAKE_STRIPPED)), LAYOUT_NONE);
}

TEST(a_table_that_fails_any_check_is_not_used) {
    static const struct {
        const char *entry;
        uint32_t value;
    } faults[] = {{"lib_version", 10},    {"sizeof_this_structure", 952},
                  {"last_field", 0},      {"address_width", 4},
                  {"last_barrier", 4},    {"last_barrier", 0},
                  {"th_team", 4096},      {"t_parent", UINT32_MAX},
                  {"t_bar", 1900},        {"th_b_worker_arrived", 126},
                  {"hd_sizeof_struct", 0}};
    for (enum fake_kind kind = FAKE_TABLE; kind <= FAKE_OLD_TABLE; kind++) {
        for (size_t i = 0; i < PLUGIN_COUNT(faults); i++) {
            struct fake *fake = fake_new(kind);
            fake_put(fake, fake->table + fake_position(kind, faults[i].entry), faults[i].value, 4);
            assert_int_equal(read_table(fake), LAYOUT_BAD);
        }
    }
}

TEST(another_architecture_is_not_read) {
    struct fake *fake = fake_new(FAKE_STRIPPED);
    fake_put(fake, FAKE_BASE + offsetof(Elf64_Ehdr, e_machine), EM_PPC64, 2);
    assert_int_equal(attach(fake), ACCESS_ARCHITECTURE);
    fake_free(fake);
}

TEST(teams_that_are_their_own_ancestors_fail_the_sample) {
    struct fake *fake = fake_new(FAKE_TABLE);
    assert_int_equal(attach(fake), ACCESS_DEBUG_TABLE);
    fake_put(fake, fake->threads[0] + fake->thread_team, fake->root_team, 8);
    fake_put(fake, fake->root_team + fake->team_parent, fake->root_team, 8);
    assert_false(reader_sample(&fake->reader, &fake->remote));
    assert_int_equal(attach(fake), ACCESS_UNRECOGNIZED);
    fake_free(fake);
}

TEST(a_thread_that_the_kernel_has_not_listed_makes_the_look_partial) {
    struct fake *fake = fake_new(FAKE_STRIPPED);
    fake->reader.snapshot.count--;
    assert_int_equal(attach(fake), ACCESS_MEMORY);
    assert_true(fake->reader.snapshot.facts.partial);
    fake_free(fake);
}

TEST(counts_survive_a_wrap_and_a_root_that_ends) {
    struct snapshot snapshot = {0};
    snapshot_tally(&snapshot, 1, (1 << 29) - 2, 0, 29);
    snapshot_tally(&snapshot, 2, 10, 0, 29);
    snapshot_begin(&snapshot);
    snapshot_tally(&snapshot, 1, 3, 0, 29);
    snapshot_end(&snapshot);
    snapshot_tally(&snapshot, 2, 11, 0, 29); /* a new root at the old one's address */
    assert_int_equal(snapshot.regions, (1 << 29) + 3 + 10 + 11);
    snapshot_free(&snapshot);
}

enum { PROGRAM = 0x1000, MPI = 0x2000, FRAMES = 4 };

/* Shows two stacks in turn, the outermost word first, for longer than the span. */
static enum peer_state alternate(const uint64_t stacks[2][FRAMES]) {
    const struct maps maps = {
        .program.code = {PROGRAM, MPI}, .mpi_code = &(struct range){MPI, 2 * MPI}, .mpi_count = 1};
    struct peer_wait wait = {0};
    for (uint64_t now = 1; now <= 10; now++) {
        uint64_t *words =
            memcpy(memory_new(FRAMES, sizeof *words), stacks[now % 2], sizeof *stacks);
        peer_wait_compare(&wait, (struct stack_copy){words, FRAMES}, &maps, now);
        if (now <= 5)
            assert_int_not_equal(peer_wait_state(&wait, now, 5), PEER_WAITING);
    }
    enum peer_state found = peer_wait_state(&wait, 10, 5);
    peer_wait_reset(&wait);
    return found;
}

TEST(a_rank_waits_only_if_nothing_changes_but_calls_within_mpi) {
    static const struct {
        uint64_t stacks[2][FRAMES];
        enum peer_state state;
    } cases[] = {
        {{{7, PROGRAM, MPI, MPI + 1}, {7, PROGRAM, MPI, MPI + 2}}, PEER_WAITING},
        {{{7, PROGRAM, MPI, MPI + 1}, {7, PROGRAM, MPI, MPI + 1}}, PEER_BUSY}, /* left behind */
        {{{7, PROGRAM, MPI, MPI + 1}, {8, PROGRAM, MPI, MPI + 2}}, PEER_BUSY}, /* a loop counts */
        {{{MPI, PROGRAM, MPI, MPI + 1}, {MPI, PROGRAM + 1, MPI, MPI + 2}}, PEER_BUSY},
        {{{MPI, PROGRAM, MPI, 1}, {MPI, PROGRAM, MPI, 2}}, PEER_BUSY},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(cases); i++)
        assert_int_equal(alternate(cases[i].stacks), cases[i].state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_waits_only_if_nothing_changes_but_calls_within_mpi),
        cmocka_unit_test(both_tables_and_the_search_give_the_same_findings),
        cmocka_unit_test(an_older_libgomp_is_read),
        cmocka_unit_test(the_placeholder_is_no_table),
        cmocka_unit_test(a_table_that_fails_any_check_is_not_used),
        cmocka_unit_test(another_architecture_is_not_read),
        cmocka_unit_test(teams_that_are_their_own_ancestors_fail_the_sample),
        cmocka_unit_test(a_thread_that_the_kernel_has_not_listed_makes_the_look_partial),
        cmocka_unit_test(counts_survive_a_wrap_and_a_root_that_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
