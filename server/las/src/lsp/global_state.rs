//! The server state, and the deferred work that runs between messages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use las_ide::{Diagnostic, FileId, LineIndex, Workspace};
use las_worker::is_running;
use serde_json::json;
use tower_lsp_server::ls_types::request::{
    CodeLensRefresh, InlayHintRefreshRequest, RegisterCapability, SemanticTokensRefresh,
};
use tower_lsp_server::ls_types::{
    InitializeParams, InitializeResult, Registration, RegistrationParams, ServerInfo, Uri,
};

use super::capabilities::ClientCapabilities;
use super::client::ClientHandle;
use super::convert::to_file_path;
use super::handlers::file_sync::FileSync;
use super::jobs::auto_learn::AutoLearnState;
use super::jobs::explain::ExplainState;
use super::jobs::last_result::LastResult;
use super::jobs::preview::{PreviewState, PreviewWorker};
use super::jobs::queue::JobQueue;
use super::jobs::worker_handle::SupersedingWorker;
use super::main_loop::Actor;
use super::settings::Settings;
use super::temp_documents::TempDocuments;

/// The delay after the last edit before decorations are updated and the space is recounted.
const DEBOUNCE_DELAY: Duration = Duration::from_millis(100);
/// The interval at which the server checks that the editor process is still running.
const PARENT_POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct GlobalState {
    pub actor: Actor,
    pub client: ClientHandle,
    pub capabilities: ClientCapabilities,
    pub settings: Settings,
    pub workspace: Workspace,
    pub open_documents: BTreeMap<FileId, OpenDocument>,
    pub files_by_uri: HashMap<Uri, FileId>,
    pub file_sync: FileSync,
    /// The open buffers in a foreign format, such as well logs.
    pub foreign_documents: HashMap<Uri, LineIndex>,
    /// The tasks that have an open file, keyed by root file.
    pub tasks: BTreeMap<FileId, TaskState>,
    /// The files whose task needs its diagnostics republished.
    pub dirty_files: BTreeSet<FileId>,
    pub published: BTreeMap<FileId, (Uri, Vec<Diagnostic>)>,
    pub preview_worker: PreviewWorker,
    /// Solves examples independently of learning jobs.
    pub solve_worker: SupersedingWorker,
    pub temp_documents: TempDocuments,
    last_id: u64,
    pub has_shut_down: bool,
}

pub struct OpenDocument {
    pub uri: Uri,
    pub version: i32,
}

#[derive(Default)]
pub struct TaskState {
    pub jobs: JobQueue,
    /// The last hypothesis that was found or tested.
    pub last_result: Option<LastResult>,
    pub preview: PreviewState,
    pub dialogue_worker: SupersedingWorker,
    pub explain_state: ExplainState,
    pub live: AutoLearnState,
    /// Whether an edit of one file may have changed the semantic tokens and code lenses of another.
    pub has_stale_views: bool,
    /// When the debounce delay of the last edit expires.
    pub debounce_deadline: Option<Instant>,
}

impl TaskState {
    pub fn restart_debounce(&mut self) {
        self.debounce_deadline = Some(Instant::now() + DEBOUNCE_DELAY);
    }
}

impl GlobalState {
    pub fn new(actor: Actor, client: ClientHandle) -> GlobalState {
        GlobalState {
            actor,
            client,
            capabilities: ClientCapabilities::default(),
            settings: Settings::default(),
            workspace: Workspace::default(),
            open_documents: BTreeMap::new(),
            files_by_uri: HashMap::new(),
            file_sync: FileSync::default(),
            foreign_documents: HashMap::new(),
            tasks: BTreeMap::new(),
            dirty_files: BTreeSet::new(),
            published: BTreeMap::new(),
            preview_worker: PreviewWorker::default(),
            solve_worker: SupersedingWorker::default(),
            temp_documents: TempDocuments::default(),
            last_id: 0,
            has_shut_down: false,
        }
    }

    pub fn initialize(&mut self, parameters: InitializeParams) -> InitializeResult {
        self.capabilities = ClientCapabilities::new(&parameters);
        // `rootUri` is deprecated, but some clients send no `workspaceFolders`.
        let root = serde_json::from_value(json!(parameters)["rootUri"].take()).ok();
        let workspace_uris = parameters
            .workspace_folders
            .into_iter()
            .flatten()
            .map(|workspace| workspace.uri)
            .chain(root);
        self.workspace.update_directories(
            &Vec::from_iter(workspace_uris.filter_map(|uri| to_file_path(&uri))),
            &[],
        );
        parameters.process_id.inspect(|&editor_pid| self.watch_parent_process(editor_pid));
        self.apply_settings(&parameters.initialization_options.unwrap_or_default()["settings"]);
        InitializeResult {
            capabilities: self.capabilities.build_server_capabilities(),
            server_info: Some(ServerInfo {
                name: "las-analyzer".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
            ..InitializeResult::default()
        }
    }

    pub fn initialized(&self) {
        self.request_settings();
        if self.capabilities.has_file_watching {
            let registration = Registration {
                id: "task-files".into(),
                method: "workspace/didChangeWatchedFiles".into(),
                register_options: Some(
                    json!({ "watchers": [{ "globPattern": "**/*.{las,lp,pl,txt}" }] }),
                ),
            };
            self.client.send_request::<RegisterCapability>(
                RegistrationParams { registrations: vec![registration] },
                drop,
            );
        }
    }

    /// Terminates the workers, and deletes the temporary documents.
    pub fn shut_down(&mut self) {
        self.tasks.clear();
        self.preview_worker = PreviewWorker::default();
        self.solve_worker = SupersedingWorker::default();
        self.temp_documents = TempDocuments::default();
        self.has_shut_down = true;
    }

    pub fn exit_process(&mut self, exit_code: i32) {
        self.shut_down();
        std::process::exit(exit_code)
    }

    /// Exits when the process `editor_pid` ends. End of input is not sufficient, because other
    /// children of the editor may keep the pipe open.
    fn watch_parent_process(&self, editor_pid: u32) {
        // An editor process outside the server's container is not visible.
        if is_running(editor_pid) {
            let actor = self.actor.clone();
            std::thread::spawn(move || {
                while is_running(editor_pid) {
                    std::thread::sleep(PARENT_POLL_INTERVAL);
                }
                actor.post_message(|state| state.exit_process(1));
            });
        }
    }

    /// Returns a new, increasing id for a job or an explanation.
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Runs whenever the message queue is empty, so a burst of edits is analyzed once.
    pub fn run_deferred_work(&mut self) {
        if self.has_shut_down {
            return;
        }
        let now = Instant::now();
        if self.next_deadline().is_some_and(|deadline| deadline <= now) {
            // Not every client watches files.
            self.reread_stale_files();
        }
        let expired_roots = self.tasks.iter_mut().filter_map(|(&root, task)| {
            task.debounce_deadline.take_if(|deadline| *deadline <= now).map(|_| root)
        });
        for root in expired_roots.collect::<Vec<_>>() {
            self.run_debounced_work(root);
        }
        self.publish_diagnostics();
        self.update_file_list();
        self.schedule_previews();
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.tasks.values().filter_map(|task| task.debounce_deadline).min()
    }

    /// Runs when the debounce delay of a task expires.
    fn run_debounced_work(&mut self, root: FileId) {
        if self.tasks[&root].last_result.is_some() || self.tasks[&root].jobs.is_running() {
            self.publish_last_result(root);
        }
        if std::mem::take(&mut self.task_mut(root).has_stale_views) {
            self.refresh_views();
            if self.capabilities.has_semantic_tokens_refresh {
                self.client.send_request::<SemanticTokensRefresh>((), drop);
            }
        }
        self.update_preview_key(root);
        self.start_automatic_job(root);
    }

    /// Records that the text or the analysis of `file` may have changed.
    pub fn mark_dirty(&mut self, file: FileId) {
        self.dirty_files.insert(file);
        for root in self.workspace.iter_roots_containing(file) {
            self.tasks.entry(root).and_modify(TaskState::restart_debounce);
        }
    }

    /// Must be called after any change that can add or remove tasks.
    pub fn mark_all_dirty(&mut self) {
        self.sync_tasks();
        self.open_documents
            .keys()
            .copied()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|file| self.mark_dirty(file));
    }

    /// Keeps exactly one task for each root of an open file.
    pub fn sync_tasks(&mut self) {
        let roots: BTreeSet<FileId> = self.workspace.iter_tasks().map(|(root, _)| root).collect();
        for (_, mut task) in self.tasks.extract_if(.., |root, _| !roots.contains(root)) {
            task.jobs.abort_job(&self.client);
            task.preview.close_preview();
        }
        for root in roots {
            self.tasks.entry(root).or_default();
        }
    }

    pub fn get_task(&self, file: FileId) -> &TaskState {
        &self.tasks[&self.workspace.get_root(file)]
    }

    pub fn task_mut(&mut self, root: FileId) -> &mut TaskState {
        self.tasks.get_mut(&root).expect("each root of an open file has a task")
    }

    /// Asks the client to refresh the code lenses, and the inlay hints if they show learned rules.
    pub fn refresh_views(&self) {
        if self.capabilities.has_code_lens_refresh {
            self.client.send_request::<CodeLensRefresh>((), drop);
        }
        if self.capabilities.has_inlay_hint_refresh && !self.capabilities.renders_decorations {
            self.client.send_request::<InlayHintRefreshRequest>((), drop);
        }
    }
}
