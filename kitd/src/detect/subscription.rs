//! One subscriber: the detection, and again each time that it differs.

use std::{sync::Arc, time::Duration};

use kit_protocol::{
    Context, Result,
    detect::{AgentDetection, DetectAgents},
};
use tokio::sync::mpsc;

use super::{Detector, own_dir, shared_dirs};
use crate::{
    agents,
    os::{
        off_thread, search,
        watch::{PathWatcher, Target},
    },
};

/// An installer makes many changes in a row, and an upgrade removes a command before adding it.
const SETTLE: Duration = Duration::from_millis(50);

impl Detector {
    pub async fn subscribe(
        self: Arc<Self>,
        request: DetectAgents,
        ctx: Arc<Context>,
    ) -> Result<mpsc::Receiver<AgentDetection>> {
        let watcher = watch(PathWatcher::new(&self.host.polling), &request, &ctx).await?;
        let first = self.detect(request.clone(), ctx.clone()).await?;
        let (sender, receiver) = mpsc::channel(1);
        let _ = sender.try_send(first.clone());
        tokio::spawn(async move {
            let request = DetectAgents { refresh: false, ..request };
            tokio::select! {
                () = sender.closed() => {}
                _ = self.follow(request, ctx, watcher, first, &sender) => {}
            }
        });
        Ok(receiver)
    }

    async fn follow(
        &self,
        request: DetectAgents,
        ctx: Arc<Context>,
        mut watcher: PathWatcher,
        mut told: AgentDetection,
        sender: &mpsc::Sender<AgentDetection>,
    ) -> Option<()> {
        loop {
            watcher.changed().await;
            tokio::time::sleep(SETTLE).await;
            // Waiting for room first gives a slow subscriber the latest state and no backlog.
            let room = sender.reserve().await.ok()?;
            watcher = watch(watcher, &request, &ctx).await.ok()?;
            let detection = self.detect(request.clone(), ctx.clone()).await.ok()?;
            if detection != told {
                told = detection.clone();
                room.send(detection);
            }
        }
    }
}

async fn watch(
    watcher: PathWatcher,
    request: &DetectAgents,
    ctx: &Arc<Context>,
) -> Result<PathWatcher> {
    let (request, ctx) = (request.clone(), ctx.clone());
    watcher.watch(off_thread(move || targets(&request, &ctx)).await?).await
}

/// Every path whose presence the detection depends on.
fn targets(request: &DetectAgents, ctx: &Context) -> Result<Vec<Target>> {
    let (homes, shared) = (agents::homes(ctx, &request.homes)?, shared_dirs(ctx));
    let mut paths: Vec<_> = request.located.values().flatten().map(|at| ctx.absolute(at)).collect();
    for agent in agents::all() {
        paths.extend(agent.home(&homes).map(|home| home.join(agent.marker)));
        for name in agent.binary.into_iter().flat_map(|binary| search::file_names(binary, ctx)) {
            paths.extend(shared.iter().chain(&own_dir(agent, ctx)).map(|dir| dir.join(&name)));
        }
    }
    let nodes = search::nvm_versions_dir(ctx).map(Target::Folder);
    Ok(paths.into_iter().map(Target::Path).chain(nodes).collect())
}
