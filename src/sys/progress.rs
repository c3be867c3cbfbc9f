//! What long work tells whoever is waiting for it.

pub trait Progress: Sync {
    fn started(&self, _task: &str) {}

    fn finished(&self, _task: &str) {}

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
}
