//! C and C++ with the compiler and the flags of their own build.
