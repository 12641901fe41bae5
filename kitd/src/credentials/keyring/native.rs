//! The macOS Keychain and the Windows Credential Manager, through keyring's stores.

use keyring_core::{Entry, Error as Failure, api::CredentialStoreApi};
use kit_protocol::{
    Context, Error, Result,
    credentials::{CREDENTIAL_STORE_FAILED, CredentialBackend, SecretAddress, SecretText},
};

use super::{Answer, Request, failed, locked, not_text};

pub const BACKEND: CredentialBackend = if cfg!(windows) {
    CredentialBackend::WindowsCredentialManager
} else {
    CredentialBackend::MacosKeychain
};

/// It blocks, and cannot be abandoned.
pub async fn ask(request: Request, at: &SecretAddress, _: &Context) -> Result<Option<Answer>> {
    let answer = match request {
        Request::Presence => Ok(None),
        Request::Get => entry(at).and_then(|entry| entry.get_password()).map(Some),
        Request::Set(secret) => set(at, &secret.0).map(|()| None),
        Request::Delete => {
            entry(at).and_then(|entry| entry.delete_credential()).map(|()| Some(String::new()))
        }
    };
    match answer {
        Ok(text) => Ok(Some(text.map(SecretText))),
        Err(Failure::NoEntry) => Ok(Some(None)),
        Err(Failure::BadEncoding(_)) => Err(not_text()),
        Err(Failure::NoStorageAccess(_)) if !cfg!(windows) => Err(locked()),
        Err(Failure::TooLong(what, limit)) => {
            let message = format!("the {what} is over the keyring's limit of {limit} bytes");
            Err(Error::new(CREDENTIAL_STORE_FAILED, message)
                .with_hint("nothing was stored; KIT_CREDENTIALS=file takes longer secrets"))
        }
        Err(other) => Err(failed(other)),
    }
}

fn set(at: &SecretAddress, secret: &str) -> keyring_core::Result<()> {
    let entry = entry(at)?;
    entry.set_password(secret)?;
    if cfg!(windows) {
        // An entry that is given its target has no user name of its own.
        entry.update_attributes(&[("username", at.account.as_str())].into())?;
    }
    Ok(())
}

#[cfg(target_os = "macos")]
fn entry(at: &SecretAddress) -> keyring_core::Result<Entry> {
    apple_native_keyring_store::keychain::Store::new()?.build(&at.service, &at.account, None)
}

/// keyring's own target would be `account.service`, and its entry would roam between machines.
#[cfg(windows)]
fn entry(SecretAddress { service, account, .. }: &SecretAddress) -> keyring_core::Result<Entry> {
    let target = format!("{service}:{account}");
    let modifiers = [("target", target.as_str()), ("persistence", "Local")].into();
    windows_native_keyring_store::Store::new()?.build(service, account, Some(&modifiers))
}
