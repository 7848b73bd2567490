// Long blocks of arithmetic.
#include <stdlib.h>

int main(void) {
    int n = 300;
    double *a = malloc(n * n * sizeof *a), *c = malloc(n * n * sizeof *c);
    for (int i = 0; i < n * n; i++) a[i] = i % 7;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * a[k * n + j];
            c[i * n + j] = sum;
        }
    return c[n + 1] < 0;
}
