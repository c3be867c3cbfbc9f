//! Reordering, folding, dropping and splitting fixes.
