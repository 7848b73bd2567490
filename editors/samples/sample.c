// A sample for irlens. This copy is yours to change.
//
// Try this: replace `int hash` by `unsigned hash`, and do not
// save. The code for negative numbers goes, and the lens shows
// by how much each count has changed.

int bucket(const int *table, int hash) {
  return table[hash % 16];
}
