//! Tests a column of short texts against a small, dense DFA, several rows side by side.
//!
//! In one text by itself, each transition waits for the one before, and the end of the text is a branch that the
//! processor mispredicts. Interleaving rows hides both, which makes `RLIKE` about three times as fast as testing one
//! row after another. The cost is a table of 128 KB, and one look-up for each byte of the longest row in a group.

use std::ops::Range;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::Look;
use selex_types::layout::Bytes;
use selex_types::simd;

const ROWS_AT_ONCE: usize = 8;
/// The bytes that are loaded from a row at a time.
const WORD: usize = 8;
const MAX_NFA_BYTES: usize = 1 << 16;
/// The table has room for 256 states of 256 transitions each.
const TRANSITIONS: usize = 1 << 16;

/// The two states that no byte leads out of, and the first one.
const FAILED: u8 = 0;
const FOUND: u8 = 1;
const START: u8 = 2;

/// No text has this byte, so it can stand for those past the end. It leaves each state as it is.
const PADDING: u8 = 0xFF;
/// For each count of bytes, a word that has [`PADDING`] after that many.
const PADDING_AFTER: [u64; WORD + 1] = [!0, !0 << 8, !0 << 16, !0 << 24, !0 << 32, !0 << 40, !0 << 48, !0 << 56, 0];

pub(super) struct DenseDfa {
    /// By state and byte. An entry has the next state in its high byte, so an OR with a byte gives the next index.
    transitions: Box<[u16; TRANSITIONS]>,
    /// Whether a text that ends in each state matches.
    is_accepting: Vec<bool>,
    /// A pattern that is tied to the end of the text reads it from there.
    goes_backwards: bool,
}

impl DenseDfa {
    /// The DFA of a pattern in Rust's syntax, if it has few enough states.
    pub(super) fn new(pattern: &str) -> Option<DenseDfa> {
        let hir = regex_syntax::parse(pattern).ok()?;
        let goes_backwards = hir.properties().look_set_suffix().contains(Look::End);
        let config = thompson::Config::new().nfa_size_limit(Some(MAX_NFA_BYTES)).which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(config.reverse(goes_backwards)).build_from_hir(&hir).ok()?;
        // An empty match could lie inside a character, which only a whole search knows to pass over.
        if nfa.has_empty() {
            return None;
        }
        // With this setting a full cache is an error, and does not give the states other numbers.
        let config = DFA::config().minimum_cache_clear_count(Some(0));
        Self::tabulate(&DFA::builder().configure(config).build_from_nfa(nfa).ok()?, goes_backwards)
    }

    /// Visits the states of a lazy DFA breadth first, and numbers them from [`START`].
    fn tabulate(dfa: &DFA, goes_backwards: bool) -> Option<DenseDfa> {
        let mut cache = dfa.create_cache();
        let mut states = vec![dfa.start_state(&mut cache, &start::Config::new()).ok()?];
        let mut rows = vec![[FAILED; 256], [FOUND; 256]];
        let mut is_accepting = vec![false, true];
        while let Some(&state) = states.get(rows.len() - usize::from(START)) {
            let mut row = [rows.len() as u8; 256];
            for byte in 0..PADDING {
                let next = dfa.next_state(&mut cache, state, byte).ok()?;
                row[usize::from(byte)] = if next.is_match() {
                    FOUND
                } else if next.is_dead() {
                    FAILED
                } else {
                    let index = states.iter().position(|&known| known == next).unwrap_or(states.len());
                    if index == states.len() {
                        states.push(next);
                    }
                    u8::try_from(usize::from(START) + index).ok()?
                };
            }
            rows.push(row);
            is_accepting.push(dfa.next_eoi_state(&mut cache, state).ok()?.is_match());
        }
        let mut transitions: Vec<u16> = rows.into_iter().flatten().map(|state| u16::from(state) << 8).collect();
        transitions.resize(TRANSITIONS, 0);
        Some(DenseDfa { transitions: transitions.try_into().ok()?, is_accepting, goes_backwards })
    }

    /// For each of `texts`, whether the pattern matches anywhere in it.
    pub(super) fn test(&self, texts: Bytes<'_>) -> Vec<bool> {
        if self.goes_backwards { self.run(texts, word_from_end) } else { self.run(texts, word_from_start) }
    }

    fn run(&self, texts: Bytes<'_>, load: impl Fn(&[u8], &Range<usize>, usize) -> u64) -> Vec<bool> {
        let data = texts.data.as_slice();
        let rows = texts.rows();
        let mut found = Vec::with_capacity(rows + ROWS_AT_ONCE);
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            // The last group is filled up with copies of the last row.
            let ranges: [_; ROWS_AT_ONCE] = std::array::from_fn(|index| texts.range((first + index).min(rows - 1)));
            let longest = ranges.iter().map(|range| range.len()).max().unwrap_or(0);
            let mut states = [usize::from(START) << 8; ROWS_AT_ONCE];
            for done in (0..longest).step_by(WORD) {
                let mut words = [[0; WORD]; ROWS_AT_ONCE];
                for (word, range) in words.iter_mut().zip(&ranges) {
                    let padding = PADDING_AFTER[range.len().saturating_sub(done).min(WORD)];
                    *word = (load(data, range, done) | padding).to_le_bytes();
                }
                for at in 0..WORD {
                    for (state, word) in states.iter_mut().zip(&words) {
                        *state = self.transitions[(*state | usize::from(word[at])) % TRANSITIONS].into();
                    }
                }
                let all_are_decided = states.iter().fold(0, |all, state| all | state) >> 8 < START.into();
                if all_are_decided {
                    break;
                }
            }
            found.extend(states.map(|state| self.is_accepting[state >> 8]));
        }
        found.truncate(rows);
        found
    }
}

/// The next bytes of a text after `skipped`, with the first in the lowest bits.
#[inline(always)]
fn word_from_start(data: &[u8], text: &Range<usize>, skipped: usize) -> u64 {
    u64::from_le_bytes(simd::padded(&data[data.len().min(text.start + skipped)..]))
}

/// Like [`word_from_start`], reading backwards from the end.
#[inline(always)]
fn word_from_end(data: &[u8], text: &Range<usize>, skipped: usize) -> u64 {
    let end = text.end.saturating_sub(skipped);
    let word = u64::from_be_bytes(simd::padded(&data[end.saturating_sub(WORD)..]));
    word.unbounded_shr(8 * WORD.saturating_sub(end) as u32)
}
