//! What each part of a briefing is worth: the size to which the briefing may grow for its sake.
//! Anything above `MUST` may use the whole of any client's cap, in this order.

use super::pack::Worth;

pub const MUST: Worth = 30_000;

pub const TITLE: Worth = MUST + 20_000;
pub const NEXT_STEPS: Worth = MUST + 19_000;
pub const NOTES: Worth = MUST + 18_000;
/// The first and the latest request.
pub const REQUEST: Worth = MUST + 17_000;
pub const FAILING: Worth = MUST + 16_000;
pub const RULE: Worth = MUST + 15_000;
pub const OPEN_TASK: Worth = MUST + 14_000;
pub const LAST_REPLY: Worth = MUST + 13_000;
pub const OPEN_SECTION: Worth = MUST + 12_000;
pub const GOTCHAS: Worth = MUST + 11_000;
pub const FILE_NAMES: Worth = MUST + 10_000;
/// The opening of each of the user's messages.
pub const WORDS: Worth = MUST + 9_000;
pub const STATE_SECTION: Worth = MUST + 7_000;
pub const OTHER_SECTION: Worth = MUST + 6_000;
pub const CARD: Worth = MUST + 5_000;
pub const WORDS_BEFORE_HANDOFF: Worth = MUST + 4_000;
pub const OLDER_ENTRY: Worth = MUST + 2_000;

/// What the next session is likely to need, though it could find it out again.
pub const NEEDED: Worth = 9_500;
pub const USEFUL: Worth = 7_000;
/// The size of a usual briefing. What is worth less only fills up a short one.
pub const USUAL: Worth = 5_900;
pub const NICE: Worth = 5_000;
pub const SPARE: Worth = 3_000;
