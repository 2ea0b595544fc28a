//! The arguments that select the context in which configurations are constructed.

use std::path::PathBuf;

use las_worker::{ContextSource, JobError};

use crate::cli::job;

#[derive(clap::Args)]
pub struct ContextArgs {
    /// Work in the context of this example
    #[arg(long, value_name = "ID", conflicts_with = "context")]
    example: Option<String>,
    /// Work in the context of this file's rules
    #[arg(long, value_name = "FILE")]
    pub context: Option<PathBuf>,
}

impl ContextArgs {
    pub fn read_context(self) -> Result<ContextSource, JobError> {
        Ok(match (self.example, self.context) {
            (Some(id), _) => ContextSource::Example(id),
            (_, Some(path)) => {
                job::read_input(&path).map(|(path, text)| ContextSource::Context { path, text })?
            }
            _ => ContextSource::Plain,
        })
    }
}
