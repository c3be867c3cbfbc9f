#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| fixstack::fuzzing::unified(data));
