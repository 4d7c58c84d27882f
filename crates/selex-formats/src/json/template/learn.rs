//! Adds the transitions of one document to a template.

use super::{NO_TRANSITION, Segment, Slot, Template, Transition};
use crate::json::numbers::Numbers;
use crate::json::scan::{Scanner, Snippet, Token};

// Documents that would pass these limits are too varied for a template, and are left to the parser.
const MAX_TRANSITIONS: usize = 4096;
const MAX_TRANSITIONS_OF_STATE: usize = 24;
const MAX_DEPTH: usize = 32;
const MAX_TEXT: usize = 1024;

/// Learns the document at the scanner, as far as the first thing that cannot be learned.
pub(super) fn add_document(template: &mut Template, scanner: &mut Scanner) {
    let mut learner = Learner { template, state: 0, start: scanner.position(), place: Vec::new() };
    if matches!(scanner.peek(), b'{' | b'[') && learner.value(scanner).is_some() {
        learner.add_transition(scanner.text_from(learner.start), Slot::End, 0);
    }
}

/// A walk over one document. Each method gives `None` if the walk must stop.
struct Learner<'t> {
    template: &'t mut Template,
    /// The state that the next transition leaves.
    state: usize,
    /// Where the text of the next transition begins.
    start: usize,
    place: Vec<Segment>,
}

impl Learner<'_> {
    fn value(&mut self, scanner: &mut Scanner) -> Option<()> {
        let first = scanner.peek();
        let text_before = scanner.text_from(self.start);
        let slot = if let Some(&place) = self.template.wanted.get(&self.place) {
            scanner.skip_value().ok()?;
            Slot::Wanted { place: place as u32, depth: self.place.len() as u8 }
        } else {
            match scanner.token().ok()? {
                Token::Array | Token::Object => return self.container(scanner),
                Token::Null => Slot::Nothing,
                Token::Boolean(_) => Slot::Boolean,
                Token::String(text) if text.is_empty() => Slot::Nothing,
                Token::String(_) if first == b'"' => Slot::String,
                // No slot takes a string in single quotes, NaN, an infinity or a huge integer.
                Token::String(_) => return None,
                Token::Number(number) if number.digits == 0 || (number.is_integer() && !number.fits_i64()) => {
                    return None;
                }
                Token::Number(number) if self.template.tells_numbers_apart => Slot::NumberLike(Numbers::of(number)),
                Token::Number(_) => Slot::Number,
            }
        };
        let text = if slot == Slot::Nothing { scanner.text_from(self.start) } else { text_before };
        let target = self.state_of_place()?;
        self.add_transition(text, slot, target)?;
        self.state = target;
        self.start = scanner.position();
        Some(())
    }

    fn container(&mut self, scanner: &mut Scanner) -> Option<()> {
        let is_object = scanner.in_object();
        let mut index = 0;
        while scanner.next_child(is_object).ok()? {
            if self.place.len() == MAX_DEPTH {
                return None;
            }
            let segment = if is_object {
                Segment::Key(scanner.key().ok()?.to_cow().into())
            } else {
                Segment::Index(self.template.last_index.min(index))
            };
            self.place.push(segment);
            self.value(scanner)?;
            self.place.pop();
            index += 1;
        }
        Some(())
    }

    /// The state after the value at the current place. It is added if it is new.
    fn state_of_place(&mut self) -> Option<usize> {
        if let Some(&state) = self.template.states.get(&self.place) {
            return Some(state);
        }
        let state = self.append(Transition::placeholder())?;
        self.template.states.insert(self.place.clone(), state);
        Some(state)
    }

    /// Adds a transition after those that leave the current state, unless it is among them.
    fn add_transition(&mut self, text: &[u8], slot: Slot, target: usize) -> Option<()> {
        if text.len() > MAX_TEXT {
            return None;
        }
        let (head, tail) = Snippet::split(text);
        let transition = Transition { head, slot, target, otherwise: NO_TRANSITION, tail: tail.into() };
        let mut at = self.state;
        for _ in 0..MAX_TRANSITIONS_OF_STATE {
            let known = &mut self.template.transitions[at];
            if known.head == Snippet::NONE {
                *known = transition;
                return Some(());
            }
            if known.head == head && *known.tail == *tail {
                if let (Slot::NumberLike(earlier), Slot::NumberLike(numbers)) = (&mut known.slot, slot) {
                    *earlier = earlier.merge(numbers);
                    return Some(());
                }
                if known.slot == slot {
                    return Some(());
                }
            }
            if known.otherwise == NO_TRANSITION {
                self.template.transitions[at].otherwise = self.append(transition)?;
                return Some(());
            }
            at = known.otherwise;
        }
        None
    }

    /// Stores a transition if there is room, and gives its number.
    fn append(&mut self, transition: Transition) -> Option<usize> {
        let number = self.template.transitions.len();
        if number >= MAX_TRANSITIONS {
            return None;
        }
        self.template.transitions.push(transition);
        Some(number)
    }
}
