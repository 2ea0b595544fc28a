//! The user's settings, as `docs/protocol.md` lists them.

use las_worker::{Explanation, Learner, SpacePreview, WorkerLimits};
use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::ls_types::request::WorkspaceConfiguration;
use tower_lsp_server::ls_types::{
    ConfigurationItem, ConfigurationParams, DidChangeConfigurationParams, MessageType,
};

use super::GlobalState;
use super::jobs::auto_learn::LearnTrigger;

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub time_limit: f64,
    threads: usize,
    memory_limit: u64,
    pub learner: Learner,
    pub diagnostics: DiagnosticSettings,
    pub preview: PreviewSettings,
    pub explain: ExplainSettings,
    pub live: LearnTrigger,
}

#[derive(Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct ExplainSettings {
    pub automatic: bool,
    pub time_limit: f64,
}

impl Default for ExplainSettings {
    fn default() -> Self {
        ExplainSettings { automatic: true, time_limit: Explanation::DEFAULT_TIMEOUT_SECONDS }
    }
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct DiagnosticSettings {
    pub disabled: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct PreviewSettings {
    pub max_rules: usize,
    pub time_limit: f64,
}

impl Default for PreviewSettings {
    fn default() -> Self {
        PreviewSettings { max_rules: 200_000, time_limit: SpacePreview::DEFAULT_TIMEOUT_SECONDS }
    }
}

impl Settings {
    pub fn to_limits(&self) -> WorkerLimits {
        let megabytes = if self.memory_limit == 0 {
            WorkerLimits::DEFAULT_MEGABYTES
        } else {
            self.memory_limit
        };
        WorkerLimits { thread_count: self.threads, max_megabytes: megabytes }
    }
}

impl GlobalState {
    pub fn did_change_configuration(&mut self, parameters: DidChangeConfigurationParams) {
        match parameters.settings.get("las") {
            Some(settings) => self.apply_settings(settings),
            None => self.request_settings(),
        }
    }

    pub fn request_settings(&self) {
        if !self.capabilities.has_configuration {
            return;
        }
        let items = vec![ConfigurationItem { scope_uri: None, section: Some("las".into()) }];
        let actor = self.actor.clone();
        self.client.send_request::<WorkspaceConfiguration>(
            ConfigurationParams { items },
            move |response| {
                actor.post_message(move |state| {
                    response.iter().flatten().for_each(|settings| state.apply_settings(settings))
                });
            },
        );
    }

    /// A client with no settings sends `null`, or Lua's empty table as a list.
    pub fn apply_settings(&mut self, settings: &Value) {
        if !settings.is_object() {
            return;
        }
        match Settings::deserialize(settings) {
            Ok(settings) if settings == self.settings => {}
            Ok(settings) => {
                self.settings = settings;
                self.mark_all_dirty();
            }
            Err(error) => self.client.show_message(
                MessageType::WARNING,
                format!("The `las` settings were not applied: {error}"),
            ),
        }
    }
}
