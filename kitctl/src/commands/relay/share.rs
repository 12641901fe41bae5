use kit_protocol::{Error, ErrorCode, IoContext, Result, relay::RelayShare};

use crate::{
    app::{App, Exit, note},
    text,
};

/// Publish this branch's narrative as a page under decisiones/, for you to commit
#[derive(clap::Args)]
pub struct Share {
    /// The page's title. By default the branch
    topic: Vec<String>,
    /// Write it without asking
    #[arg(short, long)]
    yes: bool,
}

impl Share {
    pub fn run(self, app: &mut App) -> Result<Exit> {
        let topic = self.topic.join(" ");
        let draft = app.call(&RelayShare { topic: topic.clone(), confirmed: None })?;
        if !self.yes {
            note(&text::lines(&format!(
                "{}\nWrite this to {}? [y/N]",
                draft.text,
                draft.file.display()
            )));
            let mut answer = String::new();
            std::io::stdin().read_line(&mut answer).at("read", "stdin")?;
            if !["y", "yes", "s", "si", "sí"].contains(&answer.trim().to_lowercase().as_str()) {
                return Err(Error::new(ErrorCode::CANCELLED, "nothing was written")
                    .with_hint("answer y, or pass --yes"));
            }
        }
        let shared = app.call(&RelayShare { topic, confirmed: Some(draft.text) })?;
        app.done(&shared, |shared| text::line(&format!("Wrote {}", shared.file.display())))
    }
}
