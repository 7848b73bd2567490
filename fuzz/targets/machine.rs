#![no_main]

libfuzzer_sys::fuzz_target!(
    // Handing small inputs to other threads would take most of the time.
    init: rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap(),
    |input: &[u8]| irlens::fuzz::machine(input)
);
