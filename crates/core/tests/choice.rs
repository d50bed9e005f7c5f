//! What loads, as a table. Times are in hours before now.

use chrono::TimeDelta;
use handoff_core::Time;
use handoff_core::choice::{Own, Record, Situation, Start, choose};
use handoff_core::handoff::{Handoff, Resumed};
use handoff_core::settings::Load;
use handoff_core::snapshot::LooseEnd::{
    self, CutOff, FailingCheck, OpenTasks, Question, Uncommitted,
};
use handoff_core::snapshot::Summary;
use handoff_core::store::Done;

fn ago(hours: i64) -> Time {
    Time::UNIX_EPOCH + TimeDelta::days(20_000) - TimeDelta::hours(hours)
}

/// Filed on `main` by the session of the same name, in lower case.
fn handoff(name: &str, age: i64) -> Handoff {
    let mut handoff = Handoff::default();
    (handoff.id, handoff.changed) = (name.into(), ago(age));
    (handoff.meta.session, handoff.meta.branch) = (Some(name.to_lowercase()), Some("main".into()));
    handoff
}

fn snapshot(session: &str, age: i64, ends: &[LooseEnd]) -> Summary {
    let (session, branch, last) = (session.into(), Some("main".into()), Some(ago(age)));
    Summary {
        session,
        branch,
        active: ago(age),
        prompted: last,
        worked: last,
        loose_ends: ends.to_vec(),
        ..Summary::default()
    }
}

fn with<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

fn at(start: Start, handoffs: &[Handoff], snapshots: &[Summary]) -> Situation {
    let (handoffs, snapshots, branch) =
        (handoffs.to_vec(), snapshots.to_vec(), Some("main".into()));
    Situation {
        now: ago(0),
        max_age: TimeDelta::hours(24),
        start,
        branch,
        handoffs,
        snapshots,
        ..Situation::default()
    }
}

fn startup(handoffs: &[Handoff], snapshots: &[Summary]) -> Situation {
    at(Start::Startup, handoffs, snapshots)
}

/// Session `a`, whose terminal opened five hours ago.
fn own(handoff: Option<Handoff>) -> Own {
    Own { id: "a".into(), handoff, opened: ago(5), just_cleared: false }
}

/// The bodies, then each mention with its reason, then what the user is told is stale.
fn outcome(situation: &Situation) -> String {
    let choice = choose(situation);
    let name = |record: Record| match record {
        Record::Handoff(handoff) => handoff.id.clone(),
        Record::Snapshot(summary) => summary.session.clone(),
    };
    let bodies = choice
        .handoff
        .map(Record::Handoff)
        .into_iter()
        .chain(choice.snapshot.map(Record::Snapshot))
        .map(name);
    let mentions = choice
        .mentions
        .iter()
        .map(|mention| format!("{:?}({})", mention.why, name(mention.record)));
    bodies
        .chain(mentions)
        .chain(choice.stale.map(|record| format!("Stale({})", name(record))))
        .collect::<Vec<_>>()
        .join(" ")
}

#[rustfmt::skip]
#[test]
fn the_table() {
    let open = |session, age| snapshot(session, age, &[OpenTasks]);
    let finished = |session, age| snapshot(session, age, &[]);
    let elsewhere = || Some("topic".to_owned());
    let running = |situation| with(situation, |it: &mut Situation| it.running = vec!["a".into()]);
    let resumed = |name, by: Option<&str>| with(handoff(name, 99), |it| it.resumed = Some(Resumed { at: ago(1), branch: None, session: by.map(Into::into) }));
    let clear = |handoff| Start::Clear(own(handoff));
    let done = |situation| with(situation, |it: &mut Situation| it.done = Some(Done { at: ago(2), newest: Some(ago(3)) }));

    let cases = [
        ("nothing stored", startup(&[], &[]), ""),
        ("a fresh handoff", startup(&[handoff("A", 23)], &[]), "A"),
        ("a stale handoff", startup(&[handoff("A", 25)], &[]), "Stale(A)"),
        ("one stale for over 14 days", startup(&[handoff("A", 15 * 24)], &[]), ""),
        ("the newest handoff", startup(&[handoff("A", 3), handoff("B", 2)], &[]), "B"),
        ("this branch's first", startup(&[handoff("A", 3), with(handoff("B", 2), |it| it.meta.branch = elsewhere())], &[]), "A"),
        ("but only if fresh", startup(&[handoff("A", 30), with(handoff("B", 2), |it| it.meta.branch = elsewhere())], &[]), "B"),
        ("resumed: current and fresh", startup(&[resumed("A", None), handoff("B", 2)], &[]), "A"),
        ("a teammate's commit", startup(&[with(handoff("A", 1), |it| it.committer = Some("them".into()))], &[]), "SomeoneElses(A)"),

        ("unfinished work", startup(&[], &[open("a", 1)]), "a"),
        ("finished work", startup(&[], &[finished("a", 1)]), "Last(a)"),
        ("stale unfinished work", startup(&[], &[open("a", 25)]), "Stale(a)"),
        ("work after the handoff", startup(&[handoff("A", 2)], &[open("a", 1)]), "A a"),
        ("work that the handoff covers", startup(&[handoff("A", 1)], &[open("a", 2)]), "A"),
        ("another's work before the handoff", startup(&[handoff("A", 1)], &[open("b", 2)]), "A Unfinished(b)"),
        ("a quick question in between", startup(&[], &[finished("b", 1), open("a", 2)]), "a"),
        ("two unfinished sessions", startup(&[], &[open("b", 1), open("a", 2)]), "b Unfinished(a)"),
        ("work on another branch", startup(&[], &[with(open("a", 1), |it| it.branch = elsewhere())]), "Unfinished(a)"),
        ("work that a later session finished", startup(&[], &[with(finished("b", 1), |it| it.continues = Some("a".into())), open("a", 2)]), "Last(b)"),
        ("a running session", running(startup(&[], &[open("a", 1)])), "Running(a)"),
        ("its handoff, with no prompts since", running(startup(&[handoff("A", 1)], &[open("a", 2)])), "A"),
        ("its handoff, with prompts since", running(startup(&[handoff("A", 2)], &[open("a", 1)])), "Running(A) Running(a)"),
        ("an unattended run's work", startup(&[], &[with(open("b", 1), |it| it.unattended = true), open("a", 2)]), "a"),
        ("an unattended run", with(startup(&[handoff("A", 2)], &[open("a", 1)]), |it| it.unattended = true), "A"),
        ("after done", done(startup(&[handoff("A", 3)], &[open("b", 3)])), ""),
        ("new work after done", done(startup(&[handoff("A", 1)], &[open("b", 0)])), "A b"),

        ("clear: open tasks", at(clear(None), &[], &[open("b", 0), open("a", 1)]), "a"),
        ("clear: a failing check", at(clear(None), &[], &[snapshot("a", 1, &[FailingCheck])]), "a"),
        ("clear: cut off", at(clear(None), &[], &[snapshot("a", 1, &[CutOff])]), "a"),
        ("clear: lesser loose ends", at(clear(None), &[], &[snapshot("a", 1, &[Uncommitted, Question])]), "Last(a)"),
        ("clear: its own handoff", at(clear(Some(handoff("A", 1))), &[handoff("A", 1)], &[open("a", 2)]), "A"),
        ("clear: another filed meanwhile", at(clear(None), &[handoff("B", 1)], &[]), ""),
        ("clear: another filed after it", at(clear(Some(handoff("A", 2))), &[handoff("B", 1)], &[]), "A"),
        ("clear: another resumed one since", at(clear(Some(handoff("A", 2))), &[resumed("B", Some("c"))], &[]), "A"),
        ("clear: the user resumed one since", at(clear(Some(handoff("A", 2))), &[resumed("B", None)], &[]), "B"),
        ("clear: one from before it opened", at(clear(None), &[handoff("B", 6)], &[]), "B"),
        ("clear: twice in a row", at(Start::Clear(Own { just_cleared: true, ..own(None) }), &[handoff("B", 6)], &[open("a", 1)]), ""),

        ("compact: its own, finished or stale", at(Start::Compact(own(Some(handoff("C", 99)))), &[handoff("B", 1)], &[open("b", 0), finished("a", 30)]), "C a"),
        ("compact: never another's", at(Start::Compact(own(None)), &[handoff("B", 1)], &[open("b", 0)]), ""),
        ("resume", at(Start::Resume, &[handoff("A", 1)], &[open("a", 0)]), ""),
        ("nothing known of the session", at(Start::Unknown, &[handoff("A", 1)], &[open("b", 0)]), "A"),
        ("offer", with(startup(&[handoff("A", 2)], &[open("a", 1)]), |it| it.load = Load::Offer), "Offered(A) Offered(a)"),
        ("off", with(startup(&[handoff("A", 2)], &[open("a", 1)]), |it| it.load = Load::Off), ""),
    ];
    for (case, situation, expected) in cases {
        assert_eq!(outcome(&situation), expected, "{case}");
    }
}
