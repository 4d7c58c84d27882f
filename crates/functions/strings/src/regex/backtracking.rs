//! Searches by backtracking, with `fancy-regex`, for what an automaton cannot match: look-around, backreferences and
//! atomic groups.
//!
//! Backtracking can take exponential time, so a search has a budget of steps, which grows with the text. Three things
//! keep ordinary patterns within it on a long text:
//!
//! - A prefilter, the pattern relaxed to a regular one, finds in linear time where a match can first begin, if at all.
//! - A pattern that starts with a run, such as `.*` or `\w+`, is not tried again inside a run where it has failed.
//! - On a very long text, a run goes forward in blocks, so that it does not leave an open choice for each character.

use std::sync::OnceLock;

use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};

use super::syntax::{Node, Syntax};
use super::translate::{Form, set_source, translate};
use super::{MAX_COMPILED_BYTES, RegexError, Slot, compile_linear};

/// The steps that a search may take in a text of up to `max_text` bytes.
struct Budget {
    max_text: usize,
    /// For a pattern whose time is polynomial. This allows for the square of a text's length, up to about 50 KB.
    steps: usize,
    /// For a pattern whose time may be exponential. This is less, so that such a search is refused soon.
    steps_if_exponential: usize,
}

/// `fancy-regex` fixes the budget when it compiles a pattern, so there are only a few, each compiled when needed.
const BUDGETS: [Budget; 4] = [
    Budget { max_text: SHORT_TEXT, steps: 10_000_000, steps_if_exponential: 10_000_000 },
    Budget { max_text: 8 << 10, steps: 200_000_000, steps_if_exponential: 50_000_000 },
    Budget { max_text: VERY_LONG_TEXT, steps: 2_000_000_000, steps_if_exponential: 100_000_000 },
    Budget { max_text: usize::MAX, steps: 2_000_000_000, steps_if_exponential: 200_000_000 },
];
/// Up to this length, a prefilter costs more than it saves.
const SHORT_TEXT: usize = 256;
/// Beyond this length, runs could fill the engine's stack, which has room for a million choices.
const VERY_LONG_TEXT: usize = 256 << 10;

/// What the compiled form of a pattern depends on, besides the length of the text.
#[derive(Clone, Copy)]
pub(super) struct Options {
    /// Whether Rust's own `^` and `$` are exact for the text. With them, more of a pattern runs as an automaton.
    pub native_line_anchors: bool,
    /// Whether the match must begin after the place where the search does, which is where `\G` matches.
    pub starts_later: bool,
}

type Lazy<T> = OnceLock<Result<T, RegexError>>;

/// The compiled forms of one pattern, each made when it is first needed.
#[derive(Default)]
pub(super) struct Backtracker {
    prefilter: Lazy<meta::Regex>,
    /// By budget, and then by the two [`Options`].
    programs: [[[Lazy<Box<fancy_regex::Regex>>; 2]; 2]; BUDGETS.len()],
}

impl Backtracker {
    /// Whether there is a match from `from` on. It fills in as many groups as `slots` has room for.
    pub(super) fn search(
        &self,
        syntax: &Syntax,
        options: Options,
        text: &str,
        mut from: usize,
        slots: &mut [Slot],
    ) -> Result<bool, RegexError> {
        // Skipping text would move `\G`. A prefilter that is too large to compile is done without.
        if text.len() > SHORT_TEXT
            && !syntax.has_previous_match_end
            && let Ok(prefilter) = self.prefilter.get_or_init(|| compile_linear(&translate(syntax, Form::Relaxed)))
        {
            let Some(candidate) = prefilter.search(&Input::new(text).range(from..)) else { return Ok(false) };
            from = candidate.start();
        }
        let program = self.program(syntax, options, text.len())?;
        let (groups, _) = slots.as_chunks_mut::<2>();
        if let [whole] = groups {
            *whole = bounds(program.find_from_pos(text, from).map_err(RegexError::too_complex)?);
            return Ok(whole[0].is_some());
        }
        let Some(captures) = program.captures_from_pos(text, from).map_err(RegexError::too_complex)? else {
            return Ok(false);
        };
        for (number, group) in groups.iter_mut().enumerate() {
            *group = bounds(captures.get(number));
        }
        Ok(true)
    }

    fn program(&self, syntax: &Syntax, options: Options, length: usize) -> Result<&fancy_regex::Regex, RegexError> {
        let tier = BUDGETS.partition_point(|budget| budget.max_text < length);
        let program = &self.programs[tier][usize::from(options.native_line_anchors)][usize::from(options.starts_later)];
        program.get_or_init(|| compile(syntax, options, &BUDGETS[tier]).map(Box::new)).as_deref().map_err(Clone::clone)
    }
}

fn compile(syntax: &Syntax, options: Options, budget: &Budget) -> Result<fancy_regex::Regex, RegexError> {
    let form = Form::Backtracking {
        native_line_anchors: options.native_line_anchors,
        runs_in_blocks: budget.max_text > VERY_LONG_TEXT,
    };
    let mut guard = String::new();
    if options.starts_later {
        guard = r"(?!\G)".to_owned();
    } else if budget.max_text > SHORT_TEXT
        && let Some(set) = leading_run(syntax)
    {
        // A match that began inside the run would also match from one character earlier, which was tried first.
        guard = format!(r"(?!(?<={set})(?!\G))");
    }
    let steps = if may_be_exponential(&syntax.root) { budget.steps_if_exponential } else { budget.steps };
    let mut builder = fancy_regex::RegexBuilder::new(&format!("{guard}(?:{})", translate(syntax, form)));
    builder.backtrack_limit(steps).delegate_size_limit(MAX_COMPILED_BYTES).build().map_err(RegexError::too_complex)
}

fn bounds(found: Option<fancy_regex::Match>) -> [Slot; 2] {
    match found {
        Some(found) => [NonMaxUsize::new(found.start()), NonMaxUsize::new(found.end())],
        None => [None, None],
    }
}

/// The set of the unbounded run that starts the pattern, if nothing later depends on where that run began.
fn leading_run(syntax: &Syntax) -> Option<String> {
    if syntax.has_previous_match_end || syntax.root.contains(&|node| matches!(node, Node::Backreference { .. })) {
        return None;
    }
    let mut first = &syntax.root;
    loop {
        first = match first {
            Node::Sequence(nodes) => nodes.first()?,
            Node::Capture(_, node) => node,
            Node::Repeat { node, max: None, .. } if let Node::Set(set) = &**node => return Some(set_source(set)),
            _ => return None,
        };
    }
}

/// Whether the pattern repeats something that itself has choices, as `(a*)*` and `(a|ab)+` do.
fn may_be_exponential(root: &Node) -> bool {
    let is_choice = |node: &Node| match node {
        Node::Alternatives(_) => true,
        Node::Repeat { min, max, .. } => Some(*min) != *max,
        _ => false,
    };
    root.contains(
        &|node| matches!(node, Node::Repeat { node, max, .. } if *max != Some(1) && node.contains(&is_choice)),
    )
}
