//! For `#[serde(with = "stamp")]`. It writes a time as text in JSON, and as a number in a cache,
//! where parsing the text would be slow.

use chrono::serde::ts_nanoseconds_option as number;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Time;

pub fn serialize<S: Serializer>(time: &Option<Time>, to: S) -> Result<S::Ok, S::Error> {
    if to.is_human_readable() {
        return time.serialize(to);
    }
    // Nanoseconds reach only as far as the year 2262.
    number::serialize(&time.filter(|time| time.timestamp_nanos_opt().is_some()), to)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Time>, D::Error> {
    if from.is_human_readable() { Option::deserialize(from) } else { number::deserialize(from) }
}
