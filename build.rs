fn main() {
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    // Outside a build script, the `cc` crate must be told the target.
    let target = std::env::var("TARGET").unwrap_or_default();
    println!("cargo::rustc-env=FIXSTACK_TARGET={target}");
    println!("cargo::rerun-if-changed=example");
}
