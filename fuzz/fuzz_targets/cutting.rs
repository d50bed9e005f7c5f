//! Any handoff is cut to fit any cap, between one pair of markers.
#![no_main]

use handoff_core::Time;
use handoff_core::briefing::{Contents, Detail, FullDocument, Occasion};
use handoff_core::client::Client;
use handoff_core::records::{Handoff, Record};
use handoff_transcript::text::{CLOSING, OPENING};

libfuzzer_sys::fuzz_target!(|input: (u8, bool, &str)| {
    let (size, counts_bytes, text) = input;
    let client = Client::from_key(if counts_bytes { "codex" } else { "claude" }).unwrap();
    let cap = client.cap.with(300 + 8 * usize::from(size));
    let handoff = Handoff::parse(text);
    let text = handoff.text() + "\n";
    let document = FullDocument {
        record: Record::Document(Default::default(), Default::default()),
        handoff,
        text,
        place: String::new(),
    };
    let now = Time::default();
    let occasion = Occasion { cap, detail: Detail::Usual, is_own: false, card: None, now };
    let briefing =
        Contents { documents: vec![document], ..Contents::default() }.briefing(&occasion);
    assert!(cap.fits(&briefing));
    assert_eq!([OPENING, CLOSING].map(|marker| briefing.matches(marker).count()), [1, 1]);
});
