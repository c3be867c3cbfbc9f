fn main() -> Result<(), fixstack::Error> {
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    let tree = fixstack::Apply::new("vendor").offline(true).run(out.join("vendor"))?;
    let units = ["tilekit/config.cpp", "tilekit/tiling.cpp"].map(|unit| tree.join(unit));
    cc::Build::new().cpp(true).std("c++17").include(&tree).files(units).file("src/shim.cpp").compile("tilekit");
    Ok(())
}
