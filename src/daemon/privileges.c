/* What the supervisor and the server give up. */
#include "daemon/privileges.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <rdma/ib_user_mad.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/confine.h"
#include "common/log.h"
#include "common/memory.h"

#define DEFAULT_USER "nobody"

static const struct passwd *find_account(const char *user) {
    const struct passwd *account = getpwnam(user);
    if (!account)
        log_error("--user=%s: no such user", user);
    return account;
}

bool privileges_give(int folder, const char *name, const char *user) {
    if (geteuid() != 0 || folder == -1)
        return true;
    const struct passwd *account = find_account(user ? user : DEFAULT_USER);
    if (account && (fchownat(folder, name, account->pw_uid, account->pw_gid,
                             AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0 ||
                    errno == EROFS))
        return true;
    if (account)
        log_error("cannot give the server's files to user %s: %m", account->pw_name);
    return false;
}

bool privileges_limit(const struct config *config) {
    uint64_t kept = CONFINE_BIT(CAP_SETUID) | CONFINE_BIT(CAP_SETGID) | CONFINE_BIT(CAP_SETPCAP) |
                    CONFINE_BIT(CAP_KILL) | CONFINE_BIT(CAP_DAC_READ_SEARCH) |
                    CONFINE_BIT(CAP_NET_BIND_SERVICE); /* SNMP's port */
    if (flags_given(config->flags, "state.directory") ||
        flags_given(config->flags, "control.socket"))
        kept |= CONFINE_BIT(CAP_CHOWN) | CONFINE_BIT(CAP_DAC_OVERRIDE);
    for (size_t i = 0; i < config->enabled_count; i++) {
        if (config->enabled[i]->plugin->needs & PLUGIN_NEEDS_PTRACE)
            kept |= CONFINE_BIT(CAP_SYS_PTRACE);
        if (options_want_eeprom(config->enabled[i]->plugin, config->flags))
            kept |= CONFINE_BIT(CAP_NET_ADMIN);
    }
    if (confine_capabilities(kept))
        return true;
    log_error("cannot drop capabilities: %m");
    return false;
}

static bool become(const char *user) {
    const struct passwd *account = find_account(user);
    if (!account)
        return false;
    uid_t uid = account->pw_uid;
    gid_t gid = account->pw_gid;
    if (uid == geteuid() || (initgroups(user, gid) == 0 && setresgid(gid, gid, gid) == 0 &&
                             setresuid(uid, uid, uid) == 0))
        return true;
    log_error("--user=%s: cannot become that user: %m", user);
    return false;
}

/* The packages run every process as one user, who may use the umad devices. This keeps the server
 * from registering to send MADs, and from having another process do so. */
static bool refuse_calls(void) {
    static const int CALLS[] = {
        SCMP_SYS(execve),
        SCMP_SYS(execveat),
        SCMP_SYS(process_vm_readv),
        SCMP_SYS(process_vm_writev),
#if !CONFINE_SPARES_PTRACE
        SCMP_SYS(ptrace),
#endif
    };
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
    scmp_filter_ctx filter = memory_check(seccomp_init(SCMP_ACT_ALLOW));
    struct scmp_arg_cmp umad = {1, SCMP_CMP_MASKED_EQ, _IOC_TYPEMASK << _IOC_TYPESHIFT,
                                IB_IOCTL_MAGIC << _IOC_TYPESHIFT};
    int error = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
    error = error ? error : seccomp_rule_add_array(filter, refuse, SCMP_SYS(ioctl), 1, &umad);
    for (size_t i = 0; !error && i < PLUGIN_COUNT(CALLS); i++)
        error = seccomp_rule_add(filter, refuse, CALLS[i], 0);
    error = error ? error : seccomp_load(filter);
    seccomp_release(filter);
    errno = -error;
    return !error;
}

bool privileges_drop(const char *user) {
    bool bounded = confine_bounding_set(0); /* while we still may */
    if (bounded && (user || geteuid() == 0) && !become(user ? user : DEFAULT_USER))
        return false;
    if (bounded && confine_capabilities(0) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        confine_files(CONFINE_EXECUTE, NULL, 0) && refuse_calls())
        return true;
    log_error("cannot drop privileges: %m");
    return false;
}
