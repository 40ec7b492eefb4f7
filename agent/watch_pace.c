#include "agent/watch_pace.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "agent/capture.h"
#include "proto/clock.h"

#define LOOK_INTERVAL (100 * MILLISECOND)
#define HOT_SECONDS 5     /* above the rate for so long, a watch is disarmed */
#define CREDIT_SECONDS 10 /* worth of hits, that may come between two looks */

static void disarm(struct watch_pace *self, uint32_t index, char *why)
{
    watches_retire(self->watches, index);
    watches_tell_disarmed(self->watches, index, why);
}

static void check_pace(struct watch_pace *self, uint32_t index, uint64_t now)
{
    struct pace *pace = &self->paces[index];
    uint32_t rate = self->max_rate;
    bool in_credit = watches_count(self->watches, index);
    uint64_t hits = self->watches->items[index].hits;
    uint64_t elapsed = now - pace->time;

    if (!rate || self->watches->items[index].disarmed)
        return;
    if (elapsed >= SECOND) {
        bool hot = hits - pace->hits > rate * (elapsed / MILLISECOND) / 1000;
        *pace = (struct pace){hits, now, hot ? pace->hot_for + elapsed : 0};
    }
    if (!in_credit)
        disarm(self, index,
               format_string("it was hit %u times in one burst", self->watches->credit));
    else if (pace->hot_for >= HOT_SECONDS * SECOND)
        disarm(
            self, index,
            format_string("it was hit over %u times a second for %d seconds", rate, HOT_SECONDS));
}

/* This has a timer of its own, because it must go on while the host is not reading. */
static void look(void *context, int fd)
{
    struct watch_pace *self = context;
    uint64_t expirations;

    if (read(fd, &expirations, sizeof expirations) > 0 && self->watches->enabled)
        EACH_WATCH(self->watches, i)
            check_pace(self, i, now_ns());
}

void watch_pace_init(struct watch_pace *self, struct watches *watches, uint32_t max_rate)
{
    *self = (struct watch_pace){.watches = watches, .max_rate = max_rate, .timer = -1};
    watches->credit = max_rate * CREDIT_SECONDS;
}

void watch_pace_start(struct watch_pace *self)
{
    const struct timespec interval = {0, LOOK_INTERVAL};

    EACH_WATCH(self->watches, i)
        self->paces[i].time = now_ns();
    self->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    timerfd_settime(self->timer, 0, &(struct itimerspec){interval, interval}, NULL);
    loop_watch(self->watches->rings.capture->loop, self->timer, look, self);
}

void watch_pace_close(struct watch_pace *self)
{
    if (self->timer < 0)
        return;
    loop_forget(self->watches->rings.capture->loop, self->timer);
    close(self->timer);
}
