//! A matcher for short texts and for patterns that repeat only single characters, such as `item/([0-9]+)`.
//!
//! Such a pattern is a chain of literals and runs. Walking it finds the groups in the same pass as the match, with
//! none of a general engine's cost to start a search. A run rarely has to give bytes back, as it knows what must
//! follow it, and a search that does too much of that is left to the linear engine.

use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use regex_syntax::hir::ClassUnicode;

use super::Slot;
use super::syntax::{Anchor, Node};
use crate::chars;

/// A failed attempt may read the rest of the text, so longer texts go to the linear engine.
const MAX_TEXT: usize = 512;
/// This bounds the depth of the walk.
const MAX_STEPS: usize = 100;
/// How many choices one search may try.
const BUDGET: u32 = 200;

type ByteSet = [bool; 256];

pub(super) struct Chain {
    steps: Vec<Step>,
    start: Start,
    /// A literal that every match has after its start, and the bytes that may come before it.
    landmark: Option<Box<(Finder<'static>, ByteSet)>>,
    /// Whether a set has only some of the characters beyond ASCII, so that bytes cannot stand for it.
    needs_ascii: bool,
    has_forks: bool,
}

enum Step {
    Literal(Vec<u8>),
    Run(Run),
    Save(usize),
    AtStart,
    AtEnd,
    AtWordBoundary(bool),
    /// Goes on, and if that fails, goes to this step.
    Fork(usize),
    Jump(usize),
}

struct Run {
    bytes: Box<ByteSet>,
    min: usize,
    max: usize,
    is_greedy: bool,
    /// The bytes before which the run may end, if there is any choice.
    ends: Option<Box<ByteSet>>,
}

/// How to find the places where a match may begin.
enum Start {
    Anchored,
    Literal(Box<Finder<'static>>),
    Byte(Box<ByteSet>),
}

impl Chain {
    pub(super) fn new(root: &Node) -> Option<Self> {
        let mut chain =
            Self { steps: Vec::new(), start: Start::Anchored, landmark: None, needs_ascii: false, has_forks: false };
        chain.add(root, &mut 0)?;
        let beginnings = beginnings(&chain.steps);
        let last_test = chain.steps.iter().rposition(|step| !matches!(step, Step::Save(_)))?;
        for (index, step) in chain.steps.iter_mut().enumerate() {
            let (Step::Run(run), next) = (step, &beginnings[index + 1].bytes) else { continue };
            let overlaps = index < last_test && run.bytes.iter().zip(next).any(|(&own, &next)| own && next);
            run.ends = (run.min != run.max && (overlaps || !run.is_greedy)).then(|| Box::new(*next));
        }
        chain.start = match chain.first() {
            Step::AtStart => Start::Anchored,
            Step::Literal(text) => Start::Literal(Box::new(Finder::new(text).into_owned())),
            _ if beginnings[0].may_be_empty => return None,
            _ => Start::Byte(Box::new(beginnings[0].bytes)),
        };
        chain.landmark = matches!(chain.start, Start::Byte(_)).then(|| landmark(&chain.steps)).flatten().map(Box::new);
        Some(chain)
    }

    /// The text, if the pattern is one literal.
    pub(super) fn literal(&self) -> Option<&[u8]> {
        match &self.steps[..] {
            [Step::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// The linear engine is better at finding one of many alternatives, as long as no group is wanted.
    pub(super) fn is_best(&self, wants_groups: bool) -> bool {
        wants_groups || !self.has_forks || !matches!(self.start, Start::Byte(_))
    }

    #[inline(always)]
    pub(super) fn can_search(&self, text: &str) -> bool {
        text.len() <= MAX_TEXT && (!self.needs_ascii || text.is_ascii())
    }

    /// Whether there is a match from `from` on, whose slots are then filled in. `None` if the search gave up.
    #[inline(always)]
    pub(super) fn find(&self, text: &[u8], mut from: usize, slots: &mut [Slot]) -> Option<bool> {
        if let Some((literal, before)) = self.landmark.as_deref() {
            let Some(skipped) = literal.find(&text[from..]) else { return Some(false) };
            from +=
                text[from..from + skipped].iter().rposition(|&byte| !before[usize::from(byte)]).map_or(0, |at| at + 1);
        }
        if self.has_forks {
            slots.fill(None);
        }
        let mut walk = Walk { chain: self, text, slots, budget: BUDGET };
        loop {
            let skipped = match &self.start {
                Start::Anchored => (from == 0).then_some(0),
                Start::Literal(finder) => finder.find(&text[from..]),
                Start::Byte(bytes) => text[from..].iter().position(|&byte| bytes[usize::from(byte)]),
            };
            let Some(start) = skipped.map(|skipped| from + skipped) else { return Some(false) };
            if let Some(end) = walk.run_from(0, start) {
                (walk.slots[0], walk.slots[1]) = (NonMaxUsize::new(start), NonMaxUsize::new(end));
                return (walk.budget > 0).then_some(true);
            } else if walk.budget == 0 {
                return None;
            }
            // An attempt that began later in the same run could end it only where this one tried to.
            from = match self.first() {
                Step::Run(run) if run.max == usize::MAX => start + run.longest(&text[start..]).max(1),
                _ => start + 1,
            };
        }
    }

    fn first(&self) -> &Step {
        self.steps.iter().find(|step| !matches!(step, Step::Save(_))).unwrap_or(&Step::AtEnd)
    }

    /// `target` is the last step that a fork or a jump leads to. No literal may grow across it.
    fn add(&mut self, node: &Node, target: &mut usize) -> Option<()> {
        let may_grow = *target < self.steps.len();
        let step = match node {
            _ if self.steps.len() > MAX_STEPS => return None,
            Node::Sequence(nodes) => return nodes.iter().try_for_each(|node| self.add(node, target)),
            Node::Alternatives(branches) => return self.add_choice(&branches.iter().collect::<Vec<_>>(), target),
            Node::Capture(group, node) => {
                self.steps.push(Step::Save(2 * group));
                self.add(node, target)?;
                Step::Save(2 * group + 1)
            }
            Node::Set(set) => match (set.literal(), self.steps.last_mut()) {
                (Some(more), Some(Step::Literal(text))) if may_grow => {
                    text.extend(more);
                    return Some(());
                }
                (Some(text), _) => Step::Literal(text),
                (None, _) => self.run(set, 1, Some(1), true),
            },
            &Node::Repeat { ref node, min, max, greedy } => match (&**node, min, max) {
                (Node::Set(set), ..) => self.run(set, min, max, greedy),
                (_, 0, Some(1)) if greedy => return self.add_choice(&[node, &Node::Sequence(Vec::new())], target),
                _ => return None,
            },
            Node::Anchor(Anchor::Start) => Step::AtStart,
            // A text on which these would be wrong is a hazard, and never comes here.
            Node::Anchor(Anchor::End | Anchor::LastLineEnd { .. }) => Step::AtEnd,
            Node::Anchor(Anchor::WordBoundary { negated, unicode: false }) => Step::AtWordBoundary(!negated),
            _ => return None,
        };
        self.steps.push(step);
        Some(())
    }

    fn add_choice(&mut self, branches: &[&Node], target: &mut usize) -> Option<()> {
        let [first, others @ ..] = branches else { return None };
        if others.is_empty() {
            return self.add(first, target);
        }
        let fork = self.steps.len();
        self.steps.push(Step::Fork(0));
        self.add(first, target)?;
        let jump = self.steps.len();
        self.steps.push(Step::Jump(0));
        self.add_choice(others, target)?;
        (*target, self.has_forks) = (self.steps.len(), true);
        (self.steps[fork], self.steps[jump]) = (Step::Fork(jump + 1), Step::Jump(*target));
        Some(())
    }

    /// Bytes stand for characters in an ASCII set, and in an uncounted run of a set that has all the other characters.
    fn run(&mut self, set: &ClassUnicode, min: u32, max: Option<u32>, is_greedy: bool) -> Step {
        let has_others = set.ranges().last().is_some_and(|last| last.start() <= '\u{80}' && last.end() == char::MAX);
        self.needs_ascii |= !(set.is_ascii() || has_others && min <= 1 && max.is_none());
        let mut bytes = Box::new([false; 256]);
        for range in set.ranges().iter().take_while(|range| range.start() <= '\u{80}') {
            bytes[range.start() as usize..=(range.end() as usize).min(255)].fill(true);
        }
        Step::Run(Run {
            bytes,
            min: min as usize,
            max: max.map_or(usize::MAX, |max| max as usize),
            is_greedy,
            ends: None,
        })
    }
}

impl Run {
    #[inline(always)]
    fn longest(&self, text: &[u8]) -> usize {
        let text = &text[..text.len().min(self.max)];
        text.iter().position(|&byte| !self.bytes[usize::from(byte)]).unwrap_or(text.len())
    }
}

fn landmark(steps: &[Step]) -> Option<(Finder<'static>, ByteSet)> {
    let mut before = [false; 256];
    for step in steps {
        match step {
            Step::Literal(text) => return Some((Finder::new(text).into_owned(), before)),
            Step::Run(run) => before.iter_mut().zip(*run.bytes).for_each(|(may, own)| *may |= own),
            Step::Fork(_) | Step::Jump(_) => return None,
            Step::Save(_) | Step::AtStart | Step::AtEnd | Step::AtWordBoundary(_) => {}
        }
    }
    None
}

/// How a match of the steps from some step on can begin.
#[derive(Clone, Copy)]
struct Beginning {
    bytes: ByteSet,
    may_be_empty: bool,
}

/// One for each step, and one for the end. No match begins inside a character.
fn beginnings(steps: &[Step]) -> Vec<Beginning> {
    let only = |test: &dyn Fn(u8) -> bool, may_be_empty| Beginning {
        bytes: std::array::from_fn(|byte| test(byte as u8) && chars::is_start(byte as u8)),
        may_be_empty,
    };
    let either = |a: Beginning, b: Beginning| Beginning {
        bytes: std::array::from_fn(|byte| a.bytes[byte] || b.bytes[byte]),
        may_be_empty: a.may_be_empty || b.may_be_empty,
    };
    let mut all = vec![only(&|_| true, true); steps.len() + 1];
    for (index, step) in steps.iter().enumerate().rev() {
        all[index] = match step {
            Step::Literal(text) => only(&|byte| byte == text[0], false),
            Step::Run(run) => {
                let own = only(&|byte| run.bytes[usize::from(byte)], false);
                if run.min == 0 { either(own, all[index + 1]) } else { own }
            }
            Step::AtEnd => only(&|_| false, true),
            Step::Fork(other) => either(all[index + 1], all[*other]),
            Step::Jump(next) => all[*next],
            Step::Save(_) | Step::AtStart | Step::AtWordBoundary(_) => all[index + 1],
        };
    }
    all
}

struct Walk<'a> {
    chain: &'a Chain,
    text: &'a [u8],
    slots: &'a mut [Slot],
    budget: u32,
}

impl Walk<'_> {
    /// Where a match of the steps from `next` on ends, if there is one at the byte `at`.
    #[inline(always)]
    fn run_from(&mut self, mut next: usize, mut at: usize) -> Option<usize> {
        let text = self.text;
        while let Some(step) = self.chain.steps.get(next) {
            next += 1;
            match step {
                Step::Literal(literal) => at += chars::starts_with(&text[at..], literal).then_some(literal.len())?,
                Step::Run(run) => {
                    let longest = Some(run.longest(&text[at..])).filter(|&longest| longest >= run.min)?;
                    if let Some(ends) = &run.ends {
                        return self.try_ends(next, at + run.min..at + longest + 1, ends, run.is_greedy);
                    }
                    at += longest;
                }
                // A group inside a choice that fails must not stay set.
                Step::Save(slot) if self.chain.has_forks => {
                    self.slots[*slot] = NonMaxUsize::new(at);
                    let end = self.choose(next, at);
                    self.slots[*slot] = end.and(NonMaxUsize::new(at));
                    return end;
                }
                Step::Save(slot) => self.slots[*slot] = NonMaxUsize::new(at),
                Step::AtStart => (at == 0).then_some(())?,
                Step::AtEnd => (at == text.len()).then_some(())?,
                Step::AtWordBoundary(wanted) => {
                    let is_word =
                        |at: usize| text.get(at).is_some_and(|&byte| byte == b'_' || byte.is_ascii_alphanumeric());
                    ((is_word(at.wrapping_sub(1)) != is_word(at)) == *wanted).then_some(())?;
                }
                Step::Fork(other) => match self.choose(next, at) {
                    None => next = *other,
                    end => return end,
                },
                Step::Jump(to) => next = *to,
            }
        }
        Some(at)
    }

    #[inline(never)]
    fn try_ends(
        &mut self,
        next: usize,
        places: std::ops::Range<usize>,
        ends: &ByteSet,
        is_greedy: bool,
    ) -> Option<usize> {
        let text = self.text;
        let mut places = places.filter(|&at| text.get(at).is_none_or(|&byte| ends[usize::from(byte)]));
        if is_greedy {
            places.rev().find_map(|at| self.choose(next, at))
        } else {
            places.find_map(|at| self.choose(next, at))
        }
    }

    #[inline(never)]
    fn choose(&mut self, next: usize, at: usize) -> Option<usize> {
        self.budget = self.budget.checked_sub(1)?;
        self.run_from(next, at)
    }
}
