//! Checks a document without parsing it, by matching it against a template that was learned from earlier ones.
//!
//! Documents of one kind differ in their scalars, and repeat the text between those, such as `},"address":{"city":`.
//! The template is a state machine in which each transition is one such fixed text, and then a slot for a scalar. A
//! state is a place in the document, which fixes all the open containers, so a text that was valid there once is valid
//! there again. What remains to be scanned is the scalars: no key is decoded, and no stack is kept.
//!
//! A document that does not match is parsed as usual, and then learned. So a miss costs up to three passes, and when
//! misses are frequent the template is tried only now and then.

mod learn;

use hashbrown::HashMap;

use super::numbers::Numbers;
use super::scan::{Scan, Scanner, Snippet, starts_boolean, starts_number};

/// What a miss costs in credit. Each document earns one, and none is tried while the template is in debt.
const MISS_COST: i32 = 64;
const MAX_CREDIT: i32 = 512 * MISS_COST;

/// In place of the number of a transition: there is none.
const NO_TRANSITION: usize = usize::MAX;

/// One step from a container to a value in it. The segments from the root on make a place.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Key(Box<[u8]>),
    Index(usize),
}

/// The texts between the scalars of the documents learned so far.
pub(crate) struct Template {
    /// A state is the number of its first transition. The start is 0.
    transitions: Vec<Transition>,
    /// The state after the scalar at each place.
    states: HashMap<Vec<Segment>, usize>,
    /// The places of the values that the caller reads itself, and their numbers.
    wanted: HashMap<Vec<Segment>, usize>,
    /// The elements of an array from this index on share a place, so that arrays of any length match.
    last_index: usize,
    /// A slot takes only numbers that are like those that it has learned.
    tells_numbers_apart: bool,
    credit: i32,
    /// The last document was tried, and did not match.
    has_missed: bool,
}

/// Some fixed text, and then a slot.
struct Transition {
    /// The start of the text.
    head: Snippet,
    slot: Slot,
    /// The state after the slot.
    target: usize,
    /// The transition to try if this one does not match.
    otherwise: usize,
    /// The text past the head.
    tail: Box<[u8]>,
}

/// What follows a fixed text.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    String,
    Number,
    /// A number that adds nothing to these.
    NumberLike(Numbers),
    Boolean,
    /// The fixed text itself has the scalar: `null` or `""`.
    Nothing,
    /// The value at this one of the wanted places, inside so many containers.
    Wanted {
        place: u32,
        depth: u8,
    },
    /// The end of the document.
    End,
}

impl Transition {
    /// The first transition of a new state. It never matches, and is replaced by the first one learned.
    fn placeholder() -> Transition {
        Transition {
            head: Snippet::NONE,
            slot: Slot::End,
            target: NO_TRANSITION,
            otherwise: NO_TRANSITION,
            tail: Box::default(),
        }
    }
}

impl Template {
    /// An empty template. No wanted place is the root, or lies inside another.
    pub(crate) fn new(wanted: Vec<Vec<Segment>>) -> Template {
        let mut last_index = 0;
        for segment in wanted.iter().flatten() {
            if let Segment::Index(index) = segment {
                last_index = last_index.max(index.saturating_add(1));
            }
        }
        Template {
            transitions: vec![Transition::placeholder()],
            states: HashMap::new(),
            wanted: wanted.into_iter().zip(0..).collect(),
            last_index,
            tells_numbers_apart: false,
            credit: MAX_CREDIT,
            has_missed: false,
        }
    }

    /// An empty template that matches no document with a value of a new type.
    pub(crate) fn for_inference() -> Template {
        Template { tells_numbers_apart: true, ..Template::new(Vec::new()) }
    }

    /// Whether the document is made of texts that were learned. If so it is well-formed, and has each kind of scalar
    /// only where one was seen before. `read` passes over each wanted value, and is told the number of its place.
    #[inline(always)]
    pub(crate) fn matches(&mut self, scanner: &mut Scanner, read: impl FnMut(usize, &mut Scanner) -> Scan<()>) -> bool {
        self.credit = MAX_CREDIT.min(self.credit + 1);
        self.has_missed = false;
        if self.credit <= 0 {
            return false;
        }
        if self.follow(scanner, read).unwrap_or(false) && scanner.verdict().is_ok() {
            return true;
        }
        self.has_missed = true;
        self.credit -= MISS_COST;
        false
    }

    /// Learns the document that just failed to match, unless too many have failed of late.
    ///
    /// With fast paths off nothing is learned, so nothing ever matches.
    #[inline]
    pub(crate) fn learn(&mut self, mut scanner: Scanner) {
        if self.has_missed && scanner.allows_fast_paths() {
            learn::add_document(self, &mut scanner);
        }
    }

    /// Runs the state machine, and tells whether it reached the end of the document.
    #[inline(always)]
    fn follow(&self, scanner: &mut Scanner, mut read: impl FnMut(usize, &mut Scanner) -> Scan<()>) -> Scan<bool> {
        scanner.assume_depth(1);
        let mut next = 0;
        while let Some(transition) = self.transitions.get(next) {
            let start = scanner.position();
            let has_text =
                scanner.eat(&transition.head) && (transition.tail.is_empty() || scanner.eat_text(&transition.tail));
            let matches = match transition.slot {
                _ if !has_text => false,
                Slot::String if scanner.byte() == b'"' => {
                    scanner.string()?;
                    true
                }
                Slot::NumberLike(numbers) if starts_number(scanner.byte()) => numbers.covers(scanner.number()?),
                Slot::Number if starts_number(scanner.byte()) => {
                    scanner.number()?;
                    true
                }
                Slot::Boolean if starts_boolean(scanner.byte()) => {
                    scanner.boolean()?;
                    true
                }
                Slot::String | Slot::NumberLike(_) | Slot::Number | Slot::Boolean => false,
                Slot::Nothing => true,
                Slot::Wanted { place, depth } => {
                    scanner.assume_depth(depth.into());
                    read(place as usize, scanner)?;
                    true
                }
                Slot::End => return Ok(true),
            };
            if matches {
                next = transition.target;
            } else {
                scanner.rewind(start);
                next = transition.otherwise;
            }
        }
        Ok(false)
    }
}
