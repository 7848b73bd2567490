// Pairs of functions. A comment marks the line of a finding with its kind. For a call it also gives the parts of
// symbols, separated by bars, by which the assembly shows it. NAME_without lacks the finding that NAME_with has.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

void use(void *);
int next(int);
struct node { struct node *link; int value; };
struct wide { long long a, b; };

void *malloc_with(size_t n) {
  size_t bytes = n * 4 + 1;
  return malloc(bytes); // allocation: malloc
}
void malloc_without(void) {
  char buffer[200];
  use(buffer);
}

int *realloc_with(int *items, size_t length, size_t *capacity) {
  if (length == *capacity) {
    *capacity *= 2;
    items = realloc(items, *capacity * sizeof *items); // allocation: realloc
  }
  items[length] = 1;
  return items;
}
void realloc_without(int *items) {
  free(items);
}

char *strdup_with(const char *text) {
  char *copy = strdup(text); // allocation: strdup
  use(copy);
  return copy;
}
void strdup_without(char *copy, const char *text) {
  strcpy(copy, text);
  use(copy);
}

// The optimiser removes an allocation that nothing can see.
int elided_with(int n) {
  int *cell = calloc(1, sizeof *cell); // allocation: calloc
  use(cell);
  return *cell + n;
}
int elided_without(int n) {
  int *cell = malloc(sizeof *cell);
  *cell = n * 3;
  int value = *cell;
  free(cell);
  return value;
}

int assert_with(int n) {
  int value = next(n);
  assert(value > 0); // panic: __assert_fail
  return value + 1;
}
int assert_without(unsigned char n) {
  assert(n < 256);
  return n + 1;
}

int abort_with(int a, int b) {
  int sum;
  if (__builtin_add_overflow(a, b, &sum))
    abort(); // panic: abort
  return sum;
}
int abort_without(int a) {
  if (a < 0)
    exit(2);
  return a * 5;
}

static inline void *checked(size_t n) {
  void *block = malloc(n);
  use(block);
  return block;
}
void *inlined_with(size_t n) {
  use(0);
  return checked(n + 8); // allocation: malloc
}
void *inlined_without(char *arena, size_t n) {
  use(arena);
  return arena + n;
}

void add_with(int *restrict a, const int *restrict b, int n) {
  for (int i = 0; i < n; i++) // vectorized
    a[i] += b[i];
}
void add_without(int *a, int n) {
  for (int i = 0; i < n; i++) // not_vectorized
    a[i] += next(i);
}

void scale_with(float *a, float factor, int n) {
  for (int i = 0; i < n; i++) { // vectorized
    a[i] *= factor;
  }
}
// Each step needs the one before, so this is scalar code in vector registers.
float scale_without(const float *a, float x, int n) {
  for (int i = 0; i < n; i++) { // not_vectorized
    x = __builtin_fabsf(x * a[i] - 1.5f);
  }
  return x;
}

void mask_with(unsigned char *restrict a, const unsigned char *restrict b, size_t n) {
  for (size_t i = 0; i < n; i++) // vectorized
    a[i] ^= b[i];
}
// A vector register only carries the struct.
void mask_without(struct wide *out, const struct wide *in, const struct node *list) {
  for (; list; list = list->link) // not_vectorized
    *out++ = in[list->value];
}

void nested_with(int **rows, int height, int width) {
  for (int y = 0; y < height; y++) {
    int *row = rows[y];
    for (int x = 0; x < width; x++) // vectorized
      row[x] += 3;
  }
  use(rows);
  while (next(height)) // not_vectorized
    use(0);
}
int nested_without(const struct node *list) {
  int total = 0;
  while (list) { // not_vectorized
    total += list->value;
    list = list->link;
  }
  return total;
}

void large_frame(void) {
  char buffer[70000];
  use(buffer);
}
void dynamic_frame(int n) {
  char buffer[n];
  use(buffer);
}
