//! The association of each job type with its response type.
//!
//! A new job needs a struct, a line in `define_jobs!`, and an arm in `handlers::run_job`. A new
//! response type also needs a line in `define_responses!`.

use serde::{Deserialize, Serialize};

use super::*;

pub trait Job: Clone + Into<AnyJob> + Send + 'static {
    type Response: Into<AnyResponse> + TryFrom<AnyResponse> + Send + 'static;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request<J> {
    pub inputs: las_task::Inputs,
    pub job: J,
}

macro_rules! define_jobs {
    ($($variant:ident($job:ty) -> $response:ty,)*) => {
        /// The serialized form of a [`Job`].
        #[derive(Debug, Serialize, Deserialize)]
        pub enum AnyJob {
            $($variant($job),)*
        }

        $(
            impl Job for $job {
                type Response = $response;
            }

            impl From<$job> for AnyJob {
                fn from(job: $job) -> AnyJob {
                    AnyJob::$variant(job)
                }
            }
        )*
    };
}

macro_rules! define_responses {
    ($($response:ident,)*) => {
        /// The serialized form of a [`Job::Response`].
        #[derive(Debug, Serialize, Deserialize)]
        pub enum AnyResponse {
            $($response(Box<$response>),)*
        }

        $(
            impl From<$response> for AnyResponse {
                fn from(response: $response) -> AnyResponse {
                    AnyResponse::$response(Box::new(response))
                }
            }

            impl TryFrom<AnyResponse> for $response {
                type Error = AnyResponse;

                fn try_from(response: AnyResponse) -> Result<$response, AnyResponse> {
                    match response {
                        AnyResponse::$response(response) => Ok(*response),
                        other => Err(other),
                    }
                }
            }
        )*
    };
}

define_jobs! {
    Learn(LearnJob) -> Report,
    Test(TestJob) -> Report,
    ListRules(ListRulesJob) -> SpaceSummary,
    CountRules(CountRulesJob) -> SpaceSummary,
    DescribeSpace(DescribeSpaceJob) -> SpaceDescription,
    Membership(MembershipJob) -> SpaceMembership,
    Preview(PreviewJob) -> SpacePreview,
    Explain(ExplainJob) -> Explanation,
    PlanEvaluation(PlanEvaluationJob) -> EvaluationPlan,
    TrainFold(TrainFoldJob) -> Report,
    TestFold(TestFoldJob) -> TestResults,
    Solve(SolveJob) -> AnswerSets,
    Predict(PredictJob) -> Predictions,
    Export(ExportJob) -> ExportResponse,
    Recommend(RecommendJob) -> RecommendResponse,
    Question(QuestionJob) -> ElicitQuestion,
    RecordReply(RecordReplyJob) -> RecordReplyResponse,
}

define_responses! {
    AnswerSets,
    ElicitQuestion,
    EvaluationPlan,
    Explanation,
    ExportResponse,
    Predictions,
    RecommendResponse,
    RecordReplyResponse,
    Report,
    SpaceDescription,
    SpaceMembership,
    SpacePreview,
    SpaceSummary,
    TestResults,
}
