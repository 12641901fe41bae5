impl crate::agents::relay::Relayed for super::Claude {}
