//! Picks the lines of a command's output that are worth finding again: those that report an error.
//! Keeping all output made a search worse, and takes ten times the room.

use handoff_secrets::Marks;

use crate::masked::Masked;
use crate::text;

/// This many error lines are kept from each end. So are half as many other lines, if it failed.
const FROM_EACH_END: usize = 8;
const MAX_LINE: usize = 300;
const MAX_CHARACTERS: usize = 2400;
/// Output that should be a file's contents may be an error in their place, if it is shorter than
/// this.
pub const MAX_COMPLAINT: usize = 400;

/// Parts of words by which a line reports an error. Most leave out a letter that may be a capital.
#[rustfmt::skip]
const SIGNS: &[&str] = &[
    "rror", "ERR", "ailed", "ailure", "FAIL", "atal", "FATAL", "panic", "xception", "enied", "efused",
    "ot found", "ot Found", "o such", "imed out", "imeout", "annot ", "ould not", "nable to", "nvalid",
    "CONFLICT", "ECONN", "n reset", "ejected", "n fault", "Killed", "Aborted", "f memory", "eadlock",
    "nauthorized", "orbidden", "✘", "✗", "× ",
];

static MARKS: Marks = Marks::NONE.with(SIGNS);

/// Where the first of the signs stands in `text`.
fn find_sign(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let is_at = |at: usize, sign: &[u8]| sign[0] == bytes[at] && bytes[at..].starts_with(sign);
    MARKS.places(bytes).find(|&at| SIGNS.iter().any(|sign| is_at(at, sign.as_bytes())))
}

pub fn lines_of(output: &str, has_failed: bool) -> Masked {
    let mut lines = pick(output, has_failed);
    // What shows a value to be a credential may be on a line that is not kept.
    if lines.lines().any(handoff_secrets::may_hold_a_value) {
        lines = pick(&text::safe(output), has_failed);
    }
    Masked::text(lines, MAX_CHARACTERS)
}

pub fn is_error(line: &str) -> bool {
    find_sign(line).is_some()
}

/// Whether the output of a command that shows files is an error in their place.
pub fn is_complaint(output: &str) -> bool {
    output.len() < MAX_COMPLAINT && output.lines().any(complains)
}

fn complains(line: &str) -> bool {
    line.starts_with("fatal: ") || line.starts_with("error: ") || line.contains(": No such file")
}

fn pick(output: &str, has_failed: bool) -> String {
    let mut errors = Vec::new();
    let mut rest = output;
    while let Some(sign) = find_sign(rest) {
        let start = rest[..sign].rfind('\n').map_or(0, |end| end + 1);
        let (line, after) = rest[start..].split_once('\n').unwrap_or((&rest[start..], ""));
        errors.push(line.trim());
        rest = after;
    }
    // A test that passes may have "error" in its name.
    errors.retain(|line| {
        !line.starts_with(['✓', '✔']) && !line.starts_with("ok ") && !line.ends_with(" ok")
    });
    errors.dedup();
    if errors.len() > 2 * FROM_EACH_END {
        errors.drain(FROM_EACH_END..errors.len() - FROM_EACH_END);
    }

    let is_telling = |line: &&str| line.contains(char::is_alphabetic);
    let telling = output.lines().map(str::trim).filter(is_telling);
    let ends = if has_failed { FROM_EACH_END / 2 } else { 0 };
    let mut lines =
        Vec::from_iter(telling.clone().take(ends).chain(errors).chain(telling.rev().take(ends)));
    // Each is a slice of the output, so its address gives back its place.
    lines.sort_unstable_by_key(|line| line.as_ptr());
    lines.dedup();
    Vec::from_iter(lines.iter().map(|line| cut_at_a_space(line))).join("\n")
}

/// A cut within a word could hide a credential from the mask.
fn cut_at_a_space(line: &str) -> &str {
    let start = line.floor_char_boundary(MAX_LINE);
    &line[..line[start..].find([' ', ',']).map_or(line.len(), |more| start + more)]
}

#[cfg(test)]
mod tests {
    use super::lines_of;

    #[test]
    fn errors_are_kept_and_progress_is_not() {
        let output = "Compiling\nok test_error\nfatal: no upstream\n3 copied\nSegmentation fault";
        assert_eq!(&*lines_of(output, false), "fatal: no upstream\nSegmentation fault");
        assert_eq!(&*lines_of("out of luck", true), "out of luck");
    }

    #[test]
    fn a_value_is_masked_though_its_label_is_on_a_line_that_goes() {
        let value = ["Qw8Er5", "Ty2Ui7Op4As"].concat();
        let kept = lines_of(&format!("API_KEY={value}\nok\nerror: {value} is not active"), false);
        assert_eq!(&*kept, "error: [REDACTED credential] is not active");
    }
}
