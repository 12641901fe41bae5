impl crate::agents::install::Installable for super::ClaudeDesktop {}
