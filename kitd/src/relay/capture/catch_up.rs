//! Bringing the relay up to date before it is read. A turn that is cut off fires no reliable hook,
//! and a transcript can lag behind the hook that does fire.

use std::time::Instant;

use kit_protocol::Result;

use super::Capture;
use crate::relay::{
    site::Site,
    store::{Held, Session, Sessions, State},
    time::Time,
};

/// The current branch's relay, as fresh as it could be made.
pub struct View {
    pub state: State,
    pub sessions: Sessions,
    /// Why it may be behind.
    pub staleness: Option<String>,
}

impl Site {
    /// Waits for the captures accepted so far and catches up. Where there is no relay it makes none,
    /// and where it cannot write, as in a sandbox, it reads what there is.
    pub fn view(&self, deadline: Instant) -> Result<View> {
        let place = self.join_queue()?;
        let waited = place.wait_in_line(deadline);
        self.refuse_if_tracked(deadline)?;
        let caught_up = waited.and_then(|()| match self.tambo.exists() || self.has_inbox() {
            true => self.catch_up(&place.wait(&self.tambo, deadline)?, deadline),
            false => Ok(Sessions::default()),
        });
        let mut state = self.state(self.branch.as_deref())?;
        match caught_up {
            Ok(sessions) => Ok(View { state, sessions, staleness: None }),
            Err(error) => {
                let sessions = self.sessions().unwrap_or_default();
                let waiting = self.inbox(&sessions, deadline).into_iter().map(|(_, it)| it);
                let waiting = waiting.filter(|narrative| narrative.branch == self.branch);
                state.narrative = state.narrative.into_iter().chain(waiting).max_by_key(|it| it.at);
                Ok(View { state, sessions, staleness: Some(error.message) })
            }
        }
    }

    fn catch_up(&self, held: &Held, deadline: Instant) -> Result<Sessions> {
        let stored = self.sessions()?;
        self.collect_inbox(held, &stored, deadline)?;
        let mut sessions = stored.clone();
        let is_here = |session: &Session| session.worktree == self.project.worktree;
        let newest = sessions.list.iter().rposition(is_here);
        for (index, session) in sessions.list.iter_mut().enumerate() {
            let written = session.transcript.as_ref().and_then(|path| path.metadata().ok());
            let has_grown = written.as_ref().is_some_and(|it| it.len() != session.cursor.size);
            // One that was abandoned long ago must not speak over the sessions that came after.
            let is_due = has_grown || !session.is_caught_up || Some(index) == newest;
            let is_unfinished = session.is_open && is_due;
            if is_unfinished && is_here(session) {
                let last_heard = written.and_then(|it| it.modified().ok()).map(Time::from);
                if last_heard.max(Some(session.seen_at)) >= self.switched_at() {
                    // If the branch is another, it is the agent that switched to it.
                    session.branch.clone_from(&self.branch);
                }
            }
            let asks_git = is_unfinished && is_here(session);
            let asks_git = asks_git && (session.branch == self.branch || !session.is_caught_up);
            if asks_git || has_grown {
                session.is_caught_up |= asks_git;
                Capture { site: self, held, session, hook: None, asks_git, deadline }.run()?;
            }
        }
        if sessions != stored {
            self.store_sessions(held, &sessions)?;
        }
        Ok(sessions)
    }

    fn switched_at(&self) -> Option<Time> {
        Some(self.project.git_dir.as_ref()?.join("HEAD").metadata().ok()?.modified().ok()?.into())
    }
}
