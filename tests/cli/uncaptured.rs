//! Work that is not captured yet.
