//! A matcher for patterns that never need to backtrack, such as `item/([0-9]+)`.
//!
//! Such a pattern is a chain of literals and runs, where nothing after a run can start with one of the run's bytes.
//! Walking it finds the groups in the same pass as the match, with none of a general engine's cost to start a search.

use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::ClassUnicode;

use super::Slot;
use super::syntax::{Anchor, Node};

/// A failed attempt may read the rest of the text, so longer texts go to the linear engine.
pub(super) const MAX_TEXT: usize = 512;

type ByteSet = [bool; 256];

pub(super) struct Chain {
    steps: Vec<Step>,
    start: Start,
}

enum Step {
    Literal(Vec<u8>),
    Run { bytes: Box<ByteSet>, min: usize, max: usize },
    Save(usize),
    AtStart,
    AtEnd,
}

/// How to find the places where a match may begin.
enum Start {
    Anchored,
    Literal(Box<Finder<'static>>),
    Byte(Box<ByteSet>),
}

impl Chain {
    pub(super) fn new(root: &Node) -> Option<Self> {
        let mut steps = Vec::new();
        flatten(root, &mut steps)?;
        for (index, step) in steps.iter().enumerate() {
            if let Step::Run { bytes, min, max } = step {
                let overlaps = || bytes.iter().zip(first_bytes(&steps[index + 1..])).any(|(&run, next)| run && next);
                if min != max && overlaps() {
                    return None;
                }
            }
        }
        let start = match steps.iter().find(|step| !matches!(step, Step::Save(_)))? {
            Step::AtStart => Start::Anchored,
            Step::Literal(text) => Start::Literal(Box::new(Finder::new(text).into_owned())),
            Step::Run { bytes, min: 1.., .. } => Start::Byte(bytes.clone()),
            _ => return None,
        };
        Some(Self { steps, start })
    }

    /// The text, if the pattern is one literal.
    pub(super) fn literal(&self) -> Option<&[u8]> {
        match &self.steps[..] {
            [Step::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// Finds the first match from `from` on, and fills in all of its slots.
    #[inline]
    pub(super) fn find(&self, text: &[u8], mut from: usize, slots: &mut [Slot]) -> Option<()> {
        loop {
            from += match &self.start {
                Start::Anchored => (from == 0).then_some(0)?,
                Start::Literal(finder) => finder.find(&text[from..])?,
                Start::Byte(bytes) => text[from..].iter().position(|&byte| bytes[usize::from(byte)])?,
            };
            if let Some(end) = self.walk(text, from, slots) {
                (slots[0], slots[1]) = (NonMaxUsize::new(from), NonMaxUsize::new(end));
                return Some(());
            }
            from += 1;
        }
    }

    #[inline]
    fn walk(&self, text: &[u8], mut at: usize, slots: &mut [Slot]) -> Option<usize> {
        for step in &self.steps {
            let rest = &text[at..];
            match step {
                Step::Literal(literal) => {
                    let is_there = rest.len() >= literal.len() && literal.iter().zip(rest).all(|(a, b)| a == b);
                    at += is_there.then_some(literal.len())?;
                }
                Step::Run { bytes, min, max } => {
                    let length = rest.iter().take(*max).take_while(|&&byte| bytes[usize::from(byte)]).count();
                    at += (length >= *min).then_some(length)?;
                }
                Step::Save(slot) => slots[*slot] = NonMaxUsize::new(at),
                Step::AtStart => (at == 0).then_some(())?,
                Step::AtEnd => rest.is_empty().then_some(())?,
            }
        }
        Some(at)
    }
}

fn flatten(node: &Node, steps: &mut Vec<Step>) -> Option<()> {
    match node {
        Node::Sequence(nodes) => nodes.iter().try_for_each(|node| flatten(node, steps))?,
        Node::Capture(group, node) => {
            steps.push(Step::Save(2 * group));
            flatten(node, steps)?;
            steps.push(Step::Save(2 * group + 1));
        }
        Node::Set(set) => match (set.literal(), steps.last_mut()) {
            (Some(more), Some(Step::Literal(text))) => text.extend(more),
            (Some(text), _) => steps.push(Step::Literal(text)),
            (None, _) => steps.push(run(set, 1, Some(1))?),
        },
        Node::Repeat { node, min, max, greedy: true } => match &**node {
            Node::Set(set) => steps.push(run(set, *min, *max)?),
            _ => return None,
        },
        Node::Anchor(Anchor::Start) if steps.iter().all(|step| matches!(step, Step::Save(_))) => {
            steps.push(Step::AtStart);
        }
        // A text that ends in a line terminator is a hazard, and never comes here.
        Node::Anchor(Anchor::End | Anchor::LastLineEnd { .. }) => steps.push(Step::AtEnd),
        _ => return None,
    }
    Some(())
}

/// Bytes stand for characters in an ASCII set, and in an uncounted run of a set that has all the other characters.
fn run(set: &ClassUnicode, min: u32, max: Option<u32>) -> Option<Step> {
    let has_all_others = set.ranges().last().is_some_and(|last| last.start() <= '\u{80}' && last.end() == char::MAX);
    if !(set.is_ascii() || has_all_others && min <= 1 && max.is_none()) {
        return None;
    }
    let mut bytes = Box::new([false; 256]);
    for range in set.ranges() {
        bytes[range.start() as usize..=(range.end() as usize).min(255)].fill(true);
    }
    Some(Step::Run { bytes, min: min as usize, max: max.map_or(usize::MAX, |max| max as usize) })
}

/// The bytes with which a match of `steps` can begin.
fn first_bytes(steps: &[Step]) -> ByteSet {
    let mut first = [false; 256];
    for step in steps {
        match step {
            Step::Literal(text) => {
                first[usize::from(text[0])] = true;
                break;
            }
            Step::Run { bytes, min, .. } => {
                first.iter_mut().zip(bytes.iter()).for_each(|(first, &member)| *first |= member);
                if *min > 0 {
                    break;
                }
            }
            Step::Save(_) | Step::AtStart | Step::AtEnd => {}
        }
    }
    first
}
