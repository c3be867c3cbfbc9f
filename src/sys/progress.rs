//! What long work tells whoever is waiting for it.

pub trait Progress: Sync {
    fn started(&self, _task: &str) {}

    fn finished(&self, _task: &str) {}

    /// Names a task once, and draws nothing more until `take_terminal_back`.
    fn lend_terminal(&self, _task: &str) {}

    fn take_terminal_back(&self) {}

    /// Names a main step of a long command, for a log that shows no live progress.
    fn step(&self, _task: &str) {}

    /// What a running command has just printed.
    fn printed(&self, _output: &[u8]) {}

    /// Something that a person should know now, and not only at the end.
    fn notice(&self, _text: &str) {}
}

pub struct Silent;

impl Progress for Silent {}

impl dyn Progress + '_ {
    pub fn during<T>(&self, task: &str, work: impl FnOnce() -> T) -> T {
        self.started(task);
        let result = work();
        self.finished(task);
        result
    }

    /// The same as `during`, for a program that may ask on the terminal for a password, a
    /// passphrase or trust in a host's key. Whether it does cannot be seen from here.
    pub fn during_prompts<T>(&self, task: &str, work: impl FnOnce() -> T) -> T {
        self.lend_terminal(task);
        let result = work();
        self.take_terminal_back();
        result
    }

    /// The same as `during`, for a task that gets a line in a log too.
    pub fn during_step<T>(&self, task: &str, work: impl FnOnce() -> T) -> T {
        self.step(task);
        self.during(task, work)
    }
}
