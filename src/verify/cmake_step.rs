//! The `cmake` build step: configures, then builds past errors.

use super::build_folder::BuildFolder;
use super::cmake_cache;
use super::ending::Ending;
use super::log::{Log, Logging, NOT_FOUND};
use crate::diagnostic::Result;
use crate::model::build::Cmake;
use crate::sys::process::Exit;

pub fn run(
    folder: &BuildFolder<'_>,
    cmake: &Cmake,
    timeout: Option<f64>,
    log: &Log<'_>,
) -> Result<Ending> {
    let products = folder.products();

    let mut configure = folder.command("cmake");
    configure.arg("-S").arg(folder.tree());
    configure.arg("-B").arg(&products);
    for define in &cmake.defines {
        configure.arg(format!("-D{}", folder.expand(define)));
    }
    let configured = log.run(configure, timeout, Logging::Live)?;
    if configured.exit == NOT_FOUND {
        return Ok(Ending::not_run("cmake is not installed"));
    }
    if configured.exit != Exit::Code(0) {
        return Ok(Ending::of_command("configuring", configured));
    }

    let mut build = folder.command("cmake");
    build.arg("--build").arg(&products);
    build.arg("--parallel").arg(folder.setup.jobs.to_string());
    for target in cmake.targets.iter() {
        build.args(["--target", target]);
    }
    build.args(keep_going_arguments(&cmake_cache::generator(folder)?));
    let built = log.run(build, timeout, Logging::Live)?;
    Ok(Ending::of_command("the build", built))
}

/// The arguments that make the generated build go on after an error.
fn keep_going_arguments(generator: &str) -> &'static [&'static str] {
    if generator.contains("Ninja") {
        &["--", "-k", "0"]
    } else if generator.contains("Makefiles") {
        &["--", "-k"]
    } else {
        &[]
    }
}
