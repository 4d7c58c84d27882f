//! Tests a column of short texts against a small automaton, several rows side by side.
//!
//! One text by itself waits for each step before the next, and its end is a branch that the processor misses.

use regex_automata::Input;
use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use selex_expr::prelude::Bytes;

const LANES: usize = 8;
/// The two states that no byte leads out of, and the first one.
const FAILED: u8 = 0;
const FOUND: u8 = 1;
const START: u8 = 2;
/// No text has this byte, so it can stand for those past the end. It leaves each state as it is.
const PADDING: u8 = 0xFF;

pub(super) struct Table {
    /// By state and byte.
    next: Box<[[u8; 256]; 256]>,
    /// Whether a text that ends in each state matches.
    matches: Vec<bool>,
}

impl Table {
    /// The table for a pattern in Rust's syntax, if it has few enough states.
    pub(super) fn new(pattern: &str) -> Option<Table> {
        let nfa = thompson::Config::new().nfa_size_limit(Some(1 << 16)).which_captures(WhichCaptures::None);
        // A full cache is then an error, and does not give the states other numbers.
        let config = DFA::config().minimum_cache_clear_count(Some(0));
        // An empty match could lie inside a character, which only a whole search knows to pass over.
        let dfa = DFA::builder().configure(config).thompson(nfa).build(pattern).ok();
        let dfa = dfa.filter(|dfa| !dfa.get_nfa().has_empty())?;
        let mut cache = dfa.create_cache();
        let mut states = vec![dfa.start_state_forward(&mut cache, &Input::new("")).ok()?];
        let (mut next, mut matches) = (vec![[FAILED; 256], [FOUND; 256]], vec![false, true]);
        while let Some(&state) = states.get(next.len() - usize::from(START)) {
            let mut row = [next.len() as u8; 256];
            for byte in 0..PADDING {
                row[usize::from(byte)] = match dfa.next_state(&mut cache, state, byte).ok()? {
                    to if to.is_match() => FOUND,
                    to if to.is_dead() => FAILED,
                    to => {
                        let known = states.iter().position(|&known| known == to).unwrap_or(states.len());
                        states.extend((known == states.len()).then_some(to));
                        u8::try_from(known + usize::from(START)).ok()?
                    }
                };
            }
            next.push(row);
            matches.push(dfa.next_eoi_state(&mut cache, state).ok()?.is_match());
        }
        next.resize(256, [FAILED; 256]);
        Some(Table { next: next.try_into().ok()?, matches })
    }

    /// For each of `texts`, whether the pattern matches anywhere in it.
    pub(super) fn test(&self, texts: Bytes<'_>) -> Vec<bool> {
        let (data, rows) = (texts.data.as_slice(), texts.rows());
        let mut found = Vec::with_capacity(rows + LANES);
        for first in (0..rows).step_by(LANES) {
            let ranges: [_; LANES] = std::array::from_fn(|lane| texts.range((first + lane).min(rows - 1)));
            let mut states = [START; LANES];
            for done in (0..ranges.iter().map(|range| range.len()).max().unwrap_or(0)).step_by(8) {
                let words = ranges.each_ref().map(|range| padded_word(data, range.start + done, range.end));
                for at in 0..8 {
                    for (state, word) in states.iter_mut().zip(&words) {
                        *state = self.next[usize::from(*state)][usize::from(word[at])];
                    }
                }
                if states.iter().fold(0, |all, state| all | state) < START {
                    break;
                }
            }
            found.extend(states.map(|state| self.matches[usize::from(state)]));
        }
        found.truncate(rows);
        found
    }
}

/// The eight bytes from `start`, with [`PADDING`] from `end` on.
#[inline(always)]
fn padded_word(data: &[u8], start: usize, end: usize) -> [u8; 8] {
    let rest = data.get(start..).unwrap_or_default();
    let bytes = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
    (u64::from_le_bytes(bytes) | u64::MAX.unbounded_shl(8 * end.saturating_sub(start).min(8) as u32)).to_le_bytes()
}
