//! `credentials.*`.

use std::sync::Arc;

use kit_protocol::credentials::{DeleteSecret, DescribeStore, GetSecret, ResolveSecret, SetSecret};

use crate::{credentials::Credentials, host::Host, server::router::Router};

pub fn register(router: &mut Router, _host: &Arc<Host>) {
    let credentials = &Arc::new(Credentials::default());
    router.task(credentials, async |credentials, _: DescribeStore, caller| {
        credentials.describe(caller.ctx()?).await
    });
    router.task(credentials, async |credentials, get: GetSecret, caller| {
        credentials.get(get.address, caller.ctx()?).await
    });
    router.task(credentials, async |credentials, resolve: ResolveSecret, caller| {
        credentials.resolve(resolve, caller.ctx()?).await
    });
    router.task(credentials, async |credentials, set: SetSecret, caller| {
        credentials.set(set.address, set.secret, caller.ctx()?).await
    });
    router.task(credentials, async |credentials, delete: DeleteSecret, caller| {
        credentials.delete(delete.address, caller.ctx()?).await
    });
    router.check(credentials, |_, ctx| Credentials::findings(ctx));
}
