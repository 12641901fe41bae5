impl crate::agents::relay::Relayed for super::Gemini {}
