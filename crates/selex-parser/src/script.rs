//! Scripts to statements.

use std::ops::Range;

use crate::lexer::{Token, code_tokens};

/// Where the statements of a script are, without their semicolons and the comments around them.
pub fn split_script(text: &str) -> Vec<Range<usize>> {
    code_tokens(text)
        .split(|token| is_semicolon(text, token))
        .filter_map(|tokens| Some(tokens.first()?.range.start..tokens.last()?.range.end))
        .collect()
}

/// Whether a shell can run `text` now: it ends in a semicolon, or holds only comments.
pub fn is_complete(text: &str) -> bool {
    code_tokens(text).last().is_none_or(|token| is_semicolon(text, token))
}

fn is_semicolon(text: &str, token: &Token) -> bool {
    &text[token.range.clone()] == ";"
}
