#include "compiler/job/sort.h"

struct sorter {
    size_t item_bytes;
    int (*compare)(const void *, const void *);
    char *spare; /* Room for half of the items. */
};

/* Merges the sorted runs [first, middle) and [middle, end). */
static void merge(const struct sorter *sorter, char *first, char *middle, const char *end)
{
    size_t step = sorter->item_bytes;
    if (sorter->compare(middle - step, middle) <= 0)
        return;
    const char *left = memcpy(sorter->spare, first, (size_t)(middle - first));
    const char *left_end = left + (middle - first), *right = middle;
    for (; left < left_end && right < end; first += step) {
        const char **least = sorter->compare(left, right) <= 0 ? &left : &right;
        memcpy(first, *least, step);
        *least += step;
    }
    memcpy(first, left, (size_t)(left_end - left));
}

static void sort(const struct sorter *sorter, char *items, size_t count)
{
    if (count < 2)
        return;
    char *middle = items + count / 2 * sorter->item_bytes;
    sort(sorter, items, count / 2);
    sort(sorter, middle, count - count / 2);
    merge(sorter, items, middle, items + count * sorter->item_bytes);
}

void job_sort(struct job *job, void *items, size_t count, size_t item_bytes,
              int (*compare)(const void *, const void *))
{
    size_t in_order = 1;
    for (const char *item = items; in_order < count && compare(item, item + item_bytes) <= 0;
         item += item_bytes)
        in_order++;
    if (in_order < count)
        sort(&(struct sorter){item_bytes, compare, job_scratch(job, count / 2 * item_bytes)}, items,
             count);
}
