//! The rest of a path from its first `[*]` on, with the rules of brackets and quotes that Spark took from Hive.

use selex_text::json::Escape;

use super::parse::Step;
use crate::json::copy::copy_value;
use crate::json::scan::{Scan, Scanner, Token};

/// How the matches of a wildcard are put together.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// A single match loses its brackets.
    Bare,
    /// Matches are always in brackets.
    Bracketed,
    /// Like `Bare`, and an array that matches gives its elements.
    Flat,
}

/// Writes what `steps` match in the value that begins with `token`, and tells whether they match anything.
pub(super) fn write<'a>(
    scanner: &mut Scanner<'a>,
    token: Token<'a>,
    steps: &[Step],
    follows_index: bool,
    out: &mut Vec<u8>,
) -> Scan<bool> {
    let style = if follows_index { Style::Bracketed } else { Style::Bare };
    let mut matches = Matches { start: out.len(), out, escape: Escape::Supplementary, is_writable: true };
    Ok(matches.write(scanner, token, steps, style)? && matches.is_writable)
}

struct Matches<'o> {
    out: &'o mut Vec<u8>,
    start: usize,
    escape: Escape,
    /// No Java string that has to become UTF-8 holds a lone surrogate.
    is_writable: bool,
}

impl Matches<'_> {
    fn write<'a>(&mut self, scanner: &mut Scanner<'a>, token: Token<'a>, steps: &[Step], style: Style) -> Scan<bool> {
        scanner.descend(|scanner| match (token, steps) {
            (Token::Array, []) if style == Style::Flat => Ok(self.each(scanner, steps, style)? > 0),
            (_, []) => {
                self.separate();
                let is_unicode = copy_value(scanner, token, self.out, self.escape)?;
                self.is_writable &= is_unicode || self.escape != Escape::Minimal;
                Ok(true)
            }
            (Token::Object, [Step::Key(name), rest @ ..]) => self.member(scanner, name, rest, style),
            (Token::Array, [Step::Index(index), rest @ ..]) => self.element(scanner, *index, rest, style),
            (Token::Array, [Step::Every, Step::Every, rest @ ..]) => Ok(self.array(scanner, rest, Style::Flat)? > 0),
            (Token::Array, [Step::Every, rest @ ..]) if style == Style::Bracketed => {
                Ok(self.array(scanner, rest, style)? > 0)
            }
            (Token::Array, [Step::Every, rest @ ..]) => self.array_unless_single(scanner, rest, style),
            (Token::Array | Token::Object, _) => scanner.close_to(scanner.depth() - 1).map(|()| false),
            _ => Ok(false),
        })
    }

    fn member(&mut self, scanner: &mut Scanner, name: &str, steps: &[Step], style: Style) -> Scan<bool> {
        let mut is_found = false;
        while scanner.next_member()? {
            if *scanner.key()?.to_cow() == *name.as_bytes() && !is_found && scanner.peek() != b'n' {
                is_found = self.next(scanner, steps, style)?;
            } else {
                scanner.skip_value()?;
            }
        }
        Ok(is_found)
    }

    fn element(&mut self, scanner: &mut Scanner, index: usize, steps: &[Step], style: Style) -> Scan<bool> {
        let style = if let [Step::Every, ..] = steps { Style::Bracketed } else { style };
        let (mut place, mut is_found) = (0, false);
        while scanner.next_element()? {
            if place == index {
                is_found = self.next(scanner, steps, style)?
            } else {
                scanner.skip_value()?
            };
            place += 1;
        }
        Ok(is_found)
    }

    fn array_unless_single(&mut self, scanner: &mut Scanner, steps: &[Step], style: Style) -> Scan<bool> {
        let before = self.out.len();
        // Spark gathers these matches in a Java string, where emoji are not escaped.
        let escape = std::mem::replace(&mut self.escape, Escape::Minimal);
        let count = self.array(scanner, steps, if style == Style::Bare { Style::Bracketed } else { style })?;
        self.escape = escape;
        match count {
            0 => self.out.truncate(before),
            1 => {
                self.out.pop();
                self.out.remove(before + usize::from(self.out[before] == b','));
            }
            _ => {}
        }
        Ok(count > 0)
    }

    fn array(&mut self, scanner: &mut Scanner, steps: &[Step], style: Style) -> Scan<usize> {
        self.separate();
        self.out.push(b'[');
        let count = self.each(scanner, steps, style)?;
        self.out.push(b']');
        Ok(count)
    }

    /// Writes the matches in each element, and counts the elements that have any.
    fn each(&mut self, scanner: &mut Scanner, steps: &[Step], style: Style) -> Scan<usize> {
        let mut count = 0;
        while scanner.next_element()? {
            count += usize::from(self.next(scanner, steps, style)?);
        }
        Ok(count)
    }

    fn next(&mut self, scanner: &mut Scanner, steps: &[Step], style: Style) -> Scan<bool> {
        let token = scanner.token()?;
        self.write(scanner, token, steps, style)
    }

    fn separate(&mut self) {
        if self.out[self.start..].last().is_some_and(|&last| last != b'[') {
            self.out.push(b',');
        }
    }
}
