//! Text to tokens with byte spans.
//!
//! sqlparser's tokenizer finds the words, strings, quoted names and comments. But it reads numbers and operators by
//! other dialects' rules (`1Y`, `a[0]._1`, `a||/*c*/b`), and it counts characters and not bytes. So it is given a mask
//! of the text, which has one plain ASCII character for each byte and keeps only what delimits those tokens. Spark's
//! numbers and operators are then read here from the real text. That makes three linear passes in all.

use std::any::TypeId;
use std::ops::Range;

use sqlparser::dialect::{BigQueryDialect, Dialect};
use sqlparser::tokenizer::{Token as MaskToken, Tokenizer, Whitespace};

/// One mask_token of SQL text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

/// What a [`Token`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or a name.
    Word,
    /// A name in backticks.
    QuotedName,
    /// A number, with its suffix.
    Number,
    /// A string, with its quotes.
    String,
    /// An operator or a punctuation mark.
    Symbol,
    /// `-- ...` or `/* ... */`.
    Comment,
    /// A string, quoted name or comment that the text ends in.
    Unclosed,
}

/// Longest first. `>>` is left to the parser, as it also closes two types.
const OPERATORS: [&str; 14] = ["<=>", "<=", ">=", "<>", "!=", "!<", "!>", "==", "=>", "->", "::", "||", "|>", "<<"];

/// Every token of `text`, comments too. Any text has tokens, so that a shell can highlight half a statement.
pub fn tokenize(text: &str) -> Vec<Token> {
    let mask = mask(text);
    let mut mask_tokens = Vec::with_capacity(text.len().min(1024) / 2 + 1);
    let closed =
        Tokenizer::new(&MaskDialect, &mask).with_unescape(false).tokenize_with_location_into_buf(&mut mask_tokens);

    let mut tokens: Vec<Token> = Vec::with_capacity(mask_tokens.len());
    let mut line = 1;
    let mut line_start = 0;
    let mut end = 0;
    for mask_token in &mask_tokens {
        // The tokenizer gives a line and a column, and a column of the mask is a byte.
        for _ in line..mask_token.span.end.line {
            line_start += mask[line_start..].find('\n').map_or(0, |at| at + 1);
        }
        line = mask_token.span.end.line;
        let start = end;
        end = line_start + mask_token.span.end.column as usize - 1;
        // A number or an operator may have taken in this token of the mask already.
        if tokens.last().is_some_and(|last| start < last.range.end) {
            continue;
        }
        if matches!(mask_token.token, MaskToken::Whitespace(Whitespace::Space | Whitespace::Newline)) {
            continue;
        }
        let rest = &text[start..];
        let (kind, len) = match (&mask_token.token, rest.as_bytes()[0]) {
            (MaskToken::Whitespace(_), _) => (TokenKind::Comment, end - start),
            (_, b'0'..=b'9' | b'.') if let Some(len) = number_len(rest) => (TokenKind::Number, len),
            (_, b'`') => (TokenKind::QuotedName, end - start),
            (MaskToken::Word(_), _) => (TokenKind::Word, end - start),
            (MaskToken::Comma | MaskToken::Minus | MaskToken::Div | MaskToken::Mul | MaskToken::Backslash, _) => {
                (TokenKind::Symbol, symbol_len(rest))
            }
            _ => (TokenKind::String, end - start),
        };
        tokens.push(Token { kind, range: start..start + len });
    }
    if closed.is_err() {
        tokens.push(Token { kind: TokenKind::Unclosed, range: end..text.len() });
    }
    tokens
}

/// The tokens that are not comments.
pub(crate) fn code_tokens(text: &str) -> Vec<Token> {
    let mut tokens = tokenize(text);
    tokens.retain(|token| token.kind != TokenKind::Comment);
    tokens
}

/// `text` with all but its quotes, comments, spaces and word boundaries blanked out, byte for byte.
fn mask(text: &str) -> String {
    let mut mask = String::with_capacity(text.len());
    for c in text.chars() {
        let blank = match c {
            '\'' | '"' | '`' | '\\' | '-' | '/' | '*' | 'r' | 'R' => c,
            // A backslash carries a `--` comment on to the next line.
            '\n' if mask.ends_with('\\') => ' ',
            '\n' | '\r' => '\n',
            _ if is_word_part(c) => 'z',
            _ if c.is_whitespace() => ' ',
            _ => ',',
        };
        mask.extend(std::iter::repeat_n(blank, c.len_utf8()));
    }
    mask
}

/// The length of the number that `text` starts with. `1a` and `1e` are names, and `1.5a` is three tokens.
fn number_len(source: &str) -> Option<usize> {
    let text = source.as_bytes();
    let digits_end = |from: usize| from + text[from..].iter().take_while(|c| c.is_ascii_digit()).count();
    // These three are where the whole digits, the mantissa and the exponent end.
    let whole = digits_end(0);
    let mantissa = if text.get(whole) == Some(&b'.') { digits_end(whole + 1) } else { whole };
    if whole == 0 && mantissa == 1 {
        return None;
    }
    let exponent = match text[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits_end(mantissa + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits_end(mantissa + 2),
        _ => mantissa,
    };
    let suffix = source[exponent..].find(|c| !is_word_part(c)).unwrap_or(text.len() - exponent);
    match text[exponent..exponent + suffix] {
        [] | [b'd' | b'D' | b'f' | b'F'] | [b'b' | b'B', b'd' | b'D'] => Some(exponent + suffix),
        [b'y' | b'Y' | b's' | b'S' | b'l' | b'L'] if exponent == whole => Some(exponent + 1),
        _ => (whole > 0 && mantissa > whole).then_some(whole),
    }
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn symbol_len(text: &str) -> usize {
    match OPERATORS.iter().find(|operator| text.starts_with(**operator)) {
        Some(operator) => operator.len(),
        None => text.ceil_char_boundary(1),
    }
}

/// The rules by which the mask is tokenized.
#[derive(Debug)]
struct MaskDialect;

impl Dialect for MaskDialect {
    /// The tokenizer reads raw strings (`r'\d'`) only for this dialect.
    fn dialect(&self) -> TypeId {
        TypeId::of::<BigQueryDialect>()
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_ascii_alphabetic()
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_ascii_alphabetic()
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        c == '`'
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        true
    }

    fn supports_nested_comments(&self) -> bool {
        true
    }
}
