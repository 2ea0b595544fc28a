//! The command lines of ILASP and FastLAS, for existing scripts.

mod cache;
pub mod fastlas;
pub mod ilasp;
