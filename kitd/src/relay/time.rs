//! Moments as the relay stores and words them.

use std::{fmt, time::SystemTime};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// How long replies, conclusions and sessions stay of interest.
pub const RECENT: SignedDuration = SignedDuration::from_hours(72);

/// Whole milliseconds, so that it reads back equal. One that cannot be read is the epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Timestamp);

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    #[cfg(test)]
    pub fn minutes_ago(minutes: i64) -> Self {
        Self(Self::now().0 - SignedDuration::from_mins(minutes))
    }

    pub fn age(self) -> SignedDuration {
        Timestamp::now().duration_since(self.0)
    }

    pub fn is_within(self, age: SignedDuration) -> bool {
        self.age() < age
    }

    pub fn ago(self) -> String {
        match self.age().as_mins() {
            _ if self == Self::default() => "at an unknown time".into(),
            ..1 => "just now".into(),
            minutes @ ..120 => format!("{minutes} min ago"),
            minutes @ ..2880 => format!("{} h ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        }
    }

    /// To the minute.
    pub fn clock(self) -> String {
        self.0.strftime("%Y-%m-%d %H:%M UTC").to_string()
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let exact = Timestamp::try_from(time).unwrap_or_default();
        Self(Timestamp::from_millisecond(exact.as_millisecond()).unwrap_or_default())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&kit_protocol::text::timestamp(self.0))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        Ok(Self(value.as_str().and_then(|text| text.parse().ok()).unwrap_or_default()))
    }
}
