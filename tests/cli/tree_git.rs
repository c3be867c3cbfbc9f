//! Git in the work tree.
