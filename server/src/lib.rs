//! irlens
