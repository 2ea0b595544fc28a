//! Cancellation from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use crate::Control;

/// A cancellation flag shared by its clones. Cancelling also interrupts every solve call that was
/// passed the token.
#[derive(Clone, Default)]
pub struct CancellationToken(Arc<TokenState>);

#[derive(Default)]
struct TokenState {
    is_cancelled: AtomicBool,
    listeners: Mutex<Listeners>,
}

#[derive(Default)]
struct Listeners {
    active_solves: Vec<ActiveSolve>,
    children: Vec<Weak<TokenState>>,
}

struct ActiveSolve(*mut clingo_sys::clingo_control_t);

// SAFETY: the pointer is used only to interrupt, which clingo allows from any thread.
unsafe impl Send for ActiveSolve {}

impl CancellationToken {
    pub fn cancel(&self) {
        let listeners = self.lock_listeners();
        self.0.is_cancelled.store(true, Ordering::Relaxed);
        for solve in &listeners.active_solves {
            // SAFETY: a control is removed from the list, under this lock, before its solve call
            // returns.
            unsafe { clingo_sys::clingo_control_interrupt(solve.0) };
        }
        for child in listeners.children.iter().filter_map(Weak::upgrade) {
            CancellationToken(child).cancel();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// Creates a token that is cancelled with `self`, and can also be cancelled separately.
    pub fn create_child(&self) -> CancellationToken {
        let mut listeners = self.lock_listeners();
        let child = CancellationToken::default();
        child.0.is_cancelled.store(self.is_cancelled(), Ordering::Relaxed);
        listeners.children.retain(|child| child.strong_count() > 0);
        listeners.children.push(Arc::downgrade(&child.0));
        child
    }

    /// Cancels `self` after `timeout`, unless the guard is dropped first.
    pub fn cancel_after(&self, timeout: Duration) -> TimeoutGuard {
        let (cancel, (sender, receiver)) = (self.clone(), channel());
        std::thread::spawn(move || {
            if receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout) {
                cancel.cancel();
            }
        });
        TimeoutGuard { _sender: sender }
    }

    /// Makes cancellation interrupt `control` until the guard is dropped. Returns `None` if already
    /// cancelled.
    pub(crate) fn register_interrupt(&self, control: &Control) -> Option<InterruptGuard<'_>> {
        let mut listeners = self.lock_listeners();
        (!self.is_cancelled()).then(|| {
            listeners.active_solves.push(ActiveSolve(control.raw));
            InterruptGuard { cancel: self, raw: control.raw }
        })
    }

    fn lock_listeners(&self) -> MutexGuard<'_, Listeners> {
        self.0.listeners.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping it ends the timer thread of [`CancellationToken::cancel_after`].
#[must_use]
pub struct TimeoutGuard {
    _sender: Sender<()>,
}

pub(crate) struct InterruptGuard<'a> {
    cancel: &'a CancellationToken,
    raw: *mut clingo_sys::clingo_control_t,
}

impl Drop for InterruptGuard<'_> {
    fn drop(&mut self) {
        self.cancel.lock_listeners().active_solves.retain(|solve| solve.0 != self.raw);
    }
}
