/* build/bench/load SCENARIO COUNT FILE_OR_FOLDER...: the daemon under load. Prints a name and a
 * number to a line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/load/load.h"

static const struct {
    const char *name;
    void (*run)(struct load *);
    const char *description;
    bool optimizes;
} scenarios[] = {
    {"cold", scenario_cold, "all modules in one batch to a new daemon; the best of COUNT runs",
     false},
    {"cold-O", scenario_cold, "the same, to optimized SPIR-V", true},
    {"connections", scenario_connections, "COUNT clients at once", false},
    {"crowd", scenario_crowd, "32 processes ask for the same COUNT cold modules", false},
    {"flood", scenario_flood, "COUNT small urgent requests, alone and during large prefetches",
     false},
    {"lone", scenario_lone, "small modules one at a time, cold and then as hits; COUNT rounds",
     false},
    {"soak", scenario_soak, "COUNT mixed requests, among clients that stall and are killed", false},
};

void report(const char *name, double value)
{
    printf("%s\t%.*f\n", name, value == (double)(int64_t)value ? 0 : 3, value);
    fflush(stdout);
}

static int compare_values(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

uint64_t percentile(uint64_t *values, size_t count, unsigned percent)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[percent ? (count * percent + 99) / 100 - 1 : 0];
}

int main(int argc, char **argv)
{
    static struct load load;
    load.count = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    for (size_t i = 0; load.count > 0 && i < COUNT_OF(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            samples_read(&load, argv + 3, (size_t)argc - 3, scenarios[i].optimizes);
            scenarios[i].run(&load);
            return 0;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO COUNT FILE_OR_FOLDER...\n", argv[0]);
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        fprintf(stderr, "  %-12s %s\n", scenarios[i].name, scenarios[i].description);
    return 2;
}
