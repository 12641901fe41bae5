//! One subscriber: a snapshot, then each difference between the disk and what it was last told.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use kit_protocol::{
    Context, Result,
    health::{RegistryEvent, RegistryStatus, Scope, ToolStatus},
    manifest::bin_files,
    registry::InvalidManifest,
};
use tokio::{
    sync::{broadcast::error::RecvError, mpsc},
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Registry, health,
    hints::{Hint, Listener},
    probe_cache::Subject,
    store::Entry,
};

/// A manifest that is invalid or gone may be in the middle of being written.
const SECOND_LOOK: Duration = Duration::from_millis(75);
/// A subscriber that takes nothing for this long gets a snapshot instead of what it missed.
const LAG: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LAST_RETRY: Duration = Duration::from_secs(300);

struct Subscriber {
    registry: Arc<Registry>,
    scope: Scope,
    ctx: Option<Arc<Context>>,
    revision: u64,
    tools: BTreeMap<String, ToolStatus>,
    invalid: BTreeMap<String, InvalidManifest>,
    /// Names that wait for their second look, soonest first.
    doubts: VecDeque<(Instant, String)>,
    /// Each tool that is being probed until it answers.
    probing: HashMap<String, (Subject, AbortOnDropHandle<()>)>,
    unsent: Vec<RegistryEvent>,
    invalid_is_news: bool,
}

impl Registry {
    /// Without a context, nothing is probed.
    pub async fn subscribe(
        self: Arc<Self>,
        scope: Scope,
        ctx: Option<Context>,
    ) -> Result<mpsc::Receiver<RegistryEvent>> {
        health::check_scope(&scope)?;
        let overridden = scope.overrides.values().flat_map(|bin| bin_files(bin));
        let listener = self.hints.listen(overridden.map(Into::into).collect());
        let (tools, invalid, doubts, probing, unsent) = Default::default();
        let ctx = ctx.map(Arc::new);
        let mut subscriber = Subscriber {
            registry: self,
            scope,
            ctx,
            revision: 0,
            tools,
            invalid,
            doubts,
            probing,
            unsent,
            invalid_is_news: false,
        };
        subscriber.look_at_everything(true).await?;
        subscriber.take_news();
        subscriber.revision = 0;
        let (sender, receiver) = mpsc::channel(16);
        let _ = sender.try_send(subscriber.snapshot());
        tokio::spawn(async move {
            tokio::select! {
                () = sender.closed() => {}
                _ = subscriber.follow(listener, &sender) => {}
            }
        });
        Ok(receiver)
    }
}

impl Subscriber {
    async fn follow(
        &mut self,
        mut listener: Listener,
        sender: &mpsc::Sender<RegistryEvent>,
    ) -> Option<()> {
        loop {
            let due = self.doubts.front().map(|(due, _)| *due);
            let mut looked = tokio::select! {
                hint = listener.hints.recv() => match hint {
                    Ok(Hint::Tool(name)) => self.look(&name, false),
                    Ok(Hint::Everything) | Err(RecvError::Lagged(_)) => {
                        listener.hints = listener.hints.resubscribe();
                        self.look_at_everything(false).await
                    }
                    Err(RecvError::Closed) => return None,
                },
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    self.take_second_looks()
                }
            };
            while let Err(error) = looked {
                tracing::debug!("{error}");
                sleep(LAG).await;
                looked = self.look_at_everything(false).await;
            }
            let told = self.revision - self.unsent.len() as u64;
            for (told, event) in (told..).zip(self.take_news()) {
                if let Ok(sent) = timeout(LAG, sender.send(event)).await {
                    sent.ok()?;
                    continue;
                }
                let room = sender.reserve().await.ok()?;
                let _ = self.look_at_everything(false).await;
                self.take_news();
                self.revision = told;
                room.send(self.snapshot());
                break;
            }
        }
    }

    fn snapshot(&mut self) -> RegistryEvent {
        RegistryEvent::Snapshot(RegistryStatus {
            revision: self.next_revision(),
            registry_dir: self.registry.store.dir.clone(),
            tools: self.tools.values().cloned().collect(),
            invalid: self.invalid.values().cloned().collect(),
        })
    }

    fn next_revision(&mut self) -> u64 {
        self.revision += 1;
        self.revision
    }

    fn look(&mut self, name: &str, is_final: bool) -> Result<()> {
        let entry = self.registry.store.read(name)?;
        self.compare(name, entry.as_deref(), is_final);
        Ok(())
    }

    async fn look_at_everything(&mut self, is_final: bool) -> Result<()> {
        let entries = health::with_scope(self.registry.store.scan_off_thread().await?, &self.scope);
        let known = self.tools.keys().chain(self.invalid.keys());
        for name in known.chain(entries.keys()).cloned().collect::<BTreeSet<_>>() {
            self.compare(&name, entries.get(&name).and_then(Option::as_deref), is_final);
            tokio::task::consume_budget().await;
        }
        Ok(())
    }

    fn compare(&mut self, name: &str, entry: Option<&Entry>, is_final: bool) {
        let invalid = entry.and_then(Entry::invalid);
        let mut tool = health::unprobed(name, entry, &self.scope);
        let invalid_changed = self.invalid.get(name) != invalid.as_ref();
        let is_valid = entry.is_some_and(|entry| entry.manifest.is_ok());
        let was_valid = self.tools.get(name).is_some_and(|tool| tool.manifest.is_some());
        if !is_valid && (was_valid || invalid_changed) && !is_final {
            return self.doubts.push_back((Instant::now() + SECOND_LOOK, name.into()));
        } else if is_valid {
            self.doubts.retain(|(_, doubted)| doubted != name);
        }

        self.add_probe(name, tool.as_mut());
        if self.tools.get(name) != tool.as_ref() {
            let revision = self.next_revision();
            self.unsent.push(match tool {
                Some(tool) => {
                    self.tools.insert(name.into(), tool.clone());
                    RegistryEvent::Changed { revision, tool: Box::new(tool) }
                }
                None => {
                    self.tools.remove(name);
                    RegistryEvent::Removed { revision, name: name.into() }
                }
            });
        }
        if invalid_changed {
            self.invalid.remove(name);
            self.invalid.extend(invalid.map(|invalid| (name.into(), invalid)));
            self.invalid_is_news = true;
        }
    }

    /// What the last looks found. The invalid files go as one list, however many changed.
    fn take_news(&mut self) -> Vec<RegistryEvent> {
        if std::mem::take(&mut self.invalid_is_news) {
            let (revision, invalid) =
                (self.next_revision(), self.invalid.values().cloned().collect());
            self.unsent.push(RegistryEvent::Invalid { revision, invalid });
        }
        std::mem::take(&mut self.unsent)
    }

    fn take_second_looks(&mut self) -> Result<()> {
        let now = Instant::now();
        while let Some((_, name)) = self.doubts.pop_front_if(|(due, _)| *due <= now) {
            self.look(&name, true)?;
        }
        Ok(())
    }

    /// Lays the known outcome over `tool`, and sees to it that it is probed until it answers.
    fn add_probe(&mut self, name: &str, tool: Option<&mut ToolStatus>) {
        let Some(ctx) = &self.ctx else { return };
        let running = self.probing.remove(name);
        let Some((subject, tool)) = tool.and_then(|tool| Some((health::subject(tool, ctx)?, tool)))
        else {
            return;
        };
        if let Some(outcome) = self.registry.probes.peek(&subject) {
            health::apply(tool, outcome);
        }
        if tool.verified {
            return;
        }
        let running = running.filter(|(probed, task)| *probed == subject && !task.is_finished());
        let (registry, ctx) = (self.registry.clone(), ctx.clone());
        let running = running.unwrap_or_else(|| {
            let task = tokio::spawn(probe_until_it_answers(registry, subject.clone(), ctx));
            (subject, AbortOnDropHandle::new(task))
        });
        self.probing.insert(name.into(), running);
    }
}

async fn probe_until_it_answers(registry: Arc<Registry>, subject: Subject, ctx: Arc<Context>) {
    // Starting a process would hold up the change that is about to be sent.
    sleep(Duration::from_millis(1)).await;
    let mut pause = FIRST_RETRY;
    while registry.probe(&subject, &ctx, false).await.is_err() {
        sleep(pause).await;
        pause = LAST_RETRY.min(pause * 2);
    }
}
