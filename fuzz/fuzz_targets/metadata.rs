//! Any file is a handoff whose comment, title and slug are safe to use.
#![no_main]

use handoff_core::handoff::{Handoff, slug};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let handoff = Handoff::parse(bytes);
    let comment = handoff.meta.comment();
    assert!(comment.matches("-->").count() == 1 && !comment.contains('\n'));
    assert_eq!(Handoff::parse(comment.as_bytes()).meta.files, handoff.meta.files);
    assert!(!handoff.title().contains(char::is_control));
    assert!(slug(&handoff.title()).chars().all(|c| c.is_alphanumeric() || c == '-'));
    assert_eq!(
        handoff_secrets::report(&handoff.text()).is_empty(),
        handoff_secrets::scan(&handoff.text()).is_empty()
    );
});
