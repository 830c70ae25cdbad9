/* The system calls that a collector may make. Any other fails, and nothing is killed: with EPERM,
 * or with ENOSYS if it is younger than Linux 5.0, so that a C library that tries a new call falls
 * back to the old one. That includes clone3 and openat2, whose arguments a filter cannot read.
 * Names that this architecture lacks are skipped. */
#include "collector/sandbox_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <rdma/ib_user_mad.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/memory.h"
#include "plugin.h"

/* From here up, a call has the same number on every architecture. */
enum { FIRST_YOUNG_CALL = 424, LAST_YOUNG_CALL = 511 };

#ifdef __s390__
enum { CLONE_FLAGS = 1 };
#else
enum { CLONE_FLAGS = 0 };
#endif

#define WHOLE UINT32_MAX
#define OWN_PID UINT64_MAX
#define NEGATIVE (UINT32_C(1) << 31)
#define SOCKET_TYPE 0xf
#define IOCTL_TYPE (_IOC_TYPEMASK << _IOC_TYPESHIFT)
#define CREATING (O_CREAT | O_TRUNC | (O_TMPFILE & ~O_DIRECTORY))
#define NAMESPACES                                                                                 \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |  \
     CLONE_NEWNET)

/* The calls are allowed with `grant`, where each argument, masked, has that value. */
static const struct rule {
    const char *calls;
    unsigned grant;
    struct {
        unsigned argument;
        uint64_t mask, value;
    } tests[2];
} RULES[] = {
    /* Descriptors that it has, and what may be read of files. */
    {.calls = "read readv pread64 preadv preadv2 write writev lseek _llseek close close_range dup "
              "dup2 dup3 pipe pipe2 getdents getdents64 fadvise64 fadvise64_64 readahead stat "
              "stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx statfs statfs64 "
              "fstatfs fstatfs64 access faccessat faccessat2 readlink readlinkat getxattr "
              "lgetxattr fgetxattr getcwd chdir fchdir umask inotify_init inotify_init1 "
              "inotify_add_watch inotify_rm_watch"},
    {"open", .tests = {{1, O_ACCMODE | CREATING, O_RDONLY}}},
    {"openat", .tests = {{2, O_ACCMODE | CREATING, O_RDONLY}}},
    /* Not locks and leases, which hold others up, nor owners, which are sent signals. */
    {"fcntl fcntl64", .tests = {{1, WHOLE, F_DUPFD}}},
    {"fcntl fcntl64", .tests = {{1, WHOLE, F_DUPFD_CLOEXEC}}},
    {"fcntl fcntl64", .tests = {{1, WHOLE, F_GETFD}}},
    {"fcntl fcntl64", .tests = {{1, WHOLE, F_SETFD}}},
    {"fcntl fcntl64", .tests = {{1, WHOLE, F_GETFL}}},
    {"fcntl fcntl64", .tests = {{1, WHOLE, F_SETFL}}},
    {"ioctl", .tests = {{1, WHOLE, FIONREAD}}},
    {"ioctl", .tests = {{1, WHOLE, FIONBIO}}},
    {"ioctl", .tests = {{1, WHOLE, SIOCGIFINDEX}}},
    {"ioctl", .tests = {{1, WHOLE, SIOCGIFNAME}}},
    {"ioctl", .tests = {{1, WHOLE, SIOCETHTOOL}}}, /* to set anything takes CAP_NET_ADMIN */

    /* Memory, time, waiting, and facts about itself. */
    {.calls = "brk mmap mmap2 munmap mremap mprotect madvise mincore membarrier futex futex_time64 "
              "poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_create "
              "epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd eventfd2 signalfd4 "
              "timerfd_create timerfd_settime timerfd_gettime timer_create timer_settime "
              "timer_gettime timer_delete alarm setitimer getitimer pause nanosleep "
              "clock_nanosleep clock_nanosleep_time64 clock_gettime clock_gettime64 clock_getres "
              "clock_getres_time64 gettimeofday time times getrusage getrandom sysinfo uname "
              "getcpu getpid getppid gettid getpgid getpgrp getsid getuid getuid32 geteuid "
              "geteuid32 getgid getgid32 getegid getegid32 getresuid getresuid32 getresgid "
              "getresgid32 getgroups getgroups32 capget getrlimit ugetrlimit setrlimit getpriority "
              "sched_yield sched_getaffinity sched_getparam sched_getscheduler "
              "sched_get_priority_min sched_get_priority_max get_mempolicy prctl pidfd_open "
              "rt_sigaction rt_sigprocmask rt_sigreturn sigreturn rt_sigpending rt_sigsuspend "
              "rt_sigtimedwait rt_sigtimedwait_time64 sigaltstack restart_syscall set_robust_list "
              "get_robust_list set_tid_address rseq wait4 waitid waitpid exit exit_group"},

    /* Threads, and changes to itself alone. */
    {"clone", .tests = {{CLONE_FLAGS, CLONE_THREAD | NAMESPACES, CLONE_THREAD}}},
    {"kill tgkill", .tests = {{0, WHOLE, OWN_PID}}},
    {"prlimit64 sched_setaffinity sched_setscheduler", .tests = {{0, WHOLE, 0}}},
    {"setpriority", .tests = {{0, WHOLE, PRIO_PROCESS}, {1, WHOLE, 0}}},

    {.calls = "bind connect getsockname getpeername getsockopt setsockopt shutdown send sendto "
              "sendmsg sendmmsg recv recvfrom recvmsg recvmmsg"},
    {"socket", .tests = {{0, WHOLE, AF_NETLINK}}},
    {"socketpair", .tests = {{0, WHOLE, AF_UNIX}}},
    {"socket", .tests = {{0, WHOLE, AF_UNIX}, {1, SOCKET_TYPE, SOCK_DGRAM}}},
    {"socket", SANDBOX_UNIX_STREAMS, {{0, WHOLE, AF_UNIX}, {1, SOCKET_TYPE, SOCK_STREAM}}},
    {"socket", SANDBOX_UNIX_STREAMS, {{0, WHOLE, AF_UNIX}, {1, SOCKET_TYPE, SOCK_SEQPACKET}}},

    {"open", PLUGIN_NEEDS_UMAD, {{1, O_ACCMODE | CREATING, O_RDWR}}},
    {"openat", PLUGIN_NEEDS_UMAD, {{2, O_ACCMODE | CREATING, O_RDWR}}},
    {"ioctl", PLUGIN_NEEDS_UMAD, {{1, IOCTL_TYPE, IB_IOCTL_MAGIC << _IOC_TYPESHIFT}}},

    {"process_vm_readv", .grant = PLUGIN_NEEDS_PTRACE},

    {"fork vfork", .grant = PLUGIN_NEEDS_CHILDREN},
    {"clone", PLUGIN_NEEDS_CHILDREN, {{CLONE_FLAGS, CLONE_THREAD | CLONE_PARENT | NAMESPACES, 0}}},
    {"kill tgkill", PLUGIN_NEEDS_CHILDREN, {{0, NEGATIVE, 0}}},

    {"open", SANDBOX_SIMULATOR, {{1, O_ACCMODE | CREATING, O_WRONLY | O_CREAT | O_TRUNC}}},
    {"openat", SANDBOX_SIMULATOR, {{2, O_ACCMODE | CREATING, O_WRONLY | O_CREAT | O_TRUNC}}},
    {"mkdir mkdirat unlink unlinkat rmdir", .grant = SANDBOX_SIMULATOR},

    {"ptrace", .grant = SANDBOX_LEAK_CHECK},
    {"clone", SANDBOX_LEAK_CHECK, {{CLONE_FLAGS, CLONE_UNTRACED | NAMESPACES, CLONE_UNTRACED}}},
};

struct filter {
    scmp_filter_ctx context;
    bool young_allowed[LAST_YOUNG_CALL + 1];
    int error; /* the first, negated */
};

static void note(struct filter *filter, int result) {
    filter->error = filter->error ? filter->error : result;
}

static void allow(struct filter *filter, const struct rule *rule, int call) {
    struct scmp_arg_cmp tests[PLUGIN_COUNT(rule->tests)];
    unsigned count = 0;
    for (; count < PLUGIN_COUNT(tests) && rule->tests[count].mask; count++) {
        uint64_t value = rule->tests[count].value;
        tests[count] = (struct scmp_arg_cmp){rule->tests[count].argument, SCMP_CMP_MASKED_EQ,
                                             rule->tests[count].mask,
                                             value == OWN_PID ? (uint64_t)getpid() : value};
    }
    note(filter, seccomp_rule_add_array(filter->context, SCMP_ACT_ALLOW, call, count, tests));
    if (call >= FIRST_YOUNG_CALL && call <= LAST_YOUNG_CALL)
        filter->young_allowed[call] = true;
}

static void add_rule(struct filter *filter, const struct rule *rule) {
    char *calls = memory_text(rule->calls);
    for (char *rest = calls; rest;) {
        int call = seccomp_syscall_resolve_name(strsep(&rest, " "));
        if (call != __NR_SCMP_ERROR)
            allow(filter, rule, call);
    }
    free(calls);
}

bool sandbox_filter_load(unsigned grants) {
    struct filter filter = {.context = memory_check(seccomp_init(SCMP_ACT_ERRNO(EPERM)))};
    note(&filter, seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(EPERM)));
    note(&filter, seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_TSYNC, 1));
    for (size_t i = 0; i < PLUGIN_COUNT(RULES); i++)
        if ((RULES[i].grant & grants) == RULES[i].grant)
            add_rule(&filter, &RULES[i]);
    for (int call = FIRST_YOUNG_CALL; call <= LAST_YOUNG_CALL; call++)
        if (!filter.young_allowed[call])
            note(&filter, seccomp_rule_add(filter.context, SCMP_ACT_ERRNO(ENOSYS), call, 0));
    if (!filter.error)
        note(&filter, seccomp_load(filter.context));
    seccomp_release(filter.context);
    errno = -filter.error;
    return !filter.error;
}
