//! The Secret Service, under the attributes that `secret-tool` is given by the Node library.
//!
//! keyring's own store cannot be told to call the second one `account`, nor which bus to use, so
//! this calls the crate beneath it.

use std::collections::HashMap;

use kit_protocol::{
    Context, Error, Result,
    credentials::{CredentialBackend, SecretAddress, SecretText},
};
use parking_lot::Mutex;
use secret_service::{EncryptionType, Error as Failure, SecretService};

use super::{Answer, Request, failed, locked, not_text};
use crate::os::desktop::bus;

pub const BACKEND: CredentialBackend = CredentialBackend::SecretService;
const SERVICE: &str = "org.freedesktop.secrets";
const TEXT: &str = "text/plain";

/// The last session that was used, and its provider. Agreeing on a key takes most of a call's time.
///
/// A call takes it out, so that one that is abandoned closes its connection and with it its prompt.
static SPARE: Mutex<Option<(String, SecretService<'static>)>> = Mutex::new(None);

pub async fn ask(request: Request, at: &SecretAddress, ctx: &Context) -> Result<Option<Answer>> {
    let Some(bus) = bus::offering(SERVICE, ctx).await.map_err(failed)? else {
        return Ok(None);
    };
    if matches!(request, Request::Presence) {
        return Ok(Some(None));
    }
    let provider = bus::provider(&bus, SERVICE).await;
    let spare = SPARE.lock().take().filter(|(its, _)| Some(its) == provider.as_ref());
    let keyring = match spare {
        Some((_, keyring)) => keyring,
        None => {
            SecretService::connect_with_existing(EncryptionType::Dh, bus).await.map_err(explain)?
        }
    };
    let bytes = carry_out(&keyring, request, at).await.map_err(explain)?;
    *SPARE.lock() = provider.map(|provider| (provider, keyring));
    let text = bytes.map(String::from_utf8).transpose().map_err(|_| not_text())?;
    Ok(Some(text.map(SecretText::without_echoed_newline)))
}

async fn carry_out(
    keyring: &SecretService<'_>,
    request: Request,
    SecretAddress { service, account, .. }: &SecretAddress,
) -> Result<Option<Vec<u8>>, Failure> {
    let attributes = HashMap::from([("service", service.as_str()), ("account", account.as_str())]);
    let found = keyring.search_items(attributes.clone()).await?;
    let is_at_hand = matches!(request, Request::Get) && !found.unlocked.is_empty();
    if !is_at_hand && !found.locked.is_empty() {
        keyring.unlock_all(&found.locked.iter().collect::<Vec<_>>()).await?;
    }
    // Every match is changed, so that none is left to be read in the new one's place.
    let items: Vec<_> = found.unlocked.iter().chain(&found.locked).collect();
    match (request, items.first()) {
        (Request::Get, Some(item)) => return item.get_secret().await.map(Some),
        (Request::Delete, Some(_)) => {
            for item in items {
                item.delete().await?;
            }
            return Ok(Some(Vec::new()));
        }
        (Request::Set(secret), Some(_)) => {
            for item in items {
                item.set_secret(secret.0.as_bytes(), TEXT).await?;
            }
        }
        (Request::Set(secret), None) => {
            let collection = match keyring.get_default_collection().await {
                Err(Failure::NoResult) => keyring.create_collection("Default", "default").await?,
                collection => collection?,
            };
            if collection.is_locked().await? {
                collection.unlock().await?;
            }
            let label = format!("{service} ({account})");
            collection.create_item(&label, attributes, secret.0.as_bytes(), true, TEXT).await?;
        }
        _ => {}
    }
    Ok(None)
}

fn explain(failure: Failure) -> Error {
    match failure {
        Failure::Locked | Failure::Prompt | Failure::PromptDisconnected => locked(),
        other => failed(other),
    }
}
