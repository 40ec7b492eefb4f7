/* Of a recording, the options choose a part. A live session has captured only what they chose. */
#ifndef TAPLINE_SESSION_CHOICE_H
#define TAPLINE_SESSION_CHOICE_H

#include "host-tools/cli/options.h"
#include "host-tools/events/event.h"

/* By -p, -t, --comm, and -e for events other than syscalls, whose source chooses them itself. */
bool choice_includes(const struct options *options, const struct event *event);

/* By --time. `origin` is where the recording's first event lies on the timeline. */
bool choice_covers_time(const struct options *options, uint64_t origin, const struct event *event);

#endif
