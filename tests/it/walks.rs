//! Random days of work in three terminals and on two branches, checked against the table of what
//! loads. No session is given, changes or closes a thread that the table does not allow.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::{OPENING, Sandbox, Session, Terminal};

const BRANCHES: [&str; 2] = ["main", "topic"];

#[derive(Clone, Copy, Debug)]
enum Step {
    Restart,
    Clear,
    Continue,
    Save,
    Note,
    Done,
    Switch,
    /// `/clear`, and then a task that has nothing to do with any other.
    NewTask {
        edits_common_file: bool,
    },
}

/// What the table says of a thread. Its title is its index.
struct Thread {
    branch: usize,
    is_done: bool,
    notes: Vec<String>,
    /// The step at which it was last worked on.
    active: usize,
}

struct Seat<'s> {
    session: Session<'s>,
    given: Option<usize>,
    on: Option<usize>,
    began_by_clear: bool,
    has_acted: bool,
}

struct Day<'s> {
    sandbox: &'s Sandbox,
    terminals: &'s [Terminal],
    seats: Vec<Seat<'s>>,
    threads: Vec<Thread>,
    branch: usize,
}

fn title(thread: usize) -> String {
    format!("Thread {thread} of the day")
}

impl<'s> Day<'s> {
    /// Checks what a session that has just started was given whole.
    fn seat(&self, session: Session<'s>, given: Option<usize>, began_by_clear: bool) -> Seat<'s> {
        let briefing = &session.briefing;
        let is_whole =
            |thread: &usize| briefing.contains(&format!("# Handoff: {}", title(*thread)));
        assert_eq!(Vec::from_iter((0..self.threads.len()).filter(is_whole)), Vec::from_iter(given));
        assert_eq!(briefing.contains(OPENING), given.is_some(), "{briefing}");
        Seat { session, given, on: None, began_by_clear, has_acted: false }
    }

    fn for_new_session(&self) -> Option<usize> {
        let may_load = |index: &usize| {
            let thread = &self.threads[*index];
            let is_taken = self.seats.iter().any(|seat| seat.on == Some(*index));
            !thread.is_done && thread.branch == self.branch && !is_taken
        };
        (0..self.threads.len()).filter(may_load).max_by_key(|&index| self.threads[index].active)
    }

    fn take(&mut self, now: usize, terminal: usize, step: Step) {
        let seat = &mut self.seats[terminal];
        let own = seat.on.or(seat.given).filter(|&thread| !self.threads[thread].is_done);
        match (step, own) {
            (Step::Restart, _) => {
                seat.session.end();
                seat.on = None;
                let session = self.sandbox.session_in(&self.terminals[terminal]);
                self.seats[terminal] = self.seat(session, self.for_new_session(), false);
            }
            (Step::Clear, _) => {
                let given = own.filter(|_| seat.has_acted || !seat.began_by_clear);
                let session = seat.session.clear();
                self.seats[terminal] = self.seat(session, given, true);
            }
            (Step::NewTask { edits_common_file }, _) => {
                self.take(now, terminal, Step::Clear);
                self.begin_task(now, terminal, edits_common_file);
            }
            (Step::Save, _) if own.is_some() || seat.on.or(seat.given).is_none() => {
                let thread = own.unwrap_or(self.threads.len());
                if own.is_none() {
                    self.threads.push(Thread {
                        branch: 0,
                        is_done: false,
                        notes: vec![],
                        active: 0,
                    });
                }
                seat.session.save(&title(thread), "Go on");
                self.threads[thread].notes.clear();
                self.work_on(now, terminal, thread);
            }
            (Step::Continue, Some(thread))
                if !seat.has_acted && self.threads[thread].branch == self.branch =>
            {
                seat.session.turn("continue");
                self.work_on(now, terminal, thread);
            }
            (Step::Note, Some(thread)) if self.threads[thread].branch == self.branch => {
                let note = format!("Noted at step {now}.");
                seat.session.handoff(&["note", &note]).ok();
                self.threads[thread].notes.push(note);
                self.work_on(now, terminal, thread);
            }
            (Step::Done, _) => {
                seat.session.handoff(&["done"]).output();
                if let Some(thread) = own {
                    self.threads[thread].is_done = true;
                    (seat.on, seat.given, seat.has_acted) = (None, None, true);
                }
            }
            (Step::Switch, _) => {
                // A running session's work is looked at on the branch where it was done.
                self.sandbox.handoff(&["status"]).ok();
                self.branch = 1 - self.branch;
                self.sandbox.sh(&format!("git checkout -q {}", BRANCHES[self.branch]));
            }
            _ => {}
        }
    }

    fn begin_task(&mut self, now: usize, terminal: usize, edits_common_file: bool) {
        let thread = self.threads.len();
        self.threads.push(Thread { branch: 0, is_done: false, notes: vec![], active: 0 });
        let session = &mut self.seats[terminal].session;
        session.branch = BRANCHES[self.branch].to_owned();
        session.user(format!("Never break rule {thread}."));
        if edits_common_file {
            session.edit("main.py");
            // Another terminal looks on while that is the only file.
            self.sandbox.handoff(&["status"]).ok();
        }
        session.edit(&format!("task{thread}.py")).reply("That is done.");
        session.save(&title(thread), "Go on");
        self.work_on(now, terminal, thread);
    }

    fn work_on(&mut self, now: usize, terminal: usize, thread: usize) {
        self.seats[terminal].on = Some(thread);
        self.seats[terminal].has_acted = true;
        self.threads[thread].active = now;
        self.threads[thread].branch = self.branch;
    }

    fn assert_stored(&self) {
        let status: Vec<Value> =
            serde_json::from_str(&self.sandbox.sh("handoff status --json")).unwrap();
        for (index, thread) in self.threads.iter().enumerate() {
            let rows = status.iter().filter(|row| row["title"] == title(index));
            assert_eq!(rows.count(), usize::from(!thread.is_done), "{}", title(index));
            let shown = self.sandbox.handoff(&["show", &title(index)]).ok();
            let mut rules = shown.lines().filter(|line| line.contains("Never break rule"));
            assert!(rules.all(|line| line.ends_with(&format!("rule {index}."))), "{shown}");
            let notes = shown.lines().filter_map(|line| Some(&line[line.find("Noted at")?..]));
            assert_eq!(Vec::from_iter(notes), thread.notes, "{}", title(index));
        }
    }
}

fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    use Step::*;
    let mut steps = vec![Restart, Restart, Clear, Continue, Save, Save, Note, Done, Switch];
    steps.extend([true, false].map(|edits_common_file| NewTask { edits_common_file }));
    let step = prop::sample::select(steps);
    prop::collection::vec((0..3_usize, step), 20..40)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_session_gets_changes_and_closes_only_its_own_thread(steps in steps()) {
        let sandbox = Sandbox::new();
        sandbox.sh("git branch topic");
        let terminals = [(); 3].map(|()| Terminal::open(&sandbox));
        let mut day = Day { sandbox: &sandbox, terminals: &terminals, seats: vec![], threads: vec![], branch: 0 };
        for terminal in &terminals {
            day.seats.push(day.seat(sandbox.session_in(terminal), None, false));
        }
        for (now, (terminal, step)) in steps.into_iter().enumerate() {
            day.take(now, terminal, step);
        }
        day.assert_stored();
    }
}
