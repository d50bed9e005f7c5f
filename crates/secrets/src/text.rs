//! Bounded looks at a text, which keep scanning linear.

/// Where the run of bytes that starts at `from` and satisfies `belongs` ends.
pub fn run_end(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// At most `length` bytes from `at`.
pub fn window(text: &str, at: usize, length: usize) -> &str {
    &text[at..text.floor_char_boundary(at + length)]
}
