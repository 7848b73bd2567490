// Each function has a jump table of another kind. None has an indirect tail call.
extern volatile int v;
int g(int), h(int);

int checked(int x, int y) {
    switch (x) {
    case 3: return g(y) + 1;
    case 4: y += h(2);
    case 5: y *= v;
    case 6: return y + v;
    case 8: v = 1; v = 2; break;
    case 9: v = y;
    case 10: v = 7;
    }
    return 0;
}

int unchecked(unsigned x, int y) {
    switch (x) {
    case 0: v = 3;
    case 1: v = y; break;
    case 2: v = g(y);
    case 3: v = 9;
    case 4: v = h(y); break;
    case 5: v = 1;
    case 6: v = 5; break;
    default: __builtin_unreachable();
    }
    return v;
}

int masked(unsigned x) {
    switch (x & 7) {
    case 0: v = 1;
    case 1: v = 2;
    case 2: v = 3;
    case 3: v = 4;
    case 4: v = 5;
    case 5: v = 6;
    case 6: v = 7;
    case 7: v = 8;
    }
    return v;
}

int nested_in_a_loop(const unsigned char *p) {
    for (int a = 0;;) {
        switch (*p++) {
        case 0: return a;
        case 1: a += g(a); break;
        case 2: a ^= h(a); break;
        case 3:
            switch (*p++) {
            case 0: v = 1;
            case 1: a += v; break;
            case 2: a = g(3); break;
            case 3: v = a;
            case 4: a -= v; break;
            case 5: a = h(9);
            }
            break;
        case 4: v = a;
        case 5: a *= v; break;
        case 6: a = g(h(a));
        }
    }
}

int threaded(const unsigned char *p) {
    static void *const labels[] = {&&add, &&call, &&mix, &&end};
    int n = 0;
    goto *labels[*p++];
add: n += v;
call: n = g(n); goto *labels[*p++];
mix: n ^= h(n); goto *labels[*p++];
end: return n;
}
