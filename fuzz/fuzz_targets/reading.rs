//! Any bytes digest without a panic, to a briefing that fits. Each reader's target calls this.

use handoff_core::Time;
use handoff_core::briefing::{Contents, Detail, Occasion};
use handoff_core::client::Client;
use handoff_core::records::Snapshot;
use handoff_transcript::Pace;

pub fn read(client: &str, bytes: &[u8]) {
    let client = Client::from_key(client).unwrap();
    let digest = client.format.digest(bytes, Pace::Skim).unwrap();
    let snapshots = vec![Snapshot { digest, ..Snapshot::default() }];
    let (cap, now) = (client.cap, Time::default());
    let occasion = Occasion { cap, detail: Detail::Usual, is_own: false, card: None, now };
    assert!(cap.fits(&Contents { snapshots, ..Contents::default() }.briefing(&occasion)));
}
