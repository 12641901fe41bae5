//! The system's keyring, asked on a thread of its own and never for longer than a deadline.

#[cfg_attr(target_os = "linux", path = "secret_service.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod imp;

use std::{sync::Arc, time::Duration};

pub use imp::BACKEND;
use kit_protocol::{
    Context, Error, Result,
    credentials::{CREDENTIAL_STORE_FAILED, SecretAddress, SecretText, TIMEOUT_VARIABLE},
};
use tokio::{runtime::Handle, sync::Semaphore, time::timeout};
use tokio_util::sync::CancellationToken;

use crate::os::off_thread;

/// The threads that a keyring that never answers can tie up.
const CALLS_AT_ONCE: usize = 32;

pub enum Request {
    /// Only whether there is a keyring.
    Presence,
    Get,
    Set(SecretText),
    Delete,
}

/// The secret that was read. After a delete, an empty one if there was any.
pub type Answer = Option<SecretText>;

pub struct Keyring(Arc<Semaphore>);

impl Default for Keyring {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(CALLS_AT_ONCE)))
    }
}

impl Keyring {
    /// Nothing if the caller has no keyring.
    pub async fn ask(
        &self,
        request: Request,
        address: &SecretAddress,
        ctx: &Context,
        limit: Duration,
    ) -> Result<Option<Answer>> {
        let (address, ctx, unwanted) = (address.clone(), ctx.clone(), CancellationToken::new());
        // Where the call can be abandoned, that also takes its prompt off the screen.
        let _abandon = unwanted.clone().drop_guard();
        let ask = async {
            let permit = self.0.clone().acquire_owned().await;
            off_thread(move || {
                let _permit = permit;
                let call = unwanted.run_until_cancelled(imp::ask(request, &address, &ctx));
                Handle::current().block_on(call).unwrap_or_else(|| Err(too_slow(limit)))
            })
            .await
        };
        timeout(limit, ask).await.unwrap_or_else(|_| Err(too_slow(limit)))
    }
}

fn too_slow(limit: Duration) -> Error {
    let message = format!("the keyring did not answer within {limit:?}; it may be locked");
    Error::new(CREDENTIAL_STORE_FAILED, message)
        .with_hint(format!("unlock it and try again, or allow longer with {TIMEOUT_VARIABLE}"))
}

fn locked() -> Error {
    Error::new(CREDENTIAL_STORE_FAILED, "the keyring is locked, and was not unlocked")
        .with_hint("unlock it and try again")
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(CREDENTIAL_STORE_FAILED, format!("the keyring failed: {cause}"))
        .with_hint("KIT_CREDENTIALS=file uses a private, unencrypted file instead")
}

fn not_text() -> Error {
    Error::new(CREDENTIAL_STORE_FAILED, "the keyring's secret for that account is not text")
}
