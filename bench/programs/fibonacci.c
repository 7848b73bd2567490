// Little but calls and branches.
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char **argv) { return fibonacci(34 + argc) < 0; }
