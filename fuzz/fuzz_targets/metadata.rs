//! Any file is a handoff whose comment, title and slug are safe to use.
#![no_main]

use handoff_core::records::Handoff;
use handoff_core::text::dashed;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let handoff = Handoff::parse(text);
    let comment = handoff.meta.comment();
    assert!(comment.matches("-->").count() == 1 && !comment.contains('\n'));
    assert_eq!(Handoff::parse(&comment).meta.files, handoff.meta.files);
    assert!(!handoff.title().contains(char::is_control));
    assert!(!dashed(&handoff.title()).contains(['/', '\\', '.', ' ']));
    assert_eq!(handoff_secrets::report(text).is_empty(), handoff_secrets::scan(text).is_empty());
});
