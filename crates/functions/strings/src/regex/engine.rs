//! Compiles a pattern and searches with it.
//!
//! Each text goes to the cheapest of three engines that is exact for it: a [`Chain`], the linear-time engine of
//! `regex-automata`, or the backtracking one of `fancy-regex`. The last two are compiled when first needed.

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use regex_automata::util::pool::{Pool, PoolGuard};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};

use super::chain::Chain;
use super::syntax::{self, Syntax};
use super::table::Table;
use super::translate::{Form, Hazards, translate};
use super::{RegexError, Slot};
use crate::text::Text;

const BACKTRACK_LIMIT: usize = 10_000_000;
const SIZE_LIMIT: usize = 64 << 20;

type NewCache = fn() -> Option<meta::Cache>;

/// A compiled pattern, to be shared between threads.
pub(crate) struct Regex {
    syntax: Syntax,
    hazards: Hazards,
    chain: Option<Chain>,
    linear: OnceLock<Result<meta::Regex, RegexError>>,
    table: OnceLock<Option<Table>>,
    loose: OnceLock<Result<meta::Regex, RegexError>>,
    exact: OnceLock<Result<fancy_regex::Regex, RegexError>>,
    /// Like `exact`, for a match that must start after the place where the search does.
    later: OnceLock<Result<fancy_regex::Regex, RegexError>>,
    caches: Pool<Option<meta::Cache>, NewCache>,
    splits_pairs: OnceLock<bool>,
}

impl Regex {
    pub(crate) fn new(pattern: &str) -> Result<Self, RegexError> {
        let syntax = syntax::parse(pattern)?;
        Ok(Self {
            hazards: translate(&syntax, Form::Linear).1,
            chain: Chain::new(&syntax.root),
            syntax,
            linear: OnceLock::new(),
            table: OnceLock::new(),
            loose: OnceLock::new(),
            exact: OnceLock::new(),
            later: OnceLock::new(),
            caches: Pool::new(|| None),
            splits_pairs: OnceLock::new(),
        })
    }

    /// The number of capturing groups, the whole match not counted.
    pub(crate) fn groups(&self) -> usize {
        self.syntax.groups
    }

    pub(super) fn group_named(&self, name: &str) -> Option<usize> {
        self.syntax.names.iter().find(|(known, _)| known == name).map(|&(_, group)| group)
    }

    /// The text, if the pattern matches just one, which is not empty.
    pub(crate) fn literal(&self) -> Option<&[u8]> {
        self.chain.as_ref()?.literal()
    }

    /// Scratch space for many searches, which find the groups up to `last_group`. Fewer groups are faster.
    pub(crate) fn searcher(&self, last_group: usize) -> Searcher<'_> {
        Searcher {
            regex: self,
            chain: self.chain.as_ref().filter(|chain| chain.is_best(last_group > 0)),
            cache: self.caches.get(),
            slots: vec![None; 2 * (self.groups() + 1)],
            wanted: last_group.min(self.groups()) + 1,
            gave_up: None,
        }
    }

    /// The way to test many texts at once, if there is one. It is wrong for those that need backtracking.
    pub(super) fn table(&self) -> Option<&Table> {
        let build = || (!self.hazards.every_text).then(|| Table::new(&translate(&self.syntax, Form::Linear).0))?;
        self.table.get_or_init(build).as_ref()
    }

    #[inline(always)]
    pub(super) fn needs_backtracking(&self, text: &str) -> bool {
        self.hazards.are_in(text)
    }

    fn linear(&self, form: Form) -> Result<&meta::Regex, RegexError> {
        let build = || {
            let config = meta::Config::new().nfa_size_limit(Some(SIZE_LIMIT));
            meta::Builder::new().configure(config).build(&translate(&self.syntax, form).0).map_err(too_complex)
        };
        if form == Form::Loose { &self.loose } else { &self.linear }.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    fn exact(&self, starts_later: bool) -> Result<&fancy_regex::Regex, RegexError> {
        let build = || {
            let guard = if starts_later { r"(?!\G)" } else { "" };
            let pattern = format!("{guard}(?:{})", translate(&self.syntax, Form::Exact).0);
            let mut builder = fancy_regex::RegexBuilder::new(&pattern);
            builder.backtrack_limit(BACKTRACK_LIMIT).delegate_size_limit(SIZE_LIMIT).build().map_err(too_complex)
        };
        if starts_later { &self.later } else { &self.exact }.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// Whether the pattern matches the empty text between the two UTF-16 halves of a character.
    fn splits_pairs(&self) -> bool {
        *self.splits_pairs.get_or_init(|| {
            let mut searcher = self.searcher(0);
            let middle = '\u{FFFF}'.len_utf8();
            searcher.find_from("\u{FFFF}\u{FFFF}", middle).is_ok_and(|found| found == Some(middle..middle))
        })
    }
}

pub(crate) struct Searcher<'r> {
    regex: &'r Regex,
    chain: Option<&'r Chain>,
    cache: PoolGuard<'r, Option<meta::Cache>, NewCache>,
    slots: Vec<Slot>,
    wanted: usize,
    /// Why a search gave up, if one did. That takes long, so the later rows of the batch do not try again.
    gave_up: Option<RegexError>,
}

#[derive(Clone, Copy)]
enum Engine<'r> {
    Chain(&'r Chain),
    Linear,
    Backtracking,
    /// Backtracking for a pattern with `\G`, after an empty match at this place. That is where `\G` still is.
    After(usize),
}

impl<'r> Searcher<'r> {
    #[inline]
    pub(crate) fn find(&mut self, text: &str) -> Result<Option<Range<usize>>, RegexError> {
        self.find_from(text, 0)
    }

    /// Unlike [`find`](Self::find), this need not learn where the match starts or ends.
    #[inline]
    pub(crate) fn is_match(&mut self, text: &str) -> Result<bool, RegexError> {
        match self.engine_for(text) {
            Engine::Linear => {
                let engine = self.regex.linear(Form::Linear)?;
                let cache = self.cache.get_or_insert_with(|| engine.create_cache());
                Ok(engine.search_half_with(cache, &Input::new(text).earliest(true)).is_some())
            }
            engine => Ok(self.search(text, 0, engine)?.is_some()),
        }
    }

    /// Where a group of the last match is; `None` if it took no part in the match.
    #[inline]
    pub(crate) fn group(&self, group: usize) -> Option<Range<usize>> {
        Some(self.slots[2 * group]?.get()..self.slots[2 * group + 1]?.get())
    }

    /// Calls `each` for every match, with the text since the one before. Returns the text after the last match that
    /// `each` accepted.
    #[inline]
    pub(crate) fn for_each(
        &mut self,
        text: &str,
        mut each: impl FnMut(Gap, &Self) -> ControlFlow<()>,
    ) -> Result<Gap, RegexError> {
        let mut engine = self.engine_for(text);
        let (mut from, mut done, mut after_half) = (0, 0, false);
        // The character whose halves the next empty match may fall between.
        let mut pair = None;
        loop {
            let (found, before_half) = match pair.take() {
                Some(at) => {
                    self.slots.fill(NonMaxUsize::new(at));
                    (at..at + 4, true)
                }
                None if from > text.len() => break,
                None => match self.search(text, from, engine)? {
                    Some(found) => (found, false),
                    None => break,
                },
            };
            if each(Gap { after_half, range: done..found.start, before_half }, self).is_break() {
                break;
            }
            (from, done, after_half) = (found.end, found.end, before_half);
            if self.regex.hazards.previous_end {
                engine = if found.is_empty() { Engine::After(from) } else { Engine::Backtracking };
            }
            if found.is_empty() {
                // Java moves on by one UTF-16 unit, which may be half of a character.
                let width = text[from..].chars().next().map_or(1, char::len_utf8);
                pair = (width == 4 && self.regex.splits_pairs()).then_some(from);
                from += width;
            }
        }
        Ok(Gap { after_half, range: done..text.len(), before_half: false })
    }

    #[inline(always)]
    fn find_from(&mut self, text: &str, from: usize) -> Result<Option<Range<usize>>, RegexError> {
        self.search(text, from, self.engine_for(text))
    }

    #[inline(always)]
    fn engine_for(&self, text: &str) -> Engine<'r> {
        match self.chain {
            _ if self.regex.needs_backtracking(text) => Engine::Backtracking,
            Some(chain) if chain.can_search(text) => Engine::Chain(chain),
            _ => Engine::Linear,
        }
    }

    #[inline(always)]
    fn search(&mut self, text: &str, from: usize, engine: Engine) -> Result<Option<Range<usize>>, RegexError> {
        let is_found = match engine {
            Engine::Chain(chain) if let Some(is_found) = chain.find(text.as_bytes(), from, &mut self.slots) => is_found,
            Engine::Backtracking => self.backtrack(text, from, false)?,
            Engine::After(place) => self.backtrack(text, place, true)?,
            _ => self.scan(text, from)?,
        };
        Ok(if is_found { self.group(0) } else { None })
    }

    fn scan(&mut self, text: &str, from: usize) -> Result<bool, RegexError> {
        let engine = self.regex.linear(Form::Linear)?;
        let cache = self.cache.get_or_insert_with(|| engine.create_cache());
        let slots = &mut self.slots[..2 * self.wanted];
        slots.fill(None);
        Ok(engine.search_slots_with(cache, &Input::new(text).range(from..), slots).is_some())
    }

    fn backtrack(&mut self, text: &str, mut from: usize, starts_later: bool) -> Result<bool, RegexError> {
        // In a long text, backtracking can take the square of its length to find that there is no match.
        const LONG: usize = 256;
        if !self.regex.hazards.every_text && text.len() > LONG {
            let Some(first) = self.regex.linear(Form::Loose)?.search(&Input::new(text).range(from..)) else {
                return Ok(false);
            };
            from = first.start();
        }
        let engine = self.gave_up.clone().map_or_else(|| self.regex.exact(starts_later), Err)?;
        let mut give_up = |cause: fancy_regex::Error| self.gave_up.insert(too_complex(cause)).clone();
        let mut save = |group: usize, found: Option<fancy_regex::Match>| {
            self.slots[2 * group] = found.and_then(|found| NonMaxUsize::new(found.start()));
            self.slots[2 * group + 1] = found.and_then(|found| NonMaxUsize::new(found.end()));
        };
        if self.wanted == 1 {
            save(0, engine.find_from_pos(text, from).map_err(&mut give_up)?);
        } else {
            let groups = engine.captures_from_pos(text, from).map_err(&mut give_up)?;
            (0..self.wanted).for_each(|group| save(group, groups.as_ref().and_then(|groups| groups.get(group))));
        }
        Ok(self.slots[0].is_some())
    }
}

/// The text between two matches. Where a match fell inside a character, each half of it becomes `?`, as in Java.
pub(crate) struct Gap {
    after_half: bool,
    range: Range<usize>,
    before_half: bool,
}

impl Gap {
    #[inline(always)]
    pub(crate) fn write(&self, text: Text, out: &mut Vec<u8>) {
        if self.after_half {
            out.push(b'?');
        }
        text.write::<32>(self.range.clone(), out);
        if self.before_half {
            out.push(b'?');
        }
    }

    /// The gap for a caller that puts nothing between the halves of a character, which then stays whole.
    #[inline]
    pub(crate) fn rejoined(self) -> Gap {
        let start = self.range.start - if self.after_half { char::MAX.len_utf8() } else { 0 };
        Gap { after_half: false, range: start..self.range.end, before_half: false }
    }

    /// Whether it lies between the start of the text and a match that starts there too.
    pub(crate) fn is_before_start(&self) -> bool {
        self.range.end == 0 && !self.before_half
    }
}

fn too_complex(cause: impl fmt::Display) -> RegexError {
    RegexError::TooComplex(cause.to_string())
}
