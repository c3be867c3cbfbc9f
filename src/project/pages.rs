//! Pages that are a pure function of the committed files.

use serde::Serialize;

use super::loaded::Project;
use crate::diagnostic::Result;
use crate::limits;
use crate::model::evidence::{self, Evidence};
use crate::model::lock::Lock;
use crate::model::notes;
use crate::render::entry::EntryView;
use crate::render::local_fixes::LocalFixesView;
use crate::render::{LOCAL_FIXES, Template};
use crate::tree::FileContent;

impl Project {
    /// The recorded results of `verify`, if there are any.
    pub fn evidence(&self) -> Result<Option<Evidence>> {
        let Some(FileContent { bytes, .. }) =
            self.files.read(evidence::FILE, limits::LOCK_BYTES)?
        else {
            return Ok(None);
        };
        Ok(Some(Evidence::read(&bytes)?))
    }

    /// Each fix as templates see it.
    pub fn entries(&self, lock: &Lock) -> Result<Vec<EntryView>> {
        let evidence = self.evidence()?.unwrap_or_default();
        let mut entries = Vec::new();
        for fix in &self.fixes {
            let fingerprints = self.fingerprints(fix)?;
            let entry = EntryView::new(fix, &fingerprints, &self.manifest, lock, &evidence);
            entries.push(entry);
        }
        Ok(entries)
    }

    /// Renders a template, in the project's own version if it has one.
    pub fn render(&self, template: Template, context: &impl Serialize) -> Result<String> {
        let own_version = self.files.text(template.file)?;
        template.render(own_version.as_deref(), context)
    }

    /// The text of LOCAL_FIXES.md.
    pub fn local_fixes(&self, lock: &Lock) -> Result<String> {
        self.render_local_fixes(lock, |own_version, page| {
            LOCAL_FIXES.render(own_version, page)
        })
    }

    /// The text that the first release wrote for the same records.
    pub fn local_fixes_of_first_release(&self, lock: &Lock) -> Result<String> {
        self.render_local_fixes(lock, |own_version, page| {
            LOCAL_FIXES.render_as_first_release(own_version, page)
        })
    }

    fn render_local_fixes(
        &self,
        lock: &Lock,
        render: impl Fn(Option<&str>, &LocalFixesView<'_>) -> Result<String>,
    ) -> Result<String> {
        let entries = self.entries(lock)?;
        let prose = self.files.text(notes::FILE)?.unwrap_or_default();
        let has_evidence = self.files.exists(evidence::FILE);

        let page = LocalFixesView::new(&self.manifest, lock, &entries, &prose, has_evidence);
        render(self.files.text(LOCAL_FIXES.file)?.as_deref(), &page)
    }
}
