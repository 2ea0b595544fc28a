//! The editor's preview of a hypothesis space.

use las_ide::SpaceSize;
use serde::{Deserialize, Serialize};

use super::{JobError, RuleCount, SourceLocation};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PreviewJob {
    /// The maximum number of rules in the listing. If `None`, there is no listing.
    pub max_rules: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpacePreview {
    /// `None` for a space that is described and not counted.
    pub count: Option<RuleCount>,
    pub modes: Vec<ModeCount>,
    pub listing: Option<Listing>,
}

/// The rules that use one mode declaration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModeCount {
    pub location: SourceLocation,
    pub count: RuleCount,
    pub sample: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// Valid `.las`: `cost ~ rule` lines and comments.
    pub text: String,
    pub count: usize,
    pub complete: bool,
}

impl SpacePreview {
    pub const DEFAULT_TIMEOUT_SECONDS: f64 = 10.0;

    /// Extracts the size of the space from `result`. Returns `None` for errors in the task, other
    /// than `refused`.
    pub fn extract_size(result: &Result<SpacePreview, JobError>) -> Option<SpaceSize> {
        match result {
            Ok(preview) => preview.count.map(Into::into),
            Err(JobError::Stopped(cause)) => Some(SpaceSize::Failed(cause.to_string())),
            Err(JobError::Errors(errors)) => {
                let unsupported = errors.iter().find(|error| error.code == "refused")?;
                Some(SpaceSize::Failed(unsupported.message.clone()))
            }
            _ => None,
        }
    }
}

impl Listing {
    pub fn from_failure(failure: &JobError) -> Listing {
        let reason = failure.to_string().replace(char::is_control, " ");
        Listing {
            text: format!("% The space cannot be listed.\n% {reason}\n"),
            count: 0,
            complete: false,
        }
    }
}

impl From<RuleCount> for SpaceSize {
    fn from(RuleCount { count, exact }: RuleCount) -> SpaceSize {
        if exact { SpaceSize::Exactly(count) } else { SpaceSize::About(count) }
    }
}
