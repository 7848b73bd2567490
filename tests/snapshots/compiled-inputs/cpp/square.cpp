namespace math {
template <class T> T square(T x) { return x * x; }
template int square(int);
template float square(float);

template <class T> T never(T x) { return x; }
}
