//! A tree-sitter grammar for learning tasks: clingo's ASP with the directives of ILASP and FastLAS.

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_las() -> *const ();
}

// SAFETY: `tree_sitter_las` is the function that tree-sitter generated for this grammar.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_las) };
