/* Leaves the server with no capabilities, and with another user than root. */
#include "daemon/privileges.h"

#include <grp.h>
#include <pwd.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

static bool become(const char *user) {
    const struct passwd *account = getpwnam(user);
    if (!account) {
        log_error("--user=%s: no such user", user);
        return false;
    }
    uid_t uid = account->pw_uid;
    gid_t gid = account->pw_gid;
    if (uid == geteuid() || (initgroups(user, gid) == 0 && setresgid(gid, gid, gid) == 0 &&
                             setresuid(uid, uid, uid) == 0))
        return true;
    log_error("--user=%s: cannot become that user: %m", user);
    return false;
}

bool privileges_drop(const char *user) {
    if ((user || geteuid() == 0) && !become(user ? user : "nobody"))
        return false;
    cap_t none = memory_check(cap_init());
    bool dropped = cap_set_proc(none) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
    if (!dropped)
        log_error("cannot drop privileges: %m");
    cap_free(none);
    return dropped;
}
