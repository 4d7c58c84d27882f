//! Picks the values at several paths out of a document, in one pass.
//!
//! The paths are merged into a tree as far as their first wildcards. The document is walked along that tree, and
//! everything else in it is only checked.

mod parse;
mod wildcard;

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::ArrayRef;
pub use parse::Path;
use parse::Step;
use selex_text::json::Escape;
use selex_types::Result;

use super::Dialect;
use super::copy::copy_value;
use super::keys::Keys;
use super::outline::{Branch, Outline};
use super::scan::{Scan, Scanner, Token};
use crate::columns::{Builder, Bytes};

/// Turns documents into one column of strings for each of some paths.
pub struct Paths {
    root: Node,
    /// A faster way to the ends, by their numbers, unless one of them lies inside another.
    outline: Option<(Outline, Vec<End>)>,
    found: Found,
}

/// A place that some paths lead through.
struct Node {
    /// The paths that end here, or go on with a wildcard.
    ends: Vec<End>,
    keys: Keys,
    /// By the number of the key.
    members: Vec<Node>,
    /// By ascending index.
    elements: Vec<(usize, Node)>,
}

#[derive(Clone)]
struct End {
    column: usize,
    wildcards: Vec<Step>,
    last_step: Option<Step>,
}

/// The results so far.
struct Found {
    columns: Vec<Bytes>,
    rows: usize,
    /// Of repeated keys the last counts, as in `json_tuple`, and not the first.
    last_wins: bool,
}

impl Paths {
    /// The values at `paths`, as `get_json_object` gives them. No path gives a column of NULLs.
    pub fn new(paths: &[Option<Path>]) -> Paths {
        let routes = paths.iter().enumerate().filter_map(|(column, path)| Some((column, &path.as_ref()?.0[..])));
        let columns = paths.iter().map(|_| Bytes::strings()).collect();
        let root = Node::new(routes.collect(), None);
        Paths { outline: root.outline(), root, found: Found { columns, rows: 0, last_wins: false } }
    }

    /// The values under the top-level `keys`, as `json_tuple` gives them.
    pub fn of_keys<'k>(keys: impl Iterator<Item = Option<&'k str>>) -> Paths {
        let mut paths = Paths::new(&keys.map(|key| Some(Path(vec![Step::Key(key?.into())]))).collect::<Vec<_>>());
        paths.found.last_wins = true;
        paths
    }

    /// Adds a row. It is all NULL if the document is malformed anywhere.
    #[inline]
    pub fn push(&mut self, buffer: &str, document: Range<usize>) {
        let (start, found) = (|| Scanner::new(buffer, document.clone(), Dialect::hive()), &mut self.found);
        if let Some((outline, ends)) = &mut self.outline {
            if outline.matches(&mut start(), |end, scanner| found.keep(&ends[end], scanner)) {
                return self.end_row();
            }
            found.forget_row();
            outline.learn(start());
        }
        if self.root.visit(&mut start(), found).is_err() {
            found.forget_row();
        }
        self.end_row();
    }

    /// Ends a row, which is NULL where nothing was found.
    pub fn end_row(&mut self) {
        self.found.rows += 1;
    }

    /// Takes the columns out.
    pub fn finish(&mut self) -> Result<Vec<ArrayRef>> {
        let rows = std::mem::take(&mut self.found.rows);
        self.found.columns.iter_mut().for_each(|column| column.pad_to(rows));
        self.found.columns.iter_mut().map(Builder::finish).collect()
    }
}

impl Node {
    /// The tree of `routes`: for each column, the steps that remain.
    fn new(routes: Vec<(usize, &[Step])>, last_step: Option<Step>) -> Node {
        let mut ends = Vec::new();
        let mut members = BTreeMap::<&str, Vec<_>>::new();
        let mut elements = BTreeMap::<usize, Vec<_>>::new();
        for (column, steps) in routes {
            match steps {
                [Step::Key(name), rest @ ..] => members.entry(name).or_default().push((column, rest)),
                [Step::Index(index), rest @ ..] => elements.entry(*index).or_default().push((column, rest)),
                _ => ends.push(End { column, wildcards: steps.to_vec(), last_step: last_step.clone() }),
            }
        }
        selex_types::with_stack(|| Node {
            ends,
            keys: Keys::of(members.keys().copied()),
            members: members.into_iter().map(|(key, routes)| Node::new(routes, Some(Step::Key(key.into())))).collect(),
            elements: elements
                .into_iter()
                .map(|(index, routes)| (index, Node::new(routes, Some(Step::Index(index)))))
                .collect(),
        })
    }

    fn outline(&self) -> Option<(Outline, Vec<End>)> {
        let (mut places, mut ends, mut pending) = (Vec::new(), Vec::new(), vec![(self, Vec::new())]);
        while let Some((node, place)) = pending.pop() {
            let inside = |branch| [&place[..], &[branch]].concat();
            let before = pending.len();
            pending.extend(node.keys.names().map(|(key, at)| (&node.members[at], inside(Branch::Key(key.into())))));
            pending.extend(node.elements.iter().map(|(index, element)| (element, inside(Branch::Index(*index)))));
            match &node.ends[..] {
                [] => {}
                [end] if pending.len() == before && !place.is_empty() => {
                    places.push(place);
                    ends.push(end.clone());
                }
                _ => return None,
            }
        }
        Some((Outline::new(places), ends))
    }

    /// Passes over the value at the scanner, keeping what the paths ask of it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit(&mut self, scanner: &mut Scanner, found: &mut Found) -> Scan<()> {
        let first = scanner.peek();
        let goes_on = match first {
            b'{' => !self.members.is_empty(),
            b'[' => !self.elements.is_empty(),
            _ => false,
        };
        match &self.ends[..] {
            [only] if !goes_on => return found.keep(only, scanner),
            ends => ends.iter().try_for_each(|end| found.keep_any(end, &mut scanner.clone()))?,
        }
        match goes_on {
            true if first == b'{' => scanner.descend(|scanner| self.visit_object(scanner, found)),
            true => scanner.descend(|scanner| self.visit_array(scanner, found)),
            false => scanner.skip_value(),
        }
    }

    #[inline(never)]
    fn visit_object(&mut self, scanner: &mut Scanner, found: &mut Found) -> Scan<()> {
        scanner.open(true)?;
        let mut key = Keys::START;
        while self.keys.advance(scanner, &mut key)? {
            match self.members.get_mut(key) {
                Some(member) => member.visit(scanner, found)?,
                None => scanner.skip_value()?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn visit_array(&mut self, scanner: &mut Scanner, found: &mut Found) -> Scan<()> {
        scanner.open(false)?;
        let mut next = 0;
        for (index, element) in &mut self.elements {
            for place in next..=*index {
                match scanner.next_element()? {
                    false => return Ok(()),
                    true if place == *index => element.visit(scanner, found)?,
                    true => scanner.skip_value()?,
                }
            }
            next = *index + 1;
        }
        scanner.close_to(scanner.depth() - 1)
    }
}

impl Found {
    /// Passes over the value at the scanner, keeping what `end` asks of it.
    #[inline(always)]
    fn keep(&mut self, end: &End, scanner: &mut Scanner) -> Scan<()> {
        let column = &mut self.columns[end.column];
        if scanner.peek() != b'"' || column.rows() != self.rows || !end.wildcards.is_empty() {
            return self.keep_any(end, scanner);
        }
        let out = &mut column.values;
        if scanner.string()?.append_to(out) {
            out.end_value()
        } else {
            out.discard_value()
        };
        Ok(())
    }

    fn forget_row(&mut self) {
        self.columns.iter_mut().for_each(|column| column.truncate(self.rows));
    }

    fn keep_any(&mut self, end: &End, scanner: &mut Scanner) -> Scan<()> {
        // A key whose value is null counts as absent.
        if scanner.peek() == b'n' && matches!(end.last_step, Some(Step::Key(_))) {
            return scanner.skip_value();
        }
        let column = &mut self.columns[end.column];
        if column.rows() != self.rows {
            if column.rows() > self.rows && !self.last_wins {
                return scanner.skip_value();
            }
            column.truncate(self.rows);
            column.pad_to(self.rows);
        }
        let out = &mut column.values;
        let is_found = match scanner.token()? {
            Token::String(text) if end.wildcards.is_empty() => text.append_to(out),
            token if end.wildcards.is_empty() => {
                copy_value(scanner, token, &mut out.data, Escape::Supplementary).map(|_| true)?
            }
            token => wildcard::write(
                scanner,
                token,
                &end.wildcards,
                matches!(end.last_step, Some(Step::Index(_))),
                &mut out.data,
            )?,
        };
        if is_found {
            out.end_value()
        } else {
            out.discard_value()
        };
        Ok(())
    }
}
