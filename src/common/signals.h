/* The signals that the daemon's processes block, and read from a signalfd. */
#ifndef COMMON_SIGNALS_H
#define COMMON_SIGNALS_H

#include <signal.h>

/* Those that ask a process to end. */
static inline sigset_t signals_stop(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

/* The same, and SIGHUP, which asks it to read its files again. */
static inline sigset_t signals_stop_or_reload(void) {
    sigset_t signals = signals_stop();
    sigaddset(&signals, SIGHUP);
    return signals;
}

#endif
