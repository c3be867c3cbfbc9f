fn main() {
    // The `cc` crate expects to run inside a build script, where cargo names the target.
    println!(
        "cargo::rustc-env=FIXSTACK_TARGET={}",
        std::env::var("TARGET").unwrap_or_default()
    );
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    println!("cargo::rerun-if-changed=example");
}
