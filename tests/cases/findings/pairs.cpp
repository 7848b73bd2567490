// Pairs of functions, marked as in pairs.c.
#include <array>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

void use(void *);
struct Error { int code; };
struct Guard { ~Guard(); };

extern "C" {

int at_with(const std::vector<int> &values, size_t i) {
  int first = values[0];
  return first + values.at(i); // bounds_check: __throw_out_of_range
}
int at_without(const std::vector<int> &values, size_t i) {
  return values[i];
}

int array_with(const std::array<int, 8> &values, size_t i) {
  return values.at(i); // bounds_check: __throw_out_of_range
}
int array_without(const std::array<int, 8> &values, size_t i) {
  return values.at(i % 8);
}

int *new_with(int value) {
  int doubled = value * 2;
  return new int(doubled); // allocation: _Znw
}
int *new_without(void *place, int value) {
  return new (place) int(value);
}

void unique_with(std::unique_ptr<long> &owner) {
  use(&owner);
  owner = std::make_unique<long>(7); // allocation: _Znw
}
void unique_without(std::unique_ptr<long> &owner) {
  owner.reset();
}

void push_with(std::vector<int> &values, int value) {
  values.push_back(value); // allocation: _Znw|_M_realloc_|__push_back_slow_path
}
void push_without(std::vector<int> &values) {
  values.pop_back();
}

void append_with(std::string &text, const char *more, size_t length) {
  text.append(more, length); // allocation: _M_append|_M_mutate|6append
}
void append_without(std::string &text) {
  text.clear();
}

int optional_with(const std::optional<int> &maybe) {
  return maybe.value(); // panic: __throw_bad_optional_access|__cxa_throw
}
int optional_without(const std::optional<int> &maybe) {
  return maybe.value_or(4);
}

int accumulate_with(const std::vector<int> &values) {
  return std::accumulate(values.begin(), values.end(), 0); // vectorized
}
unsigned accumulate_without(const std::vector<unsigned> &values) {
  unsigned hash = 1;
  for (unsigned value : values) // not_vectorized
    hash = hash / (value | 1) + 7;
  return hash;
}

#ifdef __cpp_exceptions
// gcc moves the throw into a cold part.
int throw_with(int value) {
  if (value < 0)
    throw Error{value}; // panic: __cxa_throw
  return value * 2;
}
// It only cleans up after the exceptions of others.
void throw_without() noexcept {
  Guard guard;
  use(&guard);
}
#endif
}
