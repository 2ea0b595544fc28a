//! A minimal Markdown parser for the pages of the manual.

use std::path::{Path, PathBuf};

pub struct Page {
    /// Relative to the repository root.
    pub path: String,
    pub text: String,
}

/// A fenced block.
pub struct CodeBlock<'a> {
    /// `PAGE:LINE`, for assertion messages.
    pub location: String,
    pub language: &'a str,
    /// From an opening line such as `las file=rooms.las`.
    pub file: Option<&'a str>,
    /// From a comment such as `<!-- tested by scripts/test-install -->` on the line above.
    pub test_files: Vec<&'a str>,
    pub text: &'a str,
}

pub fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub fn list_files(directory: &str) -> Vec<String> {
    let entries = get_repository_root().join(directory).read_dir().unwrap();
    entries.map(|entry| format!("{directory}/{}", entry.unwrap().file_name().display())).collect()
}

pub fn read_file(path: &str) -> String {
    std::fs::read_to_string(get_repository_root().join(path))
        .unwrap_or_else(|error| panic!("{path}: {error}"))
}

impl Page {
    pub fn load_all() -> Vec<Page> {
        let paths =
            ["README.md".into(), "CHANGELOG.md".into()].into_iter().chain(list_files("docs"));
        paths.filter(|path| path.ends_with(".md")).map(|path| Page::from_path(&path)).collect()
    }

    pub fn from_path(path: &str) -> Page {
        Page { path: path.into(), text: read_file(path) }
    }

    pub fn parse_blocks(&self) -> Vec<CodeBlock<'_>> {
        let parts: Vec<_> = self.text.split("```").collect();
        let parse_block = |index: usize| {
            let line = parts[..index].concat().matches('\n').count() + 1;
            let (opening, text) = parts[index].split_once('\n').unwrap();
            let previous_line = parts[index - 1].lines().next_back().unwrap_or_default();
            let test_files = previous_line.strip_prefix("<!-- tested by ").unwrap_or_default();
            CodeBlock {
                location: format!("{}:{line}", self.path),
                language: opening.split(' ').next().unwrap(),
                file: opening.split_once(" file=").map(|(_, file)| file),
                test_files: test_files.trim_end_matches("-->").split_whitespace().collect(),
                text,
            }
        };
        (1..parts.len()).step_by(2).map(parse_block).collect()
    }

    /// Returns the text outside code blocks.
    pub fn extract_prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }

    /// Returns the anchors of the page's headings, as GitHub generates them.
    pub fn list_anchors(&self) -> Vec<String> {
        let to_anchor = |heading: &str| {
            let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            title.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
        };
        self.extract_prose().lines().filter(|line| line.starts_with('#')).map(to_anchor).collect()
    }
}
