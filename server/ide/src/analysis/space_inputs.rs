//! The part of a task that determines its hypothesis space.

use std::hash::{Hash, Hasher};

use las_task::{Dialect, Inputs};
use rustc_hash::FxHasher;

use super::Analysis;
use crate::db::EntryKind;

impl Analysis<'_> {
    /// Whether the space is counted automatically. A FastLAS space is not, because it depends on
    /// every example.
    pub fn should_count_space(&self) -> bool {
        self.has_space() && self.dialect() == Dialect::Ilasp
    }

    /// Returns the inputs with which a worker loads this task.
    pub fn build_inputs(&self) -> Inputs {
        let to_overlay = |file| {
            (
                self.workspace.get_path(file).to_owned(),
                self.workspace.get_document(file).text().to_owned(),
            )
        };
        Inputs {
            files: self
                .roots
                .iter()
                .map(|&root| self.workspace.get_path(root).to_owned())
                .collect(),
            overlays: self.iter_files().map(to_overlay).collect(),
            flags: self.workspace.flags.clone(),
            root: self
                .roots
                .first()
                .and_then(|&root| {
                    self.workspace.find_workspace_directory(self.workspace.get_path(root))
                })
                .map(Into::into),
        }
    }

    /// Like `build_inputs`, but blanks the statements that the space does not depend on, which are
    /// most of a large task.
    pub fn build_space_inputs(&self) -> Inputs {
        let mut inputs = self.build_inputs();
        inputs.flags.push(format!("--dialect={}", self.dialect().name()));
        for (file, (_, text)) in self.iter_files().zip(&mut inputs.overlays) {
            let mut bytes = std::mem::take(text).into_bytes();
            for item in
                self.iter_items_in(file, None).filter(|item| !self.affects_space(item.kind()))
            {
                let blanked = bytes[item.span().range()].iter_mut();
                blanked.filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
            }
            *text = String::from_utf8(bytes).expect("whole characters were blanked");
        }
        inputs
    }

    /// Hashes the dialect and the statements that determine the hypothesis space.
    pub fn compute_space_fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.dialect().hash(&mut hasher);
        self.iter_all_items()
            .filter(|item| self.affects_space(item.kind()))
            .for_each(|item| item.text().hash(&mut hasher));
        hasher.finish()
    }

    fn affects_space(&self, kind: EntryKind) -> bool {
        match kind {
            EntryKind::Comment => false,
            EntryKind::Example | EntryKind::Ordering => self.dialect() == Dialect::FastLas,
            _ => true,
        }
    }
}
