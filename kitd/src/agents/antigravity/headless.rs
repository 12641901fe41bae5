impl crate::agents::headless::Headless for super::Antigravity {}
