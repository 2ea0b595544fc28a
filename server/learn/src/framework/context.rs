//! The state shared by all searches of one run: the incumbent, the lower bound and cancellation.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use las_clingo::CancellationToken;
use las_ground::GroundContext;
use las_task::Task;

use crate::method::{DeclineReason, Method};
use crate::outcome::{Error, Event, Hypothesis, Outcome, Status};
use crate::statistics::{Phase, Statistics};

pub(crate) type SearchResult<T> = Result<T, SearchError>;

/// The reason why a search ended without a result.
#[derive(Debug)]
pub(crate) enum SearchError {
    Cancelled,
    Failed(Error),
}

/// Whether a search accepts a problem.
pub(crate) enum Applicability<T> {
    Applicable(T),
    Declined(DeclineReason),
}

pub(crate) struct SearchContext<'a> {
    /// Cancelled by the caller, the timeout or the gap.
    pub cancel: CancellationToken,
    max_gap: u64,
    has_multiple_results: bool,
    on_event: &'a (dyn Fn(Event) + Sync),
    state: Mutex<SharedState>,
}

#[derive(Default)]
struct SharedState {
    incumbent: Option<Hypothesis>,
    lower_bound: u64,
    methods: Vec<Method>,
    /// Whether the optimum is proved. Later searches only enumerate the next-best hypotheses.
    is_optimal: bool,
    statistics: Statistics,
    /// The phase that is being timed, and its start.
    timer: Option<(Phase, Instant)>,
}

impl SharedState {
    fn stop_timer(&mut self) {
        if let Some((phase, start)) = self.timer.take() {
            *self.statistics.phase_seconds.entry(phase).or_default() +=
                start.elapsed().as_secs_f64();
        }
    }
}

impl<'a> SearchContext<'a> {
    pub fn new(
        task: &Task,
        cancel: &CancellationToken,
        on_event: &'a (dyn Fn(Event) + Sync),
    ) -> SearchContext<'a> {
        SearchContext {
            cancel: cancel.create_child(),
            max_gap: task.options.gap,
            has_multiple_results: task.options.best > 1,
            on_event,
            state: Mutex::default(),
        }
    }

    /// Creates the context of a nested search, which has its own bounds and no gap.
    pub fn create_child<'b>(&self, on_event: &'b (dyn Fn(Event) + Sync)) -> SearchContext<'b> {
        SearchContext {
            cancel: self.cancel.create_child(),
            max_gap: 0,
            has_multiple_results: false,
            on_event,
            state: Mutex::default(),
        }
    }

    /// Runs `search`, and cancels it after `timeout`.
    pub fn run_with_timeout<T>(&self, timeout: Option<Duration>, search: impl FnOnce() -> T) -> T {
        let _guard = timeout.map(|timeout| self.cancel.cancel_after(timeout));
        search()
    }

    pub fn check_cancelled(&self) -> SearchResult<()> {
        if self.cancel.is_cancelled() { Err(SearchError::Cancelled) } else { Ok(()) }
    }

    /// Records that `method` has accepted the task.
    pub fn record_method(&self, method: Method) {
        self.start_timer(Phase::Search);
        let mut state = self.lock_state();
        if !state.methods.contains(&method) {
            state.methods.push(method);
            (self.on_event)(Event::Phase(Phase::Search));
        }
    }

    pub fn update_statistics(&self, update: impl FnOnce(&mut Statistics)) {
        update(&mut self.lock_state().statistics);
    }

    pub fn record_ground_sizes<'c>(&self, contexts: impl IntoIterator<Item = &'c GroundContext>) {
        let sizes: Vec<_> = contexts.into_iter().map(GroundContext::compute_size).collect();
        self.update_statistics(|it| {
            it.ground_context_count = sizes.len();
            it.total_ground_size = sizes.iter().sum();
            it.max_ground_size = sizes.into_iter().fold(it.max_ground_size, usize::max);
        });
    }

    pub fn record_candidate_count(&self, count: usize) {
        self.update_statistics(|it| it.candidate_count = it.candidate_count.max(count));
    }

    /// Attributes the time from now on to `phase`, without an event.
    pub fn start_timer(&self, phase: Phase) {
        let mut state = self.lock_state();
        state.stop_timer();
        state.timer = Some((phase, Instant::now()));
    }

    pub fn report_phase(&self, phase: Phase) {
        self.start_timer(phase);
        (self.on_event)(Event::Phase(phase));
    }

    /// Makes `hypothesis` the incumbent and reports it, if its score is lower. It must cover the
    /// hard examples.
    pub fn update_incumbent(&self, hypothesis: &Hypothesis) {
        let mut state = self.lock_state();
        if !state.is_optimal
            && state
                .incumbent
                .as_ref()
                .is_none_or(|incumbent| hypothesis.score() < incumbent.score())
        {
            state.incumbent = Some(hypothesis.clone());
            (self.on_event)(Event::Improved(hypothesis.clone()));
            self.cancel_if_within_gap(&state);
        }
    }

    /// Records a proof that no hypothesis of the whole space scores less than `bound`.
    pub fn raise_lower_bound(&self, bound: u64) {
        let mut state = self.lock_state();
        if !state.is_optimal && bound > state.lower_bound {
            state.lower_bound = bound;
            (self.on_event)(Event::LowerBound(bound));
            self.cancel_if_within_gap(&state);
        }
    }

    pub fn mark_optimal(&self, optimum: &Hypothesis) {
        self.update_incumbent(optimum);
        let mut state = self.lock_state();
        if !state.is_optimal {
            (state.lower_bound, state.is_optimal) = (optimum.score(), true);
        }
    }

    /// `proved` are the hypotheses whose searches completed.
    pub fn into_outcome(
        self,
        search_result: SearchResult<()>,
        mut proved: Vec<Hypothesis>,
    ) -> Result<Outcome, Error> {
        let mut state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        state.stop_timer();
        let SharedState { incumbent, lower_bound, methods, statistics, .. } = state;
        let status = match search_result {
            Err(SearchError::Failed(error)) => return Err(error),
            // The lower bound can reach the incumbent's score just before the search detects that.
            Err(SearchError::Cancelled)
                if !self.has_multiple_results
                    && incumbent.as_ref().is_some_and(|it| it.score() <= lower_bound) =>
            {
                Status::Optimal
            }
            Err(SearchError::Cancelled) => Status::Stopped,
            Ok(()) if proved.is_empty() => Status::Unsatisfiable,
            Ok(()) => Status::Optimal,
        };
        if status != Status::Unsatisfiable && proved.is_empty() {
            proved.extend(incumbent);
        }
        Ok(Outcome { methods, statistics, ..Outcome::new(status, proved, lower_bound) })
    }

    /// A gap of 0 does not cancel, because the search is about to complete its proof.
    fn cancel_if_within_gap(&self, state: &SharedState) {
        let gap = state
            .incumbent
            .as_ref()
            .map(|incumbent| incumbent.score().saturating_sub(state.lower_bound));
        if gap.is_some_and(|gap| (1..=self.max_gap).contains(&gap)) {
            self.cancel.cancel();
        }
    }

    fn lock_state(&self) -> MutexGuard<'_, SharedState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<Error> for SearchError {
    fn from(error: Error) -> SearchError {
        SearchError::Failed(error)
    }
}

impl From<las_clingo::Error> for SearchError {
    fn from(error: las_clingo::Error) -> SearchError {
        SearchError::Failed(error.into())
    }
}

impl From<las_space::Error> for SearchError {
    fn from(error: las_space::Error) -> SearchError {
        SearchError::Failed(Error { message: error.message, origin: error.origin })
    }
}

impl From<las_ground::Error> for SearchError {
    fn from(error: las_ground::Error) -> SearchError {
        match error {
            las_ground::Error::Cancelled => SearchError::Cancelled,
            error => SearchError::Failed(Error { message: error.to_string(), origin: None }),
        }
    }
}

/// For operations that cannot be canceled.
impl From<SearchError> for Error {
    fn from(search_error: SearchError) -> Error {
        match search_error {
            SearchError::Failed(error) => error,
            SearchError::Cancelled => Error { message: "cancelled".into(), origin: None },
        }
    }
}

impl From<las_clingo::Error> for Error {
    fn from(error: las_clingo::Error) -> Error {
        Error { message: error.message, origin: None }
    }
}
