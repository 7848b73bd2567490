// The C library's short, branchy blocks: formatting, parsing and sorting.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 30000 };
static char texts[COUNT][24];

static int compare(const void *a, const void *b) { return strcmp(a, b); }

int main(void) {
    unsigned random = 1;
    for (int i = 0; i < COUNT; i++) snprintf(texts[i], sizeof texts[i], "%u.%x", random = random * 69069 + 1, i);
    qsort(texts, COUNT, sizeof texts[0], compare);
    long sum = 0;
    for (int i = 0; i < COUNT; i++) sum += strtol(texts[i], NULL, 10) & 1;
    return sum == 0;
}
