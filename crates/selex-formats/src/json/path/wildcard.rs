//! The rest of a path from its first `[*]` on, which can match many values.
//!
//! Spark's answers show these rules for putting the matches together:
//!
//! - `[*]` gives an array of the matches in each element. If only one element has any, it gives them without brackets.
//! - It keeps its brackets even then if it directly follows an index, or comes after another `[*]`.
//! - `[*][*]` looks at the elements of one array, not two, and always has brackets. After it, an array that matches is
//!   replaced by its elements at any depth, and the second rule is off, until an index is directly followed by `[*]`.
//!
//! All of that depends on the path alone. So it is decided once, when the path is compiled to selectors.

use selex_text::json::Escape;

use super::parse::Step;
use crate::json::copy::copy_value;
use crate::json::scan::{Scan, Scanner, Token};

/// The compiled steps of a path, from its first wildcard on.
#[derive(Clone)]
pub(super) struct Wildcards {
    selectors: Vec<Selector>,
    /// An array that matches is replaced by its elements.
    flattens: bool,
    escape: Escape,
}

/// Picks values out of an array or an object.
#[derive(Clone)]
enum Selector {
    Key(Box<str>),
    Index(usize),
    /// Every element. The matches are put in brackets.
    Every {
        drops_brackets_of_one: bool,
    },
}

impl Wildcards {
    /// Compiles `steps`, which start with a wildcard.
    pub(super) fn new(steps: &[Step], follows_index: bool) -> Wildcards {
        let mut selectors = Vec::new();
        let mut flattens = false;
        let mut keeps_brackets = follows_index;
        let mut steps = steps.iter().peekable();
        while let Some(step) = steps.next() {
            let precedes_wildcard = matches!(steps.peek(), Some(Step::Every));
            match step {
                Step::Key(name) => selectors.push(Selector::Key(name.clone())),
                Step::Index(index) => {
                    selectors.push(Selector::Index(*index));
                    if precedes_wildcard {
                        keeps_brackets = true;
                        flattens = false;
                    }
                }
                Step::Every if precedes_wildcard => {
                    steps.next();
                    selectors.push(Selector::Every { drops_brackets_of_one: false });
                    keeps_brackets = false;
                    flattens = true;
                }
                Step::Every => {
                    selectors.push(Selector::Every { drops_brackets_of_one: !keeps_brackets });
                    keeps_brackets = !flattens;
                }
            }
        }
        // Spark leaves emoji unescaped wherever it might drop brackets.
        let may_drop_brackets =
            selectors.iter().any(|selector| matches!(selector, Selector::Every { drops_brackets_of_one: true }));
        let escape = if may_drop_brackets { Escape::Minimal } else { Escape::Supplementary };
        Wildcards { selectors, flattens, escape }
    }

    /// Writes the matches in the value at the scanner, and tells whether there are any.
    pub(super) fn write(&self, scanner: &mut Scanner, out: &mut Vec<u8>) -> Scan<bool> {
        let mut search = Search { path: self, start: out.len(), out, is_unicode: true };
        let is_found = search.value(scanner, &self.selectors)?;
        // Where emoji are left unescaped, half of one makes the result NULL.
        Ok(is_found && (search.is_unicode || self.escape != Escape::Minimal))
    }
}

/// A walk over one value, which writes the matches as it meets them.
struct Search<'a> {
    path: &'a Wildcards,
    out: &'a mut Vec<u8>,
    /// Where the result starts in `out`.
    start: usize,
    /// No match has had a lone surrogate.
    is_unicode: bool,
}

impl Search<'_> {
    /// Passes over the value at the scanner, and tells whether `selectors` match anything in it.
    fn value(&mut self, scanner: &mut Scanner, selectors: &[Selector]) -> Scan<bool> {
        let Some((selector, rest)) = selectors.split_first() else { return self.write_match(scanner) };
        let needed_bracket = if let Selector::Key(_) = selector { b'{' } else { b'[' };
        if scanner.peek() != needed_bracket {
            scanner.skip_value()?;
            return Ok(false);
        }
        scanner.token()?;
        scanner.descend(|scanner| match *selector {
            Selector::Key(ref name) => self.member(scanner, name, rest),
            Selector::Index(index) => self.element(scanner, index, rest),
            Selector::Every { drops_brackets_of_one } => self.array(scanner, drops_brackets_of_one, rest),
        })
    }

    fn write_match(&mut self, scanner: &mut Scanner) -> Scan<bool> {
        let token = scanner.token()?;
        if self.path.flattens && matches!(token, Token::Array) {
            let count = scanner.descend(|scanner| self.each_element(scanner, &[]))?;
            return Ok(count > 0);
        }
        self.separate();
        self.is_unicode &= copy_value(scanner, token, self.out, self.path.escape)?;
        Ok(true)
    }

    /// Looks under the key `name` of the open object. Of repeated keys, the first that is not null and matches counts.
    fn member(&mut self, scanner: &mut Scanner, name: &str, selectors: &[Selector]) -> Scan<bool> {
        let mut is_found = false;
        while scanner.next_member()? {
            let key = scanner.key()?.to_cow();
            if !is_found && *key == *name.as_bytes() && scanner.peek() != b'n' {
                is_found = self.value(scanner, selectors)?;
            } else {
                scanner.skip_value()?;
            }
        }
        Ok(is_found)
    }

    /// Looks in the element at `wanted` of the open array.
    fn element(&mut self, scanner: &mut Scanner, wanted: usize, selectors: &[Selector]) -> Scan<bool> {
        let mut is_found = false;
        let mut index = 0;
        while scanner.next_element()? {
            if index == wanted {
                is_found = self.value(scanner, selectors)?;
            } else {
                scanner.skip_value()?;
            }
            index += 1;
        }
        Ok(is_found)
    }

    /// Looks in every element of the open array, and puts brackets around the matches.
    fn array(&mut self, scanner: &mut Scanner, drops_brackets_of_one: bool, selectors: &[Selector]) -> Scan<bool> {
        let before = self.out.len();
        self.separate();
        let opening_bracket = self.out.len();
        self.out.push(b'[');
        let count = self.each_element(scanner, selectors)?;
        match count {
            0 if drops_brackets_of_one => self.out.truncate(before),
            1 if drops_brackets_of_one => _ = self.out.remove(opening_bracket),
            _ => self.out.push(b']'),
        }
        Ok(count > 0)
    }

    /// Writes the matches in each element of the open array, and counts the elements that have any.
    fn each_element(&mut self, scanner: &mut Scanner, selectors: &[Selector]) -> Scan<usize> {
        let mut count = 0;
        while scanner.next_element()? {
            if self.value(scanner, selectors)? {
                count += 1;
            }
        }
        Ok(count)
    }

    /// Writes a comma, unless the next value is the first of the result or of an array.
    fn separate(&mut self) {
        if self.out[self.start..].last().is_some_and(|&last| last != b'[') {
            self.out.push(b',');
        }
    }
}
