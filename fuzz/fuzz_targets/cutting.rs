//! Any handoff is cut to fit any cap, between one pair of markers.
#![no_main]

use handoff_core::briefing::{CLOSING, Contents, OPENING};
use handoff_core::client::Client;
use handoff_core::handoff::Handoff;
use handoff_core::{Time, markdown};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [size, unit, bytes @ ..] = bytes else { return };
    let handoff = Handoff::parse(bytes);
    assert_eq!(
        markdown::sections(&handoff.text()).map(|section| section.text).collect::<String>(),
        handoff.text()
    );
    let cap = [Client::Claude, Client::Codex][usize::from(unit % 2)]
        .cap()
        .with(300 + 8 * usize::from(*size));
    let contents =
        Contents { handoffs: vec![(handoff, Default::default())], ..Contents::default() };
    let briefing = contents.compose(cap, Time::default()).unwrap();
    assert!(cap.fits(&briefing));
    assert_eq!([OPENING, CLOSING].map(|marker| briefing.matches(marker).count()), [1, 1]);
});
