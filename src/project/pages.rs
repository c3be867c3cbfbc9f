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
        let currency = evidence.currency(lock, &self.manifest);
        let mut entries = Vec::new();
        for fix in &self.fixes {
            let fingerprints = self.fingerprints(fix)?;
            let entry = EntryView::new(
                fix,
                &fingerprints,
                &self.manifest,
                lock,
                &evidence,
                &currency,
            );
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
        let entries = self.entries(lock)?;
        let prose = self.files.text(notes::FILE)?.unwrap_or_default();
        let evidence = self.evidence()?;

        let page = LocalFixesView::new(
            &self.manifest,
            lock,
            &entries,
            &prose,
            evidence.as_ref(),
            &self.resolutions,
        );
        self.render(LOCAL_FIXES, &page)
    }
}
