//! Counts each task's hypothesis space, and lists it while a preview is open, in one worker with a
//! timeout.

use las_ide::{Anchors, FileId, ModeUsage, SpaceSize, Workspace};
use las_worker::{JobError, Listing, ModeCount, PreviewJob, SpacePreview, StopReason};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::last_result::map_location;
use super::worker_handle::{CancelGuard, WorkerHandle};
use crate::lsp::GlobalState;
use crate::lsp::extensions::{SpaceNotification, SpaceParams};
use crate::lsp::main_loop::Reply;

/// The preview state of one task.
#[derive(Default)]
pub struct PreviewState {
    /// Changes whenever the result may change: see [`GlobalState::update_preview_key`].
    requested: Option<PreviewKey>,
    computed: Option<PreviewKey>,
    size: Option<SpaceSize>,
    modes: Option<(Anchors, Vec<ModeCount>)>,
    open_preview: Option<OpenPreview>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct PreviewKey {
    fingerprint: u64,
    max_rules: Option<usize>,
}

/// An open preview.
struct OpenPreview {
    /// The file that was passed to the command.
    file: FileId,
    listing: Option<Listing>,
    /// The commands that are waiting for the listing.
    replies: Vec<Reply<Value>>,
}

/// The worker that all tasks share.
#[derive(Default)]
pub struct PreviewWorker {
    worker: WorkerHandle,
    running: Option<RunningPreview>,
}

struct RunningPreview {
    root: FileId,
    key: PreviewKey,
    anchors: Anchors,
    cancel_guard: CancelGuard,
}

impl GlobalState {
    pub fn open_preview(&mut self, file: FileId, reply: Reply<Value>) {
        let root = self.workspace.get_root(file);
        let preview = &mut self.task_mut(root).preview;
        let open_preview = preview.open_preview.get_or_insert(OpenPreview {
            file,
            listing: None,
            replies: Vec::new(),
        });
        open_preview.file = file;
        open_preview.replies.push(reply);
        self.update_preview_key(root);
        let preview = &self.tasks[&root].preview;
        if preview.requested == preview.computed {
            self.show_listing(root, None);
        }
    }

    /// Recomputes `PreviewState::requested` for the task.
    pub fn update_preview_key(&mut self, root: FileId) {
        let analysis = self.workspace.get_analysis(root);
        let is_open = self.tasks[&root].preview.open_preview.is_some();
        let max_rules = is_open.then_some(self.settings.preview.max_rules);
        let requested = (is_open || analysis.should_count_space())
            .then(|| PreviewKey { fingerprint: analysis.compute_space_fingerprint(), max_rules });
        drop(analysis);
        let located_count = self.tasks[&root].preview.locate_modes(&self.workspace).len();
        let preview = &mut self.task_mut(root).preview;
        if requested.is_none() && std::mem::take(preview).computed.is_some() {
            self.dirty_files.insert(root);
            return self.refresh_views();
        }
        // A mode declaration that was cut and pasted back has lost its anchor, so it must be
        // recounted.
        if preview.modes.as_ref().is_some_and(|(_, modes)| located_count < modes.len()) {
            preview.computed = None;
        }
        preview.requested = requested;
    }

    /// Cancels the running request if it is outdated, or else starts the next one.
    pub fn schedule_previews(&mut self) {
        if let Some(running) = &self.preview_worker.running {
            if self
                .tasks
                .get(&running.root)
                .is_none_or(|task| task.preview.requested != Some(running.key))
            {
                running.cancel_guard.cancel();
            }
            return;
        }
        let outdated_tasks = self.tasks.iter().filter(|(_, task)| {
            task.debounce_deadline.is_none() && task.preview.requested != task.preview.computed
        });
        let next = outdated_tasks.filter_map(|(&root, task)| Some((root, task.preview.requested?)));
        let Some((root, key)) = next.min_by_key(|(_, key)| key.max_rules.is_none()) else {
            return;
        };
        let analysis = self.workspace.get_analysis(root);
        let (anchors, job) = (Anchors::new(&analysis), PreviewJob { max_rules: key.max_rules });
        let mut request = self.build_worker_request(
            analysis.build_space_inputs(),
            job,
            self.settings.preview.time_limit,
        );
        request.limits.thread_count = 1;
        let cancel_guard =
            self.preview_worker.worker.run_request(request, |_| {}, GlobalState::finish_preview);
        self.preview_worker.running = Some(RunningPreview { root, key, anchors, cancel_guard });
    }

    fn finish_preview(&mut self, result: Result<SpacePreview, JobError>) {
        let Some(RunningPreview { root, key, anchors, .. }) = self.preview_worker.running.take()
        else {
            return;
        };
        let Some(task) = self.tasks.get_mut(&root) else { return };
        let preview = &mut task.preview;
        if preview.requested != Some(key)
            || matches!(result, Err(JobError::Stopped(StopReason::Cancelled)))
        {
            return;
        }
        preview.computed = Some(key);
        let has_listing = preview
            .open_preview
            .as_ref()
            .is_some_and(|open_preview| open_preview.listing.is_some());
        let size = SpacePreview::extract_size(&result);
        let listing = match result {
            Ok(space_preview) => {
                (preview.size, preview.modes) = (size, Some((anchors, space_preview.modes)));
                space_preview.listing
            }
            Err(failure) if size.is_some() => {
                (preview.size, preview.modes) = (size, None);
                Some(Listing::from_failure(&failure))
            }
            // The task has errors, which is common while the user is typing.
            Err(failure) => {
                preview
                    .size
                    .take_if(|size| !matches!(size, SpaceSize::Exactly(1..) | SpaceSize::About(_)));
                (!has_listing).then(|| Listing::from_failure(&failure))
            }
        };
        self.dirty_files.insert(root);
        self.show_listing(root, listing);
        self.refresh_views();
    }

    /// Sends `listing` to the pending commands, and to the open preview if it has changed.
    fn show_listing(&mut self, root: FileId, listing: Option<Listing>) {
        let Some(open_preview) = &mut self.task_mut(root).preview.open_preview else { return };
        let is_new = listing.is_some() && listing != open_preview.listing;
        open_preview.listing = listing.or(open_preview.listing.take());
        let replies = std::mem::take(&mut open_preview.replies);
        let (file, Some(listing)) = (
            open_preview.file,
            open_preview.listing.clone().filter(|_| is_new || !replies.is_empty()),
        ) else {
            return;
        };
        let mut space = SpaceParams {
            uri: self.get_uri(file),
            version: self.get_version(file),
            listing,
            file: None,
        };
        if !self.capabilities.renders_preview {
            match self.write_read_only(root, "space.las", &space.listing.text) {
                Ok(path) if replies.is_empty() => space.file = Uri::from_file_path(path),
                Ok(path) => space.file = self.show_file(&path),
                Err(error) => self.client.show_message(
                    MessageType::ERROR,
                    format!("las: the preview could not be written: {error}"),
                ),
            }
        } else if replies.is_empty() {
            return self.client.send_notification::<SpaceNotification>(space);
        }
        replies.into_iter().for_each(|reply| reply.send_response(Ok(json!(space))));
    }
}

impl PreviewState {
    /// The last computed size, which may be outdated.
    pub fn size(&self) -> Option<&SpaceSize> {
        self.size.as_ref()
    }

    pub fn locate_modes(&self, workspace: &Workspace) -> Vec<ModeUsage> {
        let Some((anchors, modes)) = &self.modes else { return Vec::new() };
        let to_usage = |mode: &ModeCount| {
            Some(ModeUsage {
                location: map_location(workspace, anchors, &mode.location)?,
                rules: mode.count.into(),
                sample: mode.sample.clone(),
            })
        };
        modes.iter().filter_map(to_usage).collect()
    }

    pub fn anchors_mut(&mut self) -> Option<&mut Anchors> {
        self.modes.as_mut().map(|(anchors, _)| anchors)
    }

    pub fn close_preview(&mut self) {
        for reply in
            self.open_preview.take().into_iter().flat_map(|open_preview| open_preview.replies)
        {
            reply.send_response(Err("The preview was closed.".into()));
        }
        // The counts remain valid, and the next preview lists the space again.
        for key in [&mut self.requested, &mut self.computed].into_iter().flatten() {
            key.max_rules = None;
        }
    }
}

impl PreviewWorker {
    pub fn anchors_mut(&mut self) -> Option<&mut Anchors> {
        self.running.as_mut().map(|running| &mut running.anchors)
    }
}
