#ifndef TAPLINE_PROTO_VERSION_H
#define TAPLINE_PROTO_VERSION_H

#include "proto/error.h"
#include "proto/tapline.pb-c.h"

#define TAPLINE_RELEASE "0.2.1"

/* Raise PROTOCOL with each addition; raise OLDEST_PROTOCOL only when older peers cannot work. */
#define PROTOCOL 2
#define OLDEST_PROTOCOL 1

/* Raised only if an older reader would misread the file; additions do not need it. */
#define RECORDING_VERSION 2

#define DEFAULT_PORT "7461"

/* In a FileRequest, this stands for the root of tracefs, mounted or not. */
#define TRACEFS_PREFIX "tracefs:"

/* This program's side of the greeting, without facts. */
Tl__Hello hello_make(void);

/* Fails, saying which of the two programs to upgrade, if they cannot work together. */
int hello_check(const Tl__Hello *host, const Tl__Hello *agent, struct error *error);

#endif
