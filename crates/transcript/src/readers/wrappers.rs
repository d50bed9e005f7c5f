//! Clients put their own messages in the user's name, wrapped in an element such as `<heartbeat>`.

/// The last words of element names that say that something was delivered.
const DELIVERIES: &[&str] =
    &["message", "notification", "notice", "event", "reminder", "activity", "update", "report"];

/// Elements that people paste.
#[rustfmt::skip]
const HTML: &[&str] = &[
    "div", "span", "p", "a", "html", "body", "head", "table", "ul", "ol", "li", "form", "button",
    "svg", "script", "style", "template", "section", "main", "nav", "select", "label", "pre",
    "code", "details", "project", "dependency",
];

pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>")).map_or(rest, |(inner, _)| inner))
}

/// The name of the element that `text` opens with, and what follows its end.
fn leading_element(text: &str) -> Option<(&str, &str)> {
    let name = text.strip_prefix('<')?.split(['>', ' ', '\n']).next()?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte));
    if !is_name || name.starts_with("pasted") || HTML.contains(&name) {
        return None;
    }
    let (_, after) = text.rsplit_once(&format!("</{name}>"))?;
    Some((name, after))
}

fn is_delivery(name: &str) -> bool {
    name.rsplit(['-', '_']).next().is_some_and(|last| DELIVERIES.contains(&last))
}

/// Whether `text` is a machine's message: nothing but elements, or a delivery under a banner.
pub fn is_wrapped(text: &str) -> bool {
    if let Some((name, after)) = leading_element(text) {
        let after = after.trim_start();
        let is_only_elements = after.is_empty() || leading_element(after).is_some();
        return is_only_elements || is_delivery(name);
    }
    let after_banner = text.find("\n<").filter(|&at| at < 300).map(|at| &text[at + 1..]);
    after_banner.and_then(leading_element).is_some_and(|(name, _)| is_delivery(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_wrapper_is_the_machines_and_a_paste_is_the_users() {
        for text in [
            "<heartbeat>Poll the deploy</heartbeat>",
            "<ci-monitor-event>It failed</ci-monitor-event>\nLook into it.",
            "A peer wrote:\n<cross-session-message from=\"a\">Push</cross-session-message>\nBeware.",
        ] {
            assert!(is_wrapped(text), "{text}");
        }
        for text in [
            "<div>Hi</div>",
            "<my-widget>a</my-widget> is blank, why?",
            "Fix:\n<my-widget>a</my-widget>",
        ] {
            assert!(!is_wrapped(text), "{text}");
        }
    }
}
