/* Leaves the server with no capabilities, and with another user than root. */
#include "daemon/privileges.h"

#include <grp.h>
#include <pwd.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

#define DEFAULT_USER "nobody"

static const struct passwd *find_account(const char *user) {
    const struct passwd *account = getpwnam(user);
    if (!account)
        log_error("--user=%s: no such user", user);
    return account;
}

bool privileges_give(int descriptor, const char *user) {
    if (geteuid() != 0)
        return true;
    const struct passwd *account = find_account(user ? user : DEFAULT_USER);
    if (account && fchown(descriptor, account->pw_uid, account->pw_gid) == 0)
        return true;
    if (account)
        log_error("cannot give the server's files to user %s: %m", account->pw_name);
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

bool privileges_drop(const char *user) {
    if ((user || geteuid() == 0) && !become(user ? user : DEFAULT_USER))
        return false;
    cap_t none = memory_check(cap_init());
    bool dropped = cap_set_proc(none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    if (!dropped)
        log_error("cannot drop privileges: %m");
    cap_free(none);
    return dropped;
}
