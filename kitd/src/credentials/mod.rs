//! Secrets: in the system's keyring, or in a private file where there is none.
//!
//! A keyring that is there and fails is an error. Falling back would leave the secret in the clear.

mod file;
mod keyring;

use std::time::Duration;

use file::SecretFile;
use keyring::{Keyring, Request};
use kit_protocol::{
    Context, Error, Result,
    credentials::{
        BACKEND_VARIABLE, CredentialBackend, CredentialStoreInfo, FoundSecret, KEYRING_TIMEOUT_MS,
        ResolveSecret, SECRET_BYTES, SecretAddress, SecretDeleted, SecretStored, SecretText,
        TIMEOUT_VARIABLE,
    },
    daemon::{Finding, Severity},
};

use crate::os::off_thread;

const NAME_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct Credentials {
    keyring: Keyring,
    /// Spares this process's own writers the polling of the file's lock.
    file_writers: tokio::sync::Mutex<()>,
}

impl Credentials {
    pub async fn describe(&self, ctx: &Context) -> Result<CredentialStoreInfo> {
        let answer = self.ask_keyring(Request::Presence, &SecretAddress::default(), ctx).await?;
        Ok(CredentialStoreInfo { backend: backend(&answer), file: SecretFile::usual(ctx)?.path })
    }

    pub async fn resolve(&self, request: ResolveSecret, ctx: &Context) -> Result<FoundSecret> {
        match request.env_var.and_then(|name| ctx.non_empty(&name)) {
            Some(secret) => Ok(FoundSecret {
                secret: Some(SecretText(secret.into())),
                backend: CredentialBackend::Env,
            }),
            None => self.get(request.address, ctx).await,
        }
    }

    pub async fn get(&self, address: SecretAddress, ctx: &Context) -> Result<FoundSecret> {
        let file = file_for(&address, ctx)?;
        let answer = self.ask_keyring(Request::Get, &address, ctx).await?;
        let backend = backend(&answer);
        if let Some(secret) = answer.flatten().filter(|secret| !secret.0.is_empty()) {
            return Ok(FoundSecret { secret: Some(secret), backend });
        }
        let secret = off_thread(move || file.get(&address)).await?;
        let backend = if secret.is_some() { CredentialBackend::File } else { backend };
        Ok(FoundSecret { secret, backend })
    }

    pub async fn set(
        &self,
        address: SecretAddress,
        secret: SecretText,
        ctx: &Context,
    ) -> Result<SecretStored> {
        let file = file_for(&address, ctx)?;
        if secret.0.len() > SECRET_BYTES {
            let limit = SECRET_BYTES >> 20;
            return Err(Error::limit(format!("the secret is over the limit of {limit} MiB")));
        }
        let answer = self.ask_keyring(Request::Set(secret.clone()), &address, ctx).await?;
        let for_file = answer.is_none().then_some(secret);
        let (_, warning) = self.change_file(file, address, for_file, answer.is_some()).await?;
        Ok(SecretStored { backend: backend(&answer), warning })
    }

    pub async fn delete(&self, address: SecretAddress, ctx: &Context) -> Result<SecretDeleted> {
        let file = file_for(&address, ctx)?;
        let answer = self.ask_keyring(Request::Delete, &address, ctx).await?;
        let was_in_keyring = matches!(answer, Some(Some(_)));
        let (was_in_file, warning) = self.change_file(file, address, None, was_in_keyring).await?;
        let only_in_file = was_in_file && !was_in_keyring;
        let backend = if only_in_file { CredentialBackend::File } else { backend(&answer) };
        Ok(SecretDeleted { deleted: was_in_keyring || was_in_file, backend, warning })
    }

    /// Looks only at the file: asking the keyring could put a prompt on the screen.
    pub fn findings(ctx: &Context) -> Result<Vec<Finding>> {
        let finding = |error: Error| Finding {
            area: "credentials".into(),
            severity: Severity::Warning,
            message: error.message,
            hint: error.hint.unwrap_or_default(),
        };
        Ok(SecretFile::usual(ctx)?.check().err().map(finding).into_iter().collect())
    }

    /// Nothing if the file is the store.
    async fn ask_keyring(
        &self,
        request: Request,
        address: &SecretAddress,
        ctx: &Context,
    ) -> Result<Option<keyring::Answer>> {
        if address.file.is_some() || ctx.var(BACKEND_VARIABLE) == Some("file") {
            return Ok(None);
        }
        self.keyring.ask(request, address, ctx, time_limit(address, ctx)?).await
    }

    /// Gives whether the file had a secret there. When the keyring has already done its part, a
    /// failure is given as a warning.
    async fn change_file(
        &self,
        file: SecretFile,
        address: SecretAddress,
        secret: Option<SecretText>,
        is_second_copy: bool,
    ) -> Result<(bool, Option<String>)> {
        let _turn = self.file_writers.lock().await;
        match off_thread(move || file.replace(&address, secret)).await {
            Err(error) if is_second_copy => {
                Ok((false, Some(format!("an older copy may remain, because {error}"))))
            }
            changed => changed.map(|had_one| (had_one, None)),
        }
    }
}

fn backend(keyring_answer: &Option<keyring::Answer>) -> CredentialBackend {
    if keyring_answer.is_some() { keyring::BACKEND } else { CredentialBackend::File }
}

/// Also checks the address.
fn file_for(address: &SecretAddress, ctx: &Context) -> Result<SecretFile> {
    for (what, name) in [("service", &address.service), ("account", &address.account)] {
        if name.is_empty() || name.len() > NAME_BYTES || name.contains('\0') {
            let message = format!("the {what} must be 1 to {NAME_BYTES} bytes, with no NUL");
            return Err(Error::invalid_params(message));
        }
    }
    match &address.file {
        Some(file) => Ok(SecretFile { path: ctx.absolute(file) }),
        None => SecretFile::usual(ctx),
    }
}

fn time_limit(address: &SecretAddress, ctx: &Context) -> Result<Duration> {
    match (address.timeout_ms, ctx.non_empty(TIMEOUT_VARIABLE)) {
        (None, Some(seconds)) => (seconds.parse().ok())
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .ok_or_else(|| {
                Error::invalid_params(format!("{TIMEOUT_VARIABLE} must be a number of seconds"))
            }),
        (ms, _) => Ok(Duration::from_millis(ms.unwrap_or(KEYRING_TIMEOUT_MS))),
    }
}
