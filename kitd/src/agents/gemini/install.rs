impl crate::agents::install::Installable for super::Gemini {}
