/* spirv-opt's long flags, and what each asks of the compiler. */
#ifndef CLIENT_OPT_FLAGS_H
#define CLIENT_OPT_FLAGS_H

#include <stddef.h>
#include <stdint.h>

enum flag_kind {
    FLAG_PASS,      /* Its `flags` and `passes` do its job. With neither, every compile does. */
    FLAG_PRESERVE,  /* Sets the `flags` that keep something, and clears those that drop it. */
    FLAG_VALIDATOR, /* Nothing is validated. Its `flags` are for when calls are inlined. */
    FLAG_SPEC_VALUES,
    FLAG_TARGET_ENV,
    FLAG_MAX_ID_BOUND,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_REFUSED,
};

enum flag_value { NO_VALUE, OPTIONAL_VALUE, REQUIRED_VALUE };

struct flag {
    const char *name;
    enum flag_kind kind;
    uint32_t flags;  /* shaderd_flag bits. */
    uint32_t passes; /* shaderd_pass bits. */
    enum flag_value value;
};

extern const struct flag long_flags[];
extern const size_t long_flag_count;
extern const struct flag speed_flag, size_flag; /* -O and -Os. */

#endif
