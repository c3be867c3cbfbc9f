//! `pick`.
