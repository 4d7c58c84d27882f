//! Numbers the keys of one kind of object, and predicts each from the one before.
//!
//! Documents in a column mostly repeat their keys in one order and one style. So all the text from the end of one value
//! to the start of the next, such as `, "name": `, is remembered. A right guess costs one comparison: nothing is
//! scanned, decoded or hashed. After two wrong guesses, the key is scanned and looked up in a hash table.

use std::sync::Arc;

use hashbrown::HashMap;

use super::scan::{Scan, Scanner, Snippet};

/// Keys that nobody asked for are numbered too, so that the key after each can be guessed; but only so many.
const SPARE_KEYS: usize = 256;

/// In place of a key: the object has ended.
const END: usize = usize::MAX - 2;
/// The number of every key past the limit.
const UNLISTED: usize = usize::MAX;
/// [`KeyPredictor::START`] and [`UNLISTED`] have guesses too, which come before those of the key 0.
const SPECIAL_KEYS: usize = 2;

/// The keys of the objects at one place in the documents.
pub(crate) struct KeyPredictor {
    numbers: HashMap<Arc<[u8]>, usize>,
    /// The name of each key, by its number.
    names: Vec<Arc<[u8]>>,
    /// Two guesses at what follows each key, the likelier first. See [`guesses_after`].
    guesses: Vec<[Guess; 2]>,
    /// The most keys that get a number.
    limit: usize,
}

/// Text that may come next, and the key in it.
#[derive(Clone, Copy)]
struct Guess {
    text: Snippet,
    key: usize,
}

const NO_GUESSES: [Guess; 2] = [Guess { text: Snippet::NONE, key: END }; 2];

impl KeyPredictor {
    /// In place of a key: the object has just been opened.
    pub(crate) const START: usize = usize::MAX - 1;

    /// Numbers `names` from 0. A name that is repeated means its last place, as in Spark.
    pub(crate) fn of<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let names: Vec<Arc<[u8]>> = names.map(|name| name.as_bytes().into()).collect();
        KeyPredictor {
            guesses: vec![NO_GUESSES; SPECIAL_KEYS + names.len()],
            limit: names.len() + SPARE_KEYS,
            numbers: names.iter().cloned().zip(0..).collect(),
            names,
        }
    }

    /// Numbers every key that it meets.
    pub(crate) fn unlimited() -> Self {
        KeyPredictor { limit: usize::MAX, ..KeyPredictor::of([].into_iter()) }
    }

    /// Moves to the value that follows that of `key`, and makes `key` its key; or closes the object and returns
    /// `false`.
    #[inline(always)]
    pub(crate) fn advance(&mut self, scanner: &mut Scanner, key: &mut usize) -> Scan<bool> {
        let likeliest = &self.guesses[guesses_after(*key)][0];
        *key = if scanner.eat(&likeliest.text) { likeliest.key } else { self.read(scanner, *key)? };
        if *key == END {
            scanner.close();
        }
        Ok(*key != END)
    }

    /// The names of the keys, by their numbers.
    pub(crate) fn names(&self) -> &[Arc<[u8]>] {
        &self.names
    }

    /// Finds the number of the key `name`, or gives it one.
    pub(crate) fn number(&mut self, name: &[u8]) -> usize {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        let number = self.names.len();
        if number >= self.limit {
            return UNLISTED;
        }
        let name = Arc::<[u8]>::from(name);
        self.numbers.insert(name.clone(), number);
        self.names.push(name);
        self.guesses.push(NO_GUESSES);
        number
    }

    /// Reads the key after `previous`, when the first guess was wrong.
    ///
    /// New text becomes the second guess, and a second guess that is right becomes the first. So one odd document does
    /// not displace the usual guess.
    #[inline(never)]
    fn read(&mut self, scanner: &mut Scanner, previous: usize) -> Scan<usize> {
        let guesses = &mut self.guesses[guesses_after(previous)];
        if scanner.eat(&guesses[1].text) {
            guesses.swap(0, 1);
            return Ok(guesses[0].key);
        }
        let start = scanner.position();
        let key = if scanner.separator(b'}')? { self.look_up(scanner)? } else { END };
        let (text, excess) = Snippet::split(scanner.text_from(start));
        if excess.is_empty() && scanner.allows_fast_paths() {
            self.guesses[guesses_after(previous)][1] = Guess { text, key };
        }
        Ok(key)
    }

    /// Scans a key, and gives its number.
    fn look_up(&mut self, scanner: &mut Scanner) -> Scan<usize> {
        let key = scanner.key()?;
        scanner.skip_space();
        Ok(self.number(&key.to_cow()))
    }
}

/// Where the guesses at what follows `key` are. The two special keys wrap around to the first two places.
#[inline(always)]
fn guesses_after(key: usize) -> usize {
    key.wrapping_add(SPECIAL_KEYS)
}
