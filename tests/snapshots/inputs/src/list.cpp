namespace store {
template <class T> T twice(T x) { return x + x; }

struct List {
  int *items;
  int at(int i) const { return items[i]; }
  int at(long i) const { return twice(items[i]); }
};
}
