/* Lets a reader have fresh values. A request stays open until it is settled, so one that is never
 * answered holds up readers once, and not each time. */
#include "common/demand.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

struct demand {
    int wake;
    _Atomic uint64_t fresh_until;

    pthread_mutex_t lock;
    pthread_cond_t settled;
    uint64_t asked_at; /* 0 if no request is open */
    uint64_t rests_until;
};

struct demand *demand_new(void) {
    struct demand *demand = memory_new(1, sizeof *demand);
    demand->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&demand->lock, NULL);
    pthread_cond_init(&demand->settled, NULL);
    return demand;
}

void demand_free(struct demand *demand) {
    if (demand->wake >= 0)
        close(demand->wake);
    pthread_cond_destroy(&demand->settled);
    pthread_mutex_destroy(&demand->lock);
    free(demand);
}

void demand_wait(struct demand *demand) {
    if (clock_now() < demand->fresh_until)
        return;
    pthread_mutex_lock(&demand->lock);
    uint64_t now = clock_now();
    if (!demand->asked_at && now >= demand->fresh_until && now >= demand->rests_until &&
        eventfd_write(demand->wake, 1) == 0)
        demand->asked_at = now;
    uint64_t asked_at = demand->asked_at;
    struct timespec deadline = clock_to_timespec(asked_at + DEMAND_PATIENCE);
    while (asked_at && demand->asked_at == asked_at &&
           pthread_cond_clockwait(&demand->settled, &demand->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&demand->lock);
}

int demand_descriptor(const struct demand *demand) {
    return demand->wake;
}

void demand_take(struct demand *demand) {
    eventfd_read(demand->wake, &(eventfd_t){0});
}

void demand_settle(struct demand *demand, uint64_t fresh_until, bool answered) {
    pthread_mutex_lock(&demand->lock);
    demand->fresh_until = fresh_until;
    if (demand->asked_at && (answered || fresh_until > demand->asked_at)) {
        /* Where a round takes longer than its values last, a thread that serves many clients would
         * do nothing but wait. So it then works for as long as it has waited. */
        uint64_t now = clock_now();
        demand->rests_until = now + MIN(now - demand->asked_at, DEMAND_PATIENCE);
        demand->asked_at = 0;
        pthread_cond_broadcast(&demand->settled);
    }
    pthread_mutex_unlock(&demand->lock);
}
