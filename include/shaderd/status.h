/* Outcomes of every fallible shaderd call. Part of shaderd.h. */
#ifndef SHADERD_STATUS_H
#define SHADERD_STATUS_H

/* The numbers also travel on the wire, so they never change. */
#define SHADERD_STATUS_LIST(X)                                                                     \
    X(OK, 0, "success")                                                                            \
    X(INVALID_MODULE, 1, "the input is not a usable SPIR-V shader")                                \
    X(INVALID_OPTIONS, 2, "the request's options are invalid or do not fit the module")            \
    X(LIMIT_EXCEEDED, 3, "the input is past a stated limit")                                       \
    X(OUT_OF_MEMORY, 4, "out of memory")                                                           \
    X(INVALID_BLOB, 5, "the data is not an intact shaderd result")                                 \
    X(INTERNAL, 6, "internal error")                                                               \
    X(UNAVAILABLE, 7, "no daemon could be reached")                                                \
    X(TIMED_OUT, 8, "the deadline passed")                                                         \
    X(CANCELLED, 9, "the request was cancelled")                                                   \
    X(CRASHED, 10, "the daemon died on this request")                                              \
    X(IO_ERROR, 11, "a file could not be read or written")                                         \
    X(INVALID_ARGUMENT, 12, "an argument is invalid")                                              \
    X(PROTOCOL_ERROR, 13, "the peer broke the protocol")                                           \
    X(UNKNOWN_HANDLE, 14, "the daemon does not hold that module")                                  \
    X(BUSY, 15, "the daemon is busy; try again")                                                   \
    X(INVALID_SOURCE, 20, "the GLSL has errors")                                                   \
    X(UNSUPPORTED, 21, "this build of shaderd cannot do that")                                     \
    X(NOT_FOUND, 24, "there is nothing of that name")

typedef enum shaderd_status {
#define SHADERD_STATUS_ENUMERATOR(name, number, message) SHADERD_##name = (number),
    SHADERD_STATUS_LIST(SHADERD_STATUS_ENUMERATOR)
#undef SHADERD_STATUS_ENUMERATOR
} shaderd_status;

#endif
