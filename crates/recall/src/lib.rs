//! Finds things again. A search scans the records themselves, since a year of them is a few
//! megabytes, so there is no index to build, damage or keep in step with `forget`.

pub mod around;
pub mod passage;
pub mod query;
pub mod ranking;
