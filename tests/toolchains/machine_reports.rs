//! Reports, comparisons and details of machine code.
