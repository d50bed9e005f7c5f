//! The real binaries with real git, each test in a scratch home of its own.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic too")]

#[path = "../support/mod.rs"]
mod support;

mod accounts;
mod agents;
mod branches;
mod briefings;
mod checks;
mod codex;
mod compaction;
mod docs;
mod doctor;
mod forgetting;
mod handoffs;
mod hooks;
mod import;
mod install;
mod layers;
mod losses;
mod masking;
mod moments;
mod ownership;
mod properties;
mod quoting;
mod recorded;
mod released;
mod reliability;
mod retention;
mod screens;
mod search;
mod sessions;
mod skill;
mod stores;
mod systems;
mod threads;
mod ties;
mod transcripts;
mod truth;
mod verbs;
mod walks;
mod word_lists;
