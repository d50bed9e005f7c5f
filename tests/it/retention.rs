//! `HANDOFF_RETAIN`: how long a thread keeps its snapshots.

use crate::has;
use crate::support::Sandbox;

/// Plays one session for each of these ages in days, with `value` set. Then the daily expiry runs,
/// without the variable. Returns the ages that are left.
fn kept(mut sandbox: Sandbox, value: Option<&str>) -> Vec<i64> {
    let ages = [3, 20, 200, 500];
    value.inspect(|value| sandbox.set("HANDOFF_RETAIN", value));
    for days in ages {
        let mut session = sandbox.session();
        session.minutes_ago(days * 24 * 60).unfinished(&format!("Aged {days} days"));
        session.end();
    }
    sandbox.env.remove("HANDOFF_RETAIN");
    sandbox.sh("rm ~/.claude/handoff/.tidied ~/.claude/handoff/*/cache/tidied");
    sandbox.session_at(sandbox.repository("other")).end();
    let stored = sandbox.stored();
    ages.into_iter().filter(|days| stored.contains(&format!("Aged {days} days"))).collect()
}

#[test]
fn a_store_expires_by_the_last_value_that_was_set_for_it() {
    assert_eq!(kept(Sandbox::new(), None), [3, 20, 200]);
    assert_eq!(kept(Sandbox::new(), Some("30d")), [3, 20]);
    assert_eq!(kept(Sandbox::new(), Some("Forever")), [3, 20, 200, 500]);
}

#[test]
fn a_value_that_cannot_be_read_deletes_nothing_and_is_reported() {
    for value in ["6m", "30", "soon", "0d"] {
        let mut sandbox = Sandbox::new();
        sandbox.set("HANDOFF_RETAIN", value);
        has!(sandbox.session().told, "HANDOFF_RETAIN");
        assert_eq!(kept(sandbox, Some(value)), [3, 20, 200, 500]);
    }
}

#[test]
fn a_short_cleanup_period_in_the_client_is_the_default_and_doctor_shows_it() {
    for (days, expected, shown) in [(7, &[3][..], "7 days"), (90, &[3, 20, 200], "365 days")] {
        let sandbox = Sandbox::new();
        sandbox.write("~/.claude/settings.json", format!("{{\"cleanupPeriodDays\": {days}}}"));
        has!(sandbox.handoff(&["doctor"]).output().stdout, format!("kept for {shown}"));
        assert_eq!(kept(sandbox, None), expected);
    }
}
