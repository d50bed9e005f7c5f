//! What each piece of a briefing is worth. All priorities are defined here.
//!
//! A piece may have several lengths, each with its own worth. `age` counts the later pieces of the
//! same kind.

use std::cmp::Reverse;

use self::Priority as P;
use self::Worth::Within;
use super::outline::Rank;

/// Of two, the greater gets room first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// It is added only if the briefing then has no more than this size.
    Within(usize),
    /// It may use all of the client's cap. Within one priority, the newest comes first.
    Always(Priority, Reverse<usize>),
}

/// From the least to the most important.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    OlderJournalEntry,
    WordsBeforeHandoff,
    Card,
    ExcerptOfSection,
    OtherSection,
    StateSection,
    ManyFileNames,
    /// The opening of each of the user's messages.
    Words,
    Correction,
    FileNames,
    Gotchas,
    OpenSection,
    LastReply,
    OpenTask,
    Rule,
    Failure,
    /// The first and the latest request.
    Request,
    Notes,
    NextSteps,
    Title,
}

impl Priority {
    pub fn worth(self) -> Worth {
        self.aged(0)
    }

    pub fn aged(self, age: usize) -> Worth {
        Worth::Always(self, Reverse(age))
    }
}

// The sizes up to which a briefing may grow for the sake of a piece, from the most worth to the
// least.
/// What the next session is likely to need, though it could find it out again.
pub const NEEDED: usize = 9_500;
const TELLING: usize = 8_400;
const USEFUL: usize = 7_400;
/// The size of a usual briefing. What is worth less only fills up a short one.
const USUAL: usize = 5_950;
const NICE: usize = 5_400;
const FILLING: usize = 4_400;
const SPARE: usize = 3_000;

/// A size that falls by `step` with each later piece, down to `SPARE`.
fn fading(size: usize, age: usize, step: usize) -> Worth {
    Within(size.saturating_sub(age * step).max(SPARE.saturating_sub(age)))
}

/// The sizes to which a text is shortened, each with its worth.
pub type Lengths = Vec<(Worth, usize)>;

pub const CLIENTS_SUMMARY: Worth = Within(FILLING);
pub const HISTORY: Worth = Within(USEFUL);
pub const UNSETTLED_CHECK: Worth = Within(USEFUL);
pub const BRANCHES: Worth = Within(USEFUL);
pub const FILE_PATHS: [(Worth, usize); 2] = [(Within(USEFUL), 40), (Within(NICE), usize::MAX)];

/// How much a message from the user matters, from its place and its words.
#[derive(Clone, Copy, PartialEq)]
pub enum Message {
    Request,
    Rule,
    /// A handoff that was written later covers it.
    Covered,
    Correction,
    Other,
    /// A repeat, or a bare "ok".
    Filler,
}

pub fn message(kind: Message, age: usize) -> Lengths {
    let first = match kind {
        Message::Request => {
            return vec![(P::Request.worth(), 300), (Within(NEEDED), 1000), (Within(NICE), 3000)];
        }
        Message::Filler => return vec![(fading(USUAL, age, 1500), 80)],
        Message::Rule => (P::Rule.aged(age), 160),
        Message::Covered => (P::WordsBeforeHandoff.aged(age), 80),
        Message::Correction => (P::Correction.aged(age), 80),
        Message::Other => (P::Words.aged(age), 80),
    };
    vec![
        first,
        (fading(TELLING, age, 40), 320),
        (fading(USUAL, age, 40), 1000),
        (Within(SPARE), 3000),
    ]
}

/// The last two final replies are whole up to this many characters.
pub const WHOLE_REPLY: usize = 1850;

/// `age` counts the later final replies.
pub fn reply(age: usize) -> Lengths {
    match age {
        0 => vec![
            (P::LastReply.worth(), 400),
            (Within(NEEDED), WHOLE_REPLY),
            (Within(USEFUL), 3000),
            (Within(USUAL), 5000),
        ],
        1 => vec![(Within(NEEDED), 400), (Within(NEEDED), WHOLE_REPLY), (Within(USUAL), 3000)],
        _ => vec![
            (fading(USEFUL, age, 200), 300),
            (fading(USEFUL, age, 300), 800),
            (fading(USUAL, age, 100), WHOLE_REPLY),
        ],
    }
}

/// Beside the client's summary, which has the last reply too.
pub fn reply_beside_summary() -> Lengths {
    vec![(P::LastReply.worth(), 240), (Within(USUAL), 900)]
}

/// What the model said on the way, in a turn that was cut off.
pub fn remark(age: usize, later_turns: usize) -> Lengths {
    let [short, long] = if later_turns == 0 { [TELLING, USEFUL] } else { [USUAL, FILLING] };
    let age = age + later_turns * 3;
    vec![(fading(short, age, 200), 700), (fading(long, age, 400), 1500)]
}

pub fn last_step() -> Lengths {
    vec![(Within(TELLING), 240), (Within(USUAL), 900)]
}

/// For a section of a handoff. All of a journal's newest entry matters.
pub fn section(rank: Rank, is_in_newest_entry: bool) -> Priority {
    match rank {
        Rank::Next => P::NextSteps,
        Rank::Notes => P::Notes,
        Rank::Open => P::OpenSection,
        Rank::State if !is_in_newest_entry => P::StateSection,
        Rank::Other if !is_in_newest_entry => P::OtherSection,
        _ => P::Gotchas,
    }
}

/// For the lines of a failure: the first two, and all.
pub fn failure(age: usize) -> [Worth; 2] {
    [if age < 3 { P::Failure.aged(age) } else { Within(USUAL) }, fading(USEFUL, age, 1000)]
}

pub fn task(place: usize) -> Lengths {
    let priority = if place < 12 { P::OpenTask } else { P::Words };
    vec![(priority.aged(place), 70), (fading(NEEDED, place, 600), 400)]
}

/// A plan that is still to be worked through is the whole of what the user asked for.
pub fn plan(is_in_hand: bool) -> Lengths {
    match is_in_hand {
        true => vec![
            (Within(NEEDED), 1500),
            (Within(TELLING), 3000),
            (Within(USEFUL), 4500),
            (Within(USEFUL), 6000),
        ],
        false => vec![(Within(USUAL), 800), (Within(NICE), 1800), (Within(NICE), 3000)],
    }
}

pub fn passed_check(age: usize, length: usize) -> Worth {
    fading(TELLING.saturating_sub(length * 3), age, 700)
}

/// A command that was used once is noise, unless its variables would be hard to find out again.
pub fn command(uses: usize, age: usize, length: usize, has_variables: bool) -> Worth {
    let size = 300 * uses.min(5) + if has_variables { USEFUL } else { USUAL };
    fading(size.saturating_sub(length * 2), age, 50)
}

pub fn link(age: usize) -> Worth {
    fading(NEEDED, age, 1100)
}

pub fn commit(age: usize) -> Worth {
    fading(TELLING, age, 700)
}

pub fn file_read(place: usize) -> Worth {
    fading(USEFUL, place, 180)
}
