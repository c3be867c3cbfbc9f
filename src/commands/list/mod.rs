//! `list`: one line for each fix, with its recorded results and any conflict. It needs no source.

mod command;
mod evidence;

pub use self::command::run;
