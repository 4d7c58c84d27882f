//! Writes a parsed Java pattern in the syntax of Rust's engines.
//!
//! Java's `$`, multiline `^` and `\b` need look-around to be exact, which only a backtracking engine has. On most texts
//! the native anchors give the same answers, so a pattern has a linear form too, and [`Hazards`] says when it is wrong.

use std::fmt::Write;

use regex_syntax::hir::ClassUnicode;

use super::syntax::{Anchor, Node, Syntax};

const TERMINATORS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";
// A combining mark counts as part of the word whose letter or digit it follows.
const AFTER_WORD: &str = r"(?:(?<=[0-9A-Z_a-z])|(?<=[\p{L}\p{Nd}]\p{Mn}+))";
const BEFORE_WORD: &str = r"(?:(?=[0-9A-Z_a-z])|(?=\p{Mn})(?<=[\p{L}\p{Nd}]\p{Mn}*))";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Linear,
    /// Without the anchors that have hazards, so that on any text it matches wherever the exact form does.
    Loose,
    Exact,
}

/// The kinds of text on which a pattern's linear form is not exact.
#[derive(Clone, Copy, Default)]
pub(super) struct Hazards {
    /// The pattern has look-around, backreferences or atomic groups.
    pub every_text: bool,
    /// The pattern has `\G`, which is among those.
    pub previous_end: bool,
    final_terminator: bool,
    lines: bool,
    combining_marks: bool,
}

impl Hazards {
    #[inline(always)]
    pub(super) fn are_in(self, text: &str) -> bool {
        self.every_text
            || self.final_terminator && text.ends_with(TERMINATORS)
            || self.lines && (text.is_empty() || text.ends_with('\n') || text.contains(&TERMINATORS[1..]))
            || self.combining_marks && !text.is_ascii() && text.contains(crate::unicode::is_nonspacing_mark)
    }
}

pub(super) fn translate(syntax: &Syntax, form: Form) -> (String, Hazards) {
    let mut writer = Writer { out: String::new(), form, groups: syntax.groups, hazards: Hazards::default() };
    writer.node(&syntax.root);
    (writer.out, writer.hazards)
}

struct Writer {
    out: String,
    form: Form,
    groups: usize,
    hazards: Hazards,
}

impl Writer {
    fn node(&mut self, node: &Node) {
        match node {
            Node::Set(set) => self.set(set),
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.node(node)),
            Node::Alternatives(branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.out.push_str(if index == 0 { "(?:" } else { "|" });
                    self.node(branch);
                }
                self.out.push(')');
            }
            Node::Capture(_, node) => self.group("", node),
            // The backtracking engine refuses to repeat what has no width.
            Node::Repeat { node, min: 0, .. } if has_no_width(node) => {
                self.group("?:(?:", node);
                self.out.push_str("|)");
            }
            Node::Repeat { node, .. } if has_no_width(node) => self.node(node),
            Node::Repeat { node, min, max, greedy } => {
                match **node {
                    Node::Set(_) | Node::Capture(..) | Node::Alternatives(_) => self.node(node),
                    _ => self.group("?:", node),
                }
                let max = max.map(|max| max.to_string()).unwrap_or_default();
                _ = write!(self.out, "{{{min},{max}}}{}", if *greedy { "" } else { "?" });
            }
            Node::Special(opening, node) => {
                self.hazards.every_text = true;
                self.group(opening, node);
            }
            Node::Backreference { group, .. } if *group > self.groups => self.out.push_str(NOTHING),
            Node::Backreference { group, ignore_case } => {
                self.hazards.every_text = true;
                _ = write!(self.out, "(?{}:\\{group})", if *ignore_case { "i" } else { "" });
            }
            Node::Anchor(anchor) => self.anchor(*anchor),
        }
    }

    fn group(&mut self, opening: &str, node: &Node) {
        _ = write!(self.out, "({opening}");
        self.node(node);
        self.out.push(')');
    }

    fn set(&mut self, set: &ClassUnicode) {
        match set.ranges() {
            [] => self.out.push_str(NOTHING),
            [only] if only.start() == only.end() => _ = write!(self.out, r"\x{{{:x}}}", u32::from(only.start())),
            ranges => {
                self.out.push('[');
                for range in ranges {
                    _ = write!(self.out, r"\x{{{:x}}}-\x{{{:x}}}", u32::from(range.start()), u32::from(range.end()));
                }
                self.out.push(']');
            }
        }
    }

    fn anchor(&mut self, anchor: Anchor) {
        let boundary;
        let (linear, exact) = match anchor {
            Anchor::Start => (r"\A", r"\A"),
            Anchor::End => (r"\z", r"\z"),
            // At a bare `\G` that fails, the engine gives up the whole search, even in a look-behind.
            Anchor::PreviousMatchEnd => ("", r"(?!(?!\G))"),
            Anchor::LastLineEnd { unix: true } => (r"\z", r"(?=\n?\z)"),
            Anchor::LastLineEnd { .. } => (r"\z", r"(?:(?=(?:\r\n|[\r\x{85}\x{2028}\x{2029}])?\z)|(?<!\r)(?=\n\z))"),
            Anchor::LineStart { unix: true } => ("(?m:^)", r"(?m:^)(?!\z)"),
            Anchor::LineStart { .. } => ("(?m:^)", r"(?:\A|(?<=[\n\x{85}\x{2028}\x{2029}])|(?<=\r)(?!\n))(?!\z)"),
            Anchor::LineEnd { unix: true } => ("(?m:$)", "(?m:$)"),
            Anchor::LineEnd { .. } => ("(?m:$)", r"(?:\z|(?=[\r\x{85}\x{2028}\x{2029}])|(?<!\r)(?=\n))"),
            Anchor::WordBoundary { negated: false, unicode: true } => (r"\b", r"\b"),
            Anchor::WordBoundary { negated: true, unicode: true } => (r"\B", r"\B"),
            Anchor::WordBoundary { negated, .. } => {
                let edge = format!("{AFTER_WORD}(?!{BEFORE_WORD})|(?!{AFTER_WORD}){BEFORE_WORD}");
                boundary = format!("(?{}{edge})", if negated { '!' } else { ':' });
                (if negated { r"(?-u:\B)" } else { r"(?-u:\b)" }, boundary.as_str())
            }
        };
        match anchor {
            Anchor::PreviousMatchEnd => (self.hazards.every_text, self.hazards.previous_end) = (true, true),
            Anchor::LastLineEnd { .. } => self.hazards.final_terminator = true,
            Anchor::LineStart { .. } | Anchor::LineEnd { .. } => self.hazards.lines = true,
            Anchor::WordBoundary { unicode: false, .. } => self.hazards.combining_marks = true,
            _ => {}
        }
        self.out.push_str(match self.form {
            Form::Exact => exact,
            Form::Loose if exact != linear => "",
            _ => linear,
        });
    }
}

fn has_no_width(node: &Node) -> bool {
    match node {
        Node::Anchor(_) => true,
        Node::Special(opening, _) => *opening != "?>",
        Node::Sequence(nodes) => nodes.iter().all(has_no_width),
        Node::Repeat { node, .. } => has_no_width(node),
        _ => false,
    }
}
