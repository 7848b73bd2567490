void outside(int);
__attribute__((noinline)) int never(int x) { return x * 3 + 1; }
#define STEP(k) if (p[k] > n) { outside(s); s ^= p[k] * k; } else s += k;
#define STEPS(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3) STEP(k + 4) STEP(k + 5) STEP(k + 6) STEP(k + 7)
int big(int *p, int n) { int s = 0; STEPS(1) STEPS(9) STEPS(17) return s; }
static int small(int x) { return x + 1; }
static inline void shift(int *p, int n) {
  for (int i = 1; i < n; i++)
    p[i] = p[i - 1] * 3 + p[i + 1];
}
void through_helper(int *p, int n) {
  p[0] = 1;
  shift(p, n);
}
void three_loops(int *restrict p, int *restrict q, int n, int m, int k) {
  for (int i = 0; i < n; i++)
    outside(p[i]);
  for (int i = 0; i < m; i++)
    p[i] += q[i];
  for (int i = 1; i < k; i++)
    q[i] = q[i - 1] * 3 + q[i + 1];
}
int calls(int *p) {
  int a = never(small(*p));
  outside(a);
  return a + big(p, a) + 1;
}
