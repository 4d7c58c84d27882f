//! Numbers the keys of one kind of object, and predicts the next key from the one before.
//!
//! Documents in a column mostly repeat their keys in one order. A right guess costs one comparison of words: the key
//! is not scanned, decoded or hashed.

use hashbrown::HashMap;
use selex_text::json::plain_length;

use super::scan::{Scan, Scanner};

/// Keys that nobody asked for are learned too, so that they do not break the chain of guesses; but only so many.
const SPARE_KEYS: usize = 256;

/// The keys of the objects at one place in the documents.
#[derive(Clone)]
pub(crate) struct Keys {
    numbers: HashMap<Box<[u8]>, usize>,
    /// By number; each has the guess at its successor.
    literals: Vec<Literal>,
    /// The guess at an object's first key.
    first: usize,
    limit: usize,
    scratch: Vec<u8>,
}

/// The text `"name":`, ready to be compared.
#[derive(Clone)]
struct Literal {
    head: u128,
    mask: u128,
    tail: Box<[u8]>,
    length: usize,
    next: usize,
}

impl Keys {
    /// Stands for the start of an object, and is the number of any key past the limit.
    pub(crate) const NONE: usize = usize::MAX;

    /// Numbers `names` from 0. A name that is repeated means its last place, as in Spark.
    pub(crate) fn of<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        let mut keys = Keys::unlimited();
        for name in names {
            keys.add(name.as_bytes());
        }
        Keys { limit: keys.literals.len() + SPARE_KEYS, ..keys }
    }

    /// Numbers every key that it meets.
    pub(crate) fn unlimited() -> Self {
        Keys {
            numbers: HashMap::new(),
            literals: Vec::new(),
            first: Self::NONE,
            limit: usize::MAX,
            scratch: Vec::new(),
        }
    }

    /// Reads the key that follows key number `previous`, with its colon.
    #[inline(always)]
    pub(crate) fn read(&mut self, scanner: &mut Scanner, previous: usize) -> Scan<usize> {
        let guess = self.literals.get(previous).map_or(self.first, |literal| literal.next);
        scanner.peek();
        match self.literals.get(guess) {
            Some(key) if scanner.eat(key.head, key.mask, &key.tail, key.length) => Ok(guess),
            _ => self.look_up(scanner, previous),
        }
    }

    /// Numbers no more keys.
    pub(crate) fn stop_learning(&mut self) {
        self.limit = 0;
    }

    /// Each name with its number, in no order.
    pub(crate) fn names(&self) -> impl Iterator<Item = (&[u8], usize)> {
        self.numbers.iter().map(|(name, &number)| (&**name, number))
    }

    #[inline(never)]
    fn look_up(&mut self, scanner: &mut Scanner, previous: usize) -> Scan<usize> {
        let name = scanner.key()?.decode(&mut self.scratch);
        let number = match self.numbers.get(name) {
            Some(&number) => number,
            None if self.literals.len() < self.limit => {
                let name = name.to_vec();
                self.add(&name)
            }
            None => return Ok(Self::NONE),
        };
        *self.literals.get_mut(previous).map_or(&mut self.first, |literal| &mut literal.next) = number;
        Ok(number)
    }

    fn add(&mut self, name: &[u8]) -> usize {
        let number = self.literals.len();
        let mut text = [b"\"", name, b"\":"].concat();
        if plain_length(name) < name.len() {
            // Such a name is written with escapes, so it is always looked up: no UTF-8 text has this byte.
            text[0] = 0xFF;
        }
        let (head, tail) = text.split_at(text.len().min(16));
        self.literals.push(Literal {
            head: head.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte)),
            mask: u128::MAX >> (128 - 8 * head.len()),
            tail: tail.into(),
            length: text.len(),
            next: Self::NONE,
        });
        self.numbers.insert(name.into(), number);
        number
    }
}
