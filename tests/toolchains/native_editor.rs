//! Machine code and the choice of the target in the language server.
