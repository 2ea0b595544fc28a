use super::prelude::*;

pub const NOT_A_TASK: &str = "not-a-task";

pub(super) const LINT: Lint = Lint {
    code: NOT_A_TASK,
    severity: Severity::Info,
    summary: "This `.las` file is a LiDAR scan or a well log.",
    explanation: "Those formats share the extension. The editor says so once, and leaves the file alone.",
    example: "",
    check: LintCheck::External,
};
