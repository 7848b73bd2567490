//! The examples and the explanations that follow the options in `--help`.

pub const FIRST_STEPS: &str = "\
To start, run these in the folder of a Rust, C or C++ project:
  irlens report                   List the largest functions
  irlens show src/lib.rs parse    Explain one function
  irlens diff --base HEAD         See what your edits have changed

These measure WebAssembly. Add `--target native` to measure the code for your own machine.";

pub const REPORT: &str = "\
Columns:
  blocks    Basic blocks: runs of instructions with no branch in the middle
  insts     Instructions. In WebAssembly, branches and uses of locals do not count.
  calls     Places that call a function
  addr ops  Address operations: the instructions that compute a memory address
  bytes     The size of the function's code
  share     The function's part of the total, in the count that the table is sorted by

All are counts of the compiled code, not of what runs. `irlens run` counts what runs.

Examples:
  irlens report src --top 10
  irlens report --target native --with bounds_check
  irlens report app.wasm --group-by crate --sort bytes";

pub const SHOW: &str = "\
The second line counts basic blocks, instructions (insts), calls, and the instructions that
compute a memory address (addr ops). Lines that start with `;;` are comments, not code.

Examples:
  irlens show src/parse.rs Parser::next
  irlens show sum.c sum --target native --ir
  irlens show app.wasm main --cfg | dot -Tsvg > main.svg";

pub const DIFF: &str = "\
Each cell has the new count, and then its change in parentheses. `irlens report --help`
explains the columns.

Examples:
  irlens diff --base HEAD
  irlens diff --base main --listing parse
  irlens diff old.wasm new.wasm";

pub const CHECK: &str = "\
A budget is a limit that you write in irlens.toml, at the root of the project:
  [[budget]]
  functions = \"parse_*\"
  insts = 400

The exit status is 0 if every budget holds, 1 if one is broken, and 2 if irlens cannot tell.";

pub const RUN: &str = "\
The code runs as WebAssembly, in a sandbox. It can use only the folders and variables that you
give it. `irlens report --help` explains the counts.

Examples:
  irlens run main.c -- input.txt
  irlens run src/lib.rs --invoke add -- 1 2";

pub const INSTRUMENT: &str = "\
To get the counts from the new module:
  1. Run it in your host.
  2. Call its export `irlens_profile(i32) -> i64` with 0. That gives a number N.
  3. Call the export with 0 to N - 1, and write the results to a file, one on each line.
  4. Run `irlens report --profile FILE MODULE`, where MODULE is the original module.";
