/* The parsers of /proc and cgroup text, and the seating of threads on CPUs. */
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugin.h"
#include "plugins/openmp/cgroup.h"
#include "plugins/openmp/futex.h"
#include "plugins/openmp/maps.h"
#include "plugins/openmp/procfs.h"
#include "unit/unit.h"

#define POD "0f3c9a52-7d1e-4b6a-9c55-2e8d41f07b13"

TEST(cgroup_paths_name_their_jobs) {
    static const char *const cases[][2] = {
        {"4:cpuset:/slurm/uid_1000/job_4242/step_batch/task_0\n0::/\n", "4242"},
        {"9:pids:/system.slice/slurmd.service\n4:cpuset:/slurm_n01/uid_0/job_9\n", "9"},
        {"0::/system.slice/slurmstepd.scope/job_17/step_0/user/task_3\n", "17"},
        {"0::/system.slice/n01_slurmstepd.scope/job_17/step_extern\n", "17"},
        {"0::/system.slice/slurmstepd.scope/s8FXM671P7DM00/step_0\n", "s8FXM671P7DM00"},
        {"3:cpuset:/pbs_jobs.service/jobid/1234.head\n", "1234.head"},
        {"3:cpuset:/torque/77.head\n", "77.head"},
        {"3:cpu:/kubepods/burstable/pod" POD "/9a\n", POD},
        {"0::/../../kubepods.slice/kubepods-burstable.slice/"
         "kubepods-burstable-pod0f3c9a52_7d1e_4b6a_9c55_2e8d41f07b13.slice/crio-9a.scope\n",
         POD},
        {"0::/kubepods/pod" POD "/9a/system.slice/slurmstepd.scope/job_5/step_0\n", "5"},
        {"0::/system.slice/slurmstepd.scope/system\n", ""},
        {"0::/system.slice/slurmstepd.scope/job_17x\n", ""},
        {"0::/user.slice/user-7.slice/user@7.service/slurmstepd.scope/job_17\n", ""},
        {"", ""},
    };
    for (size_t i = 0; i < PLUGIN_COUNT(cases); i++) {
        struct job job = job_of_process(cases[i][0]);
        assert_string_equal(job.id, cases[i][1]);
    }
}

static void write_file(int folder, const char *name, const char *text) {
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

static int remove_entry(const char *path, const struct stat *stat, int type, struct FTW *walk) {
    (void)stat, (void)type, (void)walk;
    return remove(path);
}

TEST(the_tightest_quota_above_a_cgroup_is_its_quota) {
    char path[] = "/tmp/hca-cgroup-XXXXXX";
    int sysfs = open(mkdtemp(path), O_RDONLY | O_DIRECTORY);
    const char *folders[] = {"fs", "fs/cgroup", "fs/cgroup/a", "fs/cgroup/a/b"};
    for (size_t i = 0; i < PLUGIN_COUNT(folders); i++)
        mkdirat(sysfs, folders[i], 0700);
    struct cgroups cgroups;
    cgroup_parse(&cgroups, "0::/a/b\n");
    assert_false(cgroup_read_quota(sysfs, &cgroups).known);

    write_file(sysfs, "fs/cgroup/a/b/cgroup.controllers", "cpu\n");
    write_file(sysfs, "fs/cgroup/a/b/cpu.max", "max 100000\n");
    struct quota quota = cgroup_read_quota(sysfs, &cgroups);
    assert_true(quota.known && quota.cpus == 0);

    write_file(sysfs, "fs/cgroup/a/b/cpu.max", "400000 100000\n");
    write_file(sysfs, "fs/cgroup/a/cpu.max", "150000 100000\n");
    write_file(sysfs, "fs/cgroup/a/cpu.stat", "nr_periods 9\nnr_throttled 4\nthrottled_usec 70\n");
    quota = cgroup_read_quota(sysfs, &cgroups);
    assert_true(quota.known && quota.cpus == 1.5);
    assert_int_equal(quota.throttled_periods, 4);
    assert_int_equal(quota.throttled_time, 70000);

    cgroup_parse(&cgroups, "0::/../cgroup/a/b\n");
    assert_false(cgroup_read_quota(sysfs, &cgroups).known);
    close(sysfs);
    nftw(path, remove_entry, 8, FTW_DEPTH);
}

TEST(a_command_cannot_pose_as_the_fields_after_it) {
    struct procfs_stat stat;
    assert_true(procfs_parse_stat("7 (a) Z 1\n(b) S 1 7 7 0 -1 0 0 0 0 0 150 50 0 0 20 0 8 0 300 "
                                  "1 1 1 1 1 4096 0\n",
                                  &stat));
    assert_string_equal(stat.command, "a) Z 1\\x0a(b");
    assert_int_equal(stat.state, 'S');
    assert_int_equal(stat.threads, 8);
    assert_int_equal(stat.cpu_time, 2 * PLUGIN_SECOND);
    assert_int_equal(stat.stack, 4096);
    assert_false(procfs_parse_stat("7 (a) S 1 7", &stat));
}

TEST(only_runtimes_whose_code_is_mapped_count) {
    char text[] = "1000-2000 r--p 00000000 fe:00 1 /usr/lib/libgomp.so.1\n"
                  "3000-4000 r-xp 00000000 fe:00 1 /usr/lib/libgomp-plugin-nvptx.so.1\n"
                  "5000-6000 r-xp 00000000 fe:00 1 /usr/lib/libomptarget.so\n"
                  "7000-8000 r--p 00000000 fe:00 1 /a b/torch.libs/libgomp-a34b3233.so.1\n"
                  "8000-9000 r-xp 00001000 fe:00 1 /a b/torch.libs/libgomp-a34b3233.so.1\n"
                  "a000-b000 r-xp 00000000 fe:00 1 /libomp.so.5/python\n"
                  "c000-d000 r-xp 00000000 fe:00 1 /opt/libiomp5.so (deleted)\n";
    FILE *file = fmemopen(text, strlen(text), "r");
    struct maps maps;
    maps_parse(&maps, file);
    fclose(file);
    assert_int_equal(maps.count, 2);
    assert_int_equal(maps.libraries[0].base, 0x7000);
    assert_int_equal(maps.libraries[1].runtime, RUNTIME_LIBIOMP5);
    maps_free(&maps);
}

TEST(a_bad_cpu_list_is_unknown) {
    struct cpus cpus;
    assert_true(cpus_parse(&cpus, "0-3,64,126-129\nMems_allowed: 1"));
    assert_int_equal(cpus_count(&cpus), 9);
    assert_int_equal(cpus_next(&cpus, 4), 64);
    const char *bad[] = {"", "\n", "3-1", "1,", "1-", "0-4096", "1x", "-1"};
    for (size_t i = 0; i < PLUGIN_COUNT(bad); i++)
        assert_true(!cpus_parse(&cpus, bad[i]) && cpus_count(&cpus) == 0);
}

/* By Hall's theorem, as many go without a CPU as the worst subset of threads is short of. */
TEST(threads_are_seated_as_well_as_they_can_be) {
    enum { THREADS = 7, CPUS = 6, SPACING = 40 };
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct cpus sets[THREADS] = {0};
        const struct cpus *affinities[THREADS];
        for (size_t i = 0; i < THREADS; i++) {
            affinities[i] = &sets[i];
            for (uint64_t count = 1 + unit_random(&seed) % 2; count > 0; count--)
                cpus_add(&sets[i], unit_random(&seed) % CPUS * SPACING);
        }
        int shortage = 0;
        for (unsigned subset = 0; subset < 1 << THREADS; subset++) {
            struct cpus reach = {0};
            for (size_t i = 0; i < THREADS; i++)
                if (subset >> i & 1)
                    cpus_merge(&reach, &sets[i]);
            int short_of = __builtin_popcount(subset) - (int)cpus_count(&reach);
            shortage = short_of > shortage ? short_of : shortage;
        }
        assert_int_equal(cpus_match(affinities, THREADS), THREADS - shortage);
    }
}

TEST(only_a_private_futex_without_a_timeout_is_a_lock) {
    static const struct {
        int call;
        const char *arguments;
        enum sleep sleep;
    } cases[] = {
        {SYS_futex, "0x55d0 0x80 0x2 0x0 0x0 0x0 0x7ffe 0x7f12", SLEEP_FUTEX},
        {SYS_futex, "0x55d0 0x89 0x2 0x7ffe10 0x0 0xffffffff 0x7ffe 0x7f12", SLEEP_EVENT},
        {SYS_futex, "0x55d0 0x0 0x80000000 0x0 0x0 0x0 0x7ffe 0x7f12", SLEEP_EVENT},
        {SYS_restart_syscall, "0x55d0 0x89 0x2 0x7ffe10 0x0 0x0 0x7ffe 0x7f12", SLEEP_EVENT},
        {-1, "0x7ffe 0x7f12", SLEEP_NONE},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[128];
        snprintf(text, sizeof text, "%d %s\n", cases[i].call, cases[i].arguments);
        assert_int_equal(futex_parse_syscall(text), cases[i].sleep);
    }
    assert_int_equal(futex_parse_syscall("running\n"), SLEEP_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_private_futex_without_a_timeout_is_a_lock),
        cmocka_unit_test(cgroup_paths_name_their_jobs),
        cmocka_unit_test(the_tightest_quota_above_a_cgroup_is_its_quota),
        cmocka_unit_test(a_command_cannot_pose_as_the_fields_after_it),
        cmocka_unit_test(only_runtimes_whose_code_is_mapped_count),
        cmocka_unit_test(a_bad_cpu_list_is_unknown),
        cmocka_unit_test(threads_are_seated_as_well_as_they_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
