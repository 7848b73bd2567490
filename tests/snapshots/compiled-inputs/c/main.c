#include "mix.h"
int outside(int);

static int unused(int x) { return x & 7; }

int second(const int *p) { return p[1]; }

int combine(int a, int b) { return mix(outside(a), b); }
