//! What a person sees on a terminal: colour, width, the pager, and other programs' prompts.

mod colour;
mod pager;
mod picture;
mod prompts;
mod pty;
mod width;
