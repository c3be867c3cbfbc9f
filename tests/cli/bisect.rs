//! `bisect`.
