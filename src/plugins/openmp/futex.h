/* Tells a wait for a lock from the other waits on a futex, which may end without the team. */
#ifndef OPENMP_FUTEX_H
#define OPENMP_FUTEX_H

#include "plugins/openmp/maps.h"
#include "plugins/openmp/remote.h"

/* From the text of /proc/PID/task/TID/syscall: SLEEP_FUTEX, SLEEP_EVENT or SLEEP_NONE. */
enum sleep futex_parse_syscall(const char *text);

/* For a thread whose system call cannot be read: whether its stack shows a wait on a std::future.
 * One that has ended may still show. */
bool futex_awaits_future(struct remote *remote, const struct maps *maps, struct range stack);

#endif
