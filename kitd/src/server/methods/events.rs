use std::sync::Arc;

use crate::{host::Host, registry::Registry, server::router::Router};

pub fn register(_router: &mut Router, _host: &Arc<Host>, _registry: &Arc<Registry>) {}
