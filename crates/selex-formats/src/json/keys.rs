//! Numbers the keys of one kind of object, and predicts each from the one before.
//!
//! Documents in a column mostly repeat their keys in one order and one style. So all the text from the end of one value
//! to the start of the next, such as `, "name": `, is remembered. A right guess costs one comparison: nothing is
//! scanned, decoded or hashed.

use hashbrown::HashMap;

use super::scan::{Phrase, Scan, Scanner};

/// Keys that nobody asked for are learned too, so that they do not break the chain of guesses; but only so many.
const SPARE_KEYS: usize = 256;

/// The keys of the objects at one place in the documents.
pub(crate) struct Keys {
    numbers: HashMap<Box<[u8]>, usize>,
    /// Two guesses at what follows each key, by its number less [`Keys::START`].
    guesses: Vec<[Guess; 2]>,
    limit: usize,
    scratch: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Guess {
    text: Phrase,
    key: usize,
}

const NO_GUESSES: [Guess; 2] = [Guess { text: Phrase::NONE, key: END }; 2];

/// In place of a key: the object has ended.
const END: usize = usize::MAX - 2;

impl Keys {
    /// In place of a key: the object has just been opened.
    pub(crate) const START: usize = usize::MAX - 1;
    /// The number of every key past the limit.
    const UNLISTED: usize = usize::MAX;

    /// Numbers `names` from 0. A name that is repeated means its last place, as in Spark.
    pub(crate) fn of<'n>(names: impl ExactSizeIterator<Item = &'n str>) -> Self {
        Keys {
            guesses: vec![NO_GUESSES; names.len() + 2],
            limit: names.len() + SPARE_KEYS,
            numbers: names.enumerate().map(|(number, name)| (name.as_bytes().into(), number)).collect(),
            scratch: Vec::new(),
        }
    }

    /// Numbers every key that it meets.
    pub(crate) fn unlimited() -> Self {
        Keys { limit: usize::MAX, ..Keys::of([].into_iter()) }
    }

    /// Moves to the value that follows that of `key`, and makes `key` its key; or closes the object and returns `false`.
    #[inline(always)]
    pub(crate) fn advance(&mut self, scanner: &mut Scanner, key: &mut usize) -> Scan<bool> {
        let likeliest = &self.guesses[key.wrapping_sub(Self::START)][0];
        *key = if scanner.eat(&likeliest.text) { likeliest.key } else { self.read(scanner, *key)? };
        if *key == END {
            scanner.close();
        }
        Ok(*key != END)
    }

    /// Each name with its number, in no order.
    pub(crate) fn names(&self) -> impl Iterator<Item = (&[u8], usize)> {
        self.numbers.iter().map(|(name, &number)| (&**name, number))
    }

    /// A new key takes the second place, and moves to the first if it is the next to surprise.
    #[inline(never)]
    fn read(&mut self, scanner: &mut Scanner, previous: usize) -> Scan<usize> {
        let (place, start) = (previous.wrapping_sub(Self::START), scanner.position());
        if scanner.eat(&self.guesses[place][1].text) {
            self.guesses[place].swap(0, 1);
            return Ok(self.guesses[place][0].key);
        }
        let key = if scanner.separator(b'}')? { self.look_up(scanner)? } else { END };
        if let (text, []) = Phrase::split(scanner.text_from(start)) {
            self.guesses[place][1] = Guess { text, key };
        }
        Ok(key)
    }

    fn look_up(&mut self, scanner: &mut Scanner) -> Scan<usize> {
        let (count, is_full) = (self.count(), self.count() >= self.limit);
        let name = scanner.key()?.decode(&mut self.scratch);
        scanner.skip_space();
        Ok(match self.numbers.get(name) {
            Some(&number) => number,
            None if is_full => Self::UNLISTED,
            None => {
                self.numbers.insert(name.into(), count);
                self.guesses.push(NO_GUESSES);
                count
            }
        })
    }

    fn count(&self) -> usize {
        self.guesses.len() - 2
    }
}
