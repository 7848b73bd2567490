static int step(int x) { return x > 0 ? x : -x; }

int sum(const int *p, int n) {
  int s = 0;
  for (int i = 0; i < n; i++) s += step(p[i]);
  return s;
}
