/* What test tools and benchmarks share. These programs end at the first failure of the system. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A file's contents, followed by one zero word. The caller frees `words`. */
struct file {
    uint32_t *words;
    size_t size_bytes;
};

struct input {
    char *path;
    const char *name; /* The end of `path`: what lies below the folder that was named. */
};

struct input_list {
    struct input *items;
    size_t count;
};

/* Zeroed memory. */
void *allocate(size_t count, size_t size_bytes) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct file file_read(const char *path);

/* Makes the folders above `path` first. */
void file_write(const char *path, const void *data, size_t size_bytes);

/* Lists files as given, and for each folder the .spv files below it in order of name. */
struct input_list input_list_create(char *const *paths, size_t count);
void input_list_free(struct input_list *list);

uint64_t clock_now_ns(void);

/* The time that this thread has run. Reading it takes a system call. */
uint64_t clock_processor_ns(void);

/* Reads memory as its user would, so that a time includes bringing it to the processor. */
void read_every_byte(const void *data, size_t size_bytes);

/* Instructions from the first OpFunction on, without line information. */
size_t spirv_function_instructions(const uint32_t *words, size_t word_count);

/* Work on many items, any of which may crash or hang. */
struct isolated_work {
    size_t count;
    unsigned limit_s; /* Of processor time, for each item. */
    void *context;
    bool (*run)(void *context, size_t index);
    void (*report_death)(void *context, size_t index, const char *cause);
};

/* Runs the items in order in a child process, and the rest in a new child whenever one dies.
 * Returns how many failed or died. */
size_t isolate(const struct isolated_work *work);

#endif
