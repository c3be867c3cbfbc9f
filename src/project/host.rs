//! Reads the settings of this machine.

use super::files::Files;
use super::layout::HOST;
use crate::diagnostic::Result;
use crate::model::host::Host;

pub fn read_host(files: &Files) -> Result<Host> {
    match files.yaml(HOST)? {
        Some(document) => Host::read(&document),
        None => Ok(Host::default()),
    }
}
