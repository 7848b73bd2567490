//! Machine code, held against worked values and against other tools.
