//! `relay.*`.

use std::sync::Arc;

use kit_protocol::relay::{
    RelayCost, RelayDoctor, RelayHook, RelayHookAnswer, RelayInit, RelayNext, RelayProbe,
    RelaySave, RelayShare, RelayShow, RelayUninstall, RelayWhy,
};

use crate::{host::Host, relay::Relay, server::router::Router};

pub fn register(router: &mut Router, host: &Arc<Host>) {
    // Handlers get the inner `Arc`, which a capture keeps after its hook has been answered.
    let relay = &Arc::new(Relay::new(host));
    router.blocking(relay, |relay, hook: RelayHook, caller| {
        Ok(RelayHookAnswer { output: relay.hook(&hook, caller.ctx()?) })
    });
    router.blocking(relay, |relay, init: RelayInit, caller| relay.init(&init, caller.ctx()?));
    router.blocking(relay, |relay, request: RelayUninstall, caller| {
        relay.uninstall(request.scope, caller.ctx()?)
    });
    router.blocking(relay, |relay, _: RelayShow, caller| relay.show(caller.ctx()?));
    router.blocking(relay, |relay, save: RelaySave, caller| relay.save(save, caller.ctx()?));
    router.blocking(relay, |relay, _: RelayNext, caller| relay.next(caller.ctx()?));
    router.blocking(relay, |relay, _: RelayCost, _| relay.costs());
    router.blocking(relay, |relay, why: RelayWhy, caller| relay.why(&why.topic, caller.ctx()?));
    router.blocking(relay, |relay, share: RelayShare, caller| relay.share(share, caller.ctx()?));
    router.blocking(relay, |relay, probe: RelayProbe, _| relay.probe(probe.enable));
    router.blocking(relay, |relay, _: RelayDoctor, caller| Ok(relay.doctor(caller.ctx()?)));
    router.check(relay, |relay, _| Ok(relay.findings()));
}
