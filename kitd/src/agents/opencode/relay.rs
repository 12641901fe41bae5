impl crate::agents::relay::Relayed for super::Opencode {}
