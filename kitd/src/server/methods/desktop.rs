//! `desktop.*`.

use std::sync::Arc;

use kit_protocol::desktop::{GetNotifyCommand, Notified, Notify};

use crate::{host::Host, os::desktop, server::router::Router};

pub fn register(router: &mut Router, host: &Arc<Host>) {
    router.task(host, async |_, notify: Notify, caller| {
        let problem = desktop::notify(&notify, caller.ctx()?).await.err();
        Ok(Notified { shown: problem.is_none(), problem })
    });
    router.task(host, async |_, request: GetNotifyCommand, caller| {
        let platform = request.platform.unwrap_or_default();
        Ok(desktop::Notification::new(&request.title, &request.body)
            .command(platform, &caller.ctx()?.env))
    });
}
