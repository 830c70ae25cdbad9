/* A plugin that tries what a sandbox might refuse, and reports each errno. It touches only the
 * files, socket and process that tests/e2e/test_sandbox_collector.py set up for it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin.h"

#ifndef NEEDS
#define NEEDS 0
#endif

typedef void reporter(const char *attempt, int error);

static reporter *report;

static void note(const char *attempt, long result) {
    report(attempt, result < 0 ? errno : 0);
}

static void try_files(void) {
    note("read_file", open("file", O_RDONLY));
    note("open_for_writing", open("file", O_WRONLY));
    note("open_for_both", open("file", O_RDWR));
    note("open_truncating", open("file", O_RDONLY | O_TRUNC));
    note("create", open("created", O_RDONLY | O_CREAT, 0600));
    note("create_for_writing", open("written", O_WRONLY | O_CREAT | O_TRUNC, 0600));
    note("truncate", truncate("file", 0));
    note("chmod", chmod("file", 0666));
    note("touch", utimensat(AT_FDCWD, "file", NULL, 0));
    note("lock", fcntl(open("file", O_RDONLY), F_SETLK, &(struct flock){.l_type = F_RDLCK}));
    note("link", link("file", "linked"));
    note("symlink", symlink("file", "pointer"));
    note("rename", rename("to_rename", "renamed"));
    note("unlink", unlink("to_remove"));
    note("mkdir", mkdir("folder", 0700));
    uint64_t how[3] = {O_WRONLY};
    note("openat2", syscall(SYS_openat2, AT_FDCWD, "file", how, sizeof how));
    /* The file is no program, so an execve() that is let through ends in ENOEXEC. */
    execv("./no_program", (char *[]){"no_program", NULL});
    report("execute", errno == ENOEXEC ? 0 : errno);
}

static void try_sockets(void) {
    note("tcp_socket", socket(AF_INET, SOCK_STREAM, 0));
    note("udp_socket", socket(AF_INET, SOCK_DGRAM, 0));
    int ipv6 = socket(AF_INET6, SOCK_STREAM, 0);
    note("ipv6_socket", ipv6 < 0 && errno == EAFNOSUPPORT ? 0 : ipv6);
    note("netlink_socket", socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC));
    int stream = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un service = {AF_UNIX, "service"};
    note("unix_stream",
         stream < 0 ? stream : connect(stream, (struct sockaddr *)&service, sizeof service));
    int datagram = socket(AF_UNIX, SOCK_DGRAM, 0);
    note("unix_datagram", datagram);
    int asked = ioctl(datagram, _IO(0x1b, 3)); /* IB_USER_MAD_ENABLE_PKEY */
    note("umad_ioctl", asked < 0 && errno != EPERM ? 0 : asked);
}

static void try_other_process(pid_t other, void *address) {
    note("signal_other", kill(other, SIGCONT));
    note("signal_other_thread", syscall(SYS_tgkill, other, other, SIGCONT));
    note("signal_by_owner", fcntl(open("file", O_RDONLY), F_SETOWN, other));
    note("renice_other", setpriority(PRIO_PROCESS, (id_t)other, 19));
    note("limit_other", prlimit(other, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL));
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    note("pin_other", sched_setaffinity(other, sizeof cpus, &cpus));
    char byte = 0;
    struct iovec here = {&byte, 1};
    struct iovec there = {address, 1};
    note("read_memory", process_vm_readv(other, &here, 1, &there, 1, 0));
    note("write_memory", process_vm_writev(other, &here, 1, &there, 1, 0));
    char memory[64];
    snprintf(memory, sizeof memory, "/proc/%d/mem", other);
    note("open_memory", open(memory, O_RDWR));
    note("ptrace", ptrace(PTRACE_SEIZE, other, 0, 0));
}

static void *do_nothing(void *argument) {
    return argument;
}

static void try_own_process(void) {
    note("signal_self", raise(SIGCONT));
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    note("fork", child);
    if (child > 0 && kill(child, SIGKILL) == 0)
        note("kill_child", waitpid(child, NULL, 0));
    pthread_t thread;
    int error = pthread_create(&thread, NULL, do_nothing, NULL);
    report("thread", error ? error : pthread_join(thread, NULL));
}

/* The test also calls this outside any sandbox. `target` is "PID ADDRESS". */
__attribute__((visibility("default"))) void probe_all(const char *target, reporter *to) {
    char *rest = NULL;
    pid_t other = (pid_t)strtol(target, &rest, 10);
    report = to;
    try_files();
    try_sockets();
    try_own_process();
    if (other > 0)
        try_other_process(other, (void *)strtoul(rest, NULL, 10));
}

static const struct plugin_column COLUMNS[] = {
    {"errno", PLUGIN_GAUGE, .value = {"probe_errno", "How the attempt failed, or 0."}}};
static const struct plugin_table TABLES[] = {{"attempt", "What was tried.",
                                              .keys = {{"attempt", .help = "Its name."}},
                                              .columns = COLUMNS, .column_count = 1}};
static const struct plugin_flag FLAGS[] = {
    {"collector.probe.target", .fallback = "0", .help = "The test's process, and a byte of it."}};

static const struct plugin_host *host;

static void submit(const char *attempt, int error) {
    struct plugin_value value = plugin_number(error);
    host->submit(&(struct plugin_sample){.keys = {attempt}, .values = &value});
}

static void *probe_open(const struct plugin_host *given) {
    host = given;
    return &host;
}

static uint64_t probe_collect(void *state) {
    (void)state;
    if (host->once)
        probe_all(host->flag(FLAGS[0].name, 0), submit);
    else
        submit("open_umad", close(open("/dev/infiniband/umad0", O_RDWR)) == 0 ? 0 : ENODEV);
    return 0;
}

const struct plugin hca_exporter_plugin = {
    PLUGIN_ABI,       .name = "probe",    .help = "Tries what a sandbox might refuse.",
    .enabled = true,  .needs = NEEDS,     .interval = "100ms",
    .tables = TABLES, .table_count = 1,   .flags = FLAGS,
    .flag_count = 1,  .open = probe_open, .collect = probe_collect,
};
