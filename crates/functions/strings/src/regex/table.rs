//! Tests a column of short texts against a small automaton, several rows side by side.
//!
//! One text by itself waits for each step before the next, and its end is a branch that the processor misses.

use std::ops::Range;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::Look;
use selex_types::layout::Bytes;

const LANES: usize = 8;
/// The two states that no byte leads out of, and the first one.
const FAILED: u8 = 0;
const FOUND: u8 = 1;
const START: u8 = 2;
/// No text has this byte, so it can stand for those past the end. It leaves each state as it is.
const PADDING: u8 = 0xFF;
/// A word that has it from each place on.
const PADDING_FROM: [u64; 9] = [!0, !0 << 8, !0 << 16, !0 << 24, !0 << 32, !0 << 40, !0 << 48, !0 << 56, 0];

pub(super) struct Table {
    /// By state and byte. A state stands in the high byte of an entry, so that the next index is one step away.
    next: Box<[u16; 1 << 16]>,
    /// Whether a text that ends in each state matches.
    matches: Vec<bool>,
    /// A pattern that is tied to the end of the text reads it from there.
    goes_backwards: bool,
}

impl Table {
    /// The table for a pattern in Rust's syntax, if it has few enough states.
    pub(super) fn new(pattern: &str) -> Option<Table> {
        let hir = regex_syntax::parse(pattern).ok()?;
        let goes_backwards = hir.properties().look_set_suffix().contains(Look::End);
        let config = thompson::Config::new().nfa_size_limit(Some(1 << 16)).which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(config.reverse(goes_backwards)).build_from_hir(&hir).ok();
        // An empty match could lie inside a character, which only a whole search knows to pass over.
        let nfa = nfa.filter(|nfa| !nfa.has_empty())?;
        // A full cache is then an error, and does not give the states other numbers.
        let dfa =
            DFA::builder().configure(DFA::config().minimum_cache_clear_count(Some(0))).build_from_nfa(nfa).ok()?;
        let mut cache = dfa.create_cache();
        let mut states = vec![dfa.start_state(&mut cache, &start::Config::new()).ok()?];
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
        let mut next: Vec<u16> = next.into_iter().flatten().map(|state| u16::from(state) << 8).collect();
        next.resize(1 << 16, 0);
        Some(Table { next: next.try_into().ok()?, matches, goes_backwards })
    }

    /// For each of `texts`, whether the pattern matches anywhere in it.
    pub(super) fn test(&self, texts: Bytes<'_>) -> Vec<bool> {
        if self.goes_backwards { self.walk(texts, word_from_end) } else { self.walk(texts, word_from_start) }
    }

    fn walk(&self, texts: Bytes<'_>, word: impl Fn(&[u8], &Range<usize>, usize) -> u64) -> Vec<bool> {
        let (data, rows) = (texts.data.as_slice(), texts.rows());
        let mut found = Vec::with_capacity(rows + LANES);
        for first in (0..rows).step_by(LANES) {
            let ranges: [_; LANES] = std::array::from_fn(|lane| texts.range((first + lane).min(rows - 1)));
            let mut states = [usize::from(START) << 8; LANES];
            for done in (0..ranges.iter().map(|range| range.len()).max().unwrap_or(0)).step_by(8) {
                let mut words = [[0; 8]; LANES];
                for (bytes, range) in words.iter_mut().zip(&ranges) {
                    *bytes =
                        (word(data, range, done) | PADDING_FROM[range.len().saturating_sub(done).min(8)]).to_le_bytes();
                }
                for at in 0..8 {
                    for (state, word) in states.iter_mut().zip(&words) {
                        *state = self.next[(*state | usize::from(word[at])) % (1 << 16)].into();
                    }
                }
                if states.iter().fold(0, |all, state| all | state) >> 8 < START.into() {
                    break;
                }
            }
            found.extend(states.map(|state| self.matches[state >> 8]));
        }
        found.truncate(rows);
        found
    }
}

#[inline(always)]
fn word_from_start(data: &[u8], text: &Range<usize>, skipped: usize) -> u64 {
    u64::from_le_bytes(selex_types::simd::padded(&data[data.len().min(text.start + skipped)..]))
}

#[inline(always)]
fn word_from_end(data: &[u8], text: &Range<usize>, skipped: usize) -> u64 {
    let end = text.end.saturating_sub(skipped);
    let word = u64::from_be_bytes(selex_types::simd::padded(&data[end.saturating_sub(8)..]));
    word.unbounded_shr(8 * 8usize.saturating_sub(end) as u32)
}
