//! The messages that extend LSP, as `docs/protocol.md` specifies them.
//!
//! `None` is serialized as `null`, never omitted. Lines are 0-based, except in a report's fields.

use las_worker::{
    AnswerSets, ElicitOptions, ElicitQuestion, ExampleInfo, LearnedRule, Listing, ReasoningMode,
    Reply, Report, Status,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::{Location, Position, Uri};

macro_rules! declare_notifications {
    ($($name:ident($params:ty) = $method:literal,)*) => {$(
        pub enum $name {}

        impl Notification for $name {
            type Params = $params;
            const METHOD: &'static str = $method;
        }
    )*};
}

declare_notifications! {
    ResultNotification(ResultParams) = "las/result",
    MarksNotification(MarksParams) = "las/marks",
    SpaceNotification(SpaceParams) = "las/space",
    FilesNotification(FilesParams) = "las/files",
    FilesSyncedNotification(FilesSyncedParams) = "las/filesSynced",
}

#[derive(Serialize, Deserialize)]
pub struct ResultParams {
    pub uri: Uri,
    /// The version of the document when the job started.
    pub version: i32,
    #[serde(rename = "job")]
    pub job_id: u64,
    pub kind: JobKind,
    #[serde(rename = "live")]
    pub is_automatic: bool,
    #[serde(rename = "running")]
    pub is_running: bool,
    #[serde(rename = "elapsed")]
    pub elapsed_seconds: f64,
    pub phase: Option<String>,
    pub status: JobStatus,
    pub cause: Option<String>,
    pub rules: Vec<Located<LearnedRule>>,
    pub uncovered: Vec<Located<ExampleInfo>>,
    #[serde(flatten)]
    pub report_fields: ReportFields,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    Learn,
    Test,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
    Running,
    Error,
    #[serde(untagged)]
    Finished(Status),
}

/// An entry of a report, with the location of its statement in the current text.
#[derive(Serialize, Deserialize)]
pub struct Located<T> {
    #[serde(flatten)]
    pub entry: T,
    pub location: Option<Location>,
}

/// The fields of `las learn --json` that [`ResultParams`] does not redefine.
#[derive(Serialize, Deserialize)]
pub struct ReportFields(Map<String, Value>);

impl From<&Report> for ReportFields {
    fn from(report: &Report) -> ReportFields {
        const REDEFINED_KEYS: [&str; 4] = ["status", "cause", "rules", "uncovered"];
        let Ok(Value::Object(mut fields)) = serde_json::to_value(report) else {
            unreachable!("a report serializes to an object");
        };
        fields.retain(|key, _| !REDEFINED_KEYS.contains(&key.as_str()));
        ReportFields(fields)
    }
}

#[derive(Serialize, Deserialize)]
pub struct MarksParams {
    pub uri: Uri,
    pub version: i32,
    /// The `uri` of the result that the decorations show.
    #[serde(rename = "task")]
    pub task_uri: Uri,
    #[serde(rename = "running")]
    pub is_running: bool,
    #[serde(rename = "outdated")]
    pub is_outdated: bool,
    #[serde(flatten)]
    pub decorations: Decorations,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Decorations {
    pub rules: Vec<RuleDecoration>,
    /// The first line of each covered example or ordering.
    #[serde(rename = "covered")]
    pub covered_lines: Vec<u32>,
    pub uncovered: Vec<ExampleDecoration>,
}

/// A learned rule, at the first and last line of its declaration.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleDecoration {
    pub line: u32,
    pub end_line: u32,
    pub text: String,
    pub cost: u64,
}

#[derive(Serialize, Deserialize)]
pub struct ExampleDecoration {
    pub line: u32,
    pub id: Option<String>,
    pub penalty: Option<u32>,
}

/// Also the response to `las.previewSpace`.
#[derive(Serialize, Deserialize)]
pub struct SpaceParams {
    pub uri: Option<Uri>,
    pub version: Option<i32>,
    #[serde(flatten)]
    pub listing: Listing,
    /// The preview file, for a client without `drawsPreview`.
    pub file: Option<Uri>,
}

#[derive(Serialize, Deserialize)]
pub struct FilesParams {
    pub id: u64,
    pub files: Vec<Uri>,
}

#[derive(Serialize, Deserialize)]
pub struct FilesSyncedParams {
    /// The `id` of the acknowledged `las/files`.
    pub id: u64,
}

/// The response to `las.accept`.
#[derive(Serialize)]
pub struct AcceptResponse {
    /// The file that received the rules.
    pub uri: Option<Uri>,
}

/// The argument of `las.elicit`.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum ElicitStep {
    Record { question: Box<ElicitQuestion>, reply: Reply },
    Ask(ElicitOptions),
}

/// The response to `las.explain` and `las.whyRule`.
#[derive(Serialize)]
pub struct TextResponse {
    pub text: String,
}

/// The argument of `las.solve`.
#[derive(Serialize, Deserialize)]
pub struct SolveArguments {
    pub position: Position,
    pub mode: Option<ReasoningMode>,
}

#[derive(Serialize)]
pub struct SolveResponse {
    #[serde(flatten)]
    pub answer_sets: AnswerSets,
    /// The read-only file that shows `answer_sets`.
    pub file: Option<Uri>,
}
