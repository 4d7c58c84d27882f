//! Looks at the first lines of a file: what they hold, and which separator splits them.
//!
//! Each usual separator is tried on the same sample, and the one that gives the most lines the same number of fields
//! wins. A header or a schema must confirm any separator but the default one. Where nothing does, or two separators do
//! equally well, the file is ambiguous. The cost is a few passes over 64 records.

use std::cmp::Reverse;

use super::dialect::Dialect;
use super::read::TrailingSeparator;
use super::tokenizer::{Flaw, Tokenizer};

/// The separators that are tried, the likeliest first.
pub(super) const USUAL_SEPARATORS: [&str; 4] = [",", "\t", ";", "|"];

/// How many records are looked at.
const SAMPLE: usize = 64;

/// One of the first records of a file.
pub struct Line {
    /// Its values. A missing one is empty.
    pub values: Vec<String>,
    /// Where it starts in the text.
    pub start: usize,
    /// Where the next line starts.
    pub end: usize,
    /// Whether a quote is not closed, or text follows it.
    pub has_bad_quotes: bool,
}

/// What is known of a table before its separator is.
#[derive(Clone, Copy)]
pub struct Expected {
    /// The number of columns, if a schema says it.
    pub width: Option<usize>,
    /// Whether its first line holds the names.
    pub has_header: bool,
    /// How many lines of a title may stand above it.
    pub longest_title: usize,
}

/// Two separators, each of which gives a likely reading of a file.
pub struct AmbiguousSeparator(pub [String; 2]);

/// A separator that makes a table of the first lines.
struct Candidate<'a> {
    separator: &'a str,
    width: usize,
    fit: Fit,
    /// Whether it gives at least three quarters of the lines the same width.
    splits_most: bool,
    /// Whether it is a decimal comma wherever it stands.
    is_in_numbers: bool,
    /// Whether a space always follows it in the first line, as in a sentence.
    is_in_prose: bool,
}

/// How well a separator splits the first lines. The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    splits_every_line: bool,
    even_lines: usize,
    splits_first_line: bool,
    /// A wrong separator cuts quoted values, whose quotes then stay in the text.
    quotes_left: Reverse<usize>,
}

/// The first records of `text` that are not blank.
pub fn first_lines(text: &str, dialect: &Dialect) -> Vec<Line> {
    let mut tokenizer = Tokenizer::new(text.as_bytes(), dialect);
    let mut lines = Vec::new();
    while lines.len() < SAMPLE
        && let Some(record) = tokenizer.next_line(false)
    {
        let values = tokenizer.fields.iter().map(|&field| String::from_utf8_lossy(tokenizer.value(field)).into_owned());
        lines.push(Line {
            values: values.collect(),
            start: record.range().start,
            end: tokenizer.position(),
            has_bad_quotes: record.flaw.is_some(),
        });
    }
    lines
}

/// Whether text follows a closing quote anywhere in `text`.
pub fn has_stray_quote(text: &str, dialect: &Dialect) -> bool {
    let mut tokenizer = Tokenizer::new(text.as_bytes(), dialect);
    std::iter::from_fn(|| tokenizer.next_line(false)).any(|record| record.flaw == Some(Flaw::StrayQuote))
}

/// Whether all the rows end in a separator that the header or the schema lacks, or the other way round.
///
/// One such row among others is malformed: an unquoted separator may have shifted its values.
pub fn detect_trailing_separator(lines: &[Line], expected: Expected) -> TrailingSeparator {
    let Some(first) = lines.first() else { return TrailingSeparator::None };
    let rows = if expected.has_header { &lines[1..] } else { lines };
    let width = expected.width.unwrap_or(first.values.len());
    let ends_in_separator = |line: &Line| line.values.len() > 1 && line.values.last().is_some_and(String::is_empty);
    if rows.is_empty() {
        TrailingSeparator::None
    } else if rows.iter().all(|row| row.values.len() == width + 1 && ends_in_separator(row)) {
        TrailingSeparator::InRows
    } else if expected.has_header
        && first.values.len() == width
        && ends_in_separator(first)
        && rows.iter().all(|row| row.values.len() + 1 == width)
    {
        TrailingSeparator::InHeader
    } else {
        TrailingSeparator::None
    }
}

/// The separator of the file that starts with `text`. `dialect.separator` is the default, which its extension gives.
pub fn detect_separator(text: &str, dialect: &Dialect, expected: Expected) -> Result<String, AmbiguousSeparator> {
    let default = dialect.separator.as_str();
    let ambiguous = |one: &str, other: &str| Err(AmbiguousSeparator([one.to_owned(), other.to_owned()]));
    let candidates = ranked_candidates(text, dialect, expected);
    let Some(best) = candidates.first() else { return Ok(default.to_owned()) };

    // `.tsv` says what its separator is, but `.csv` is on files of all kinds.
    let is_declared = default != ",";
    if is_declared && candidates.iter().any(|candidate| candidate.separator == default) {
        return Ok(default.to_owned());
    }

    // Nothing can confirm another separator: `1;2` with no header is two columns or one, and so is `a;b` in a `.tsv`.
    if expected.width.is_none() && (is_declared || !expected.has_header) {
        let could_be_meant = !is_declared || (expected.has_header && best.fit.splits_first_line);
        let is_prose_only = best.is_in_prose && candidates.len() == 1;
        if best.separator != default && could_be_meant && best.splits_most && !is_prose_only {
            return ambiguous(best.separator, default);
        }
        return Ok(default.to_owned());
    }

    // The header or the schema confirms the best one, unless another does as well, as in `a,b;c`.
    let Some(rival) = candidates.get(1).filter(|rival| rival.rank() == best.rank()) else {
        return Ok(best.separator.to_owned());
    };
    // Beside commas, bars are the usual way to keep a list in one value.
    let is_list = rival.separator == "|" && rival.width <= best.width;
    if best.separator == default && (is_list || !expected.has_header || best.fit.even_lines == 1) {
        return Ok(default.to_owned());
    }
    ambiguous(best.separator, rival.separator)
}

/// The separators that make a table of `text`, the best first. Of equals, the default is first.
fn ranked_candidates<'a>(text: &str, dialect: &'a Dialect, expected: Expected) -> Vec<Candidate<'a>> {
    let others = USUAL_SEPARATORS.into_iter().filter(|&separator| separator != dialect.separator);
    let separators = std::iter::once(dialect.separator.as_str()).chain(others);
    let mut candidates: Vec<_> = separators.filter_map(|one| Candidate::of(one, text, dialect, expected)).collect();
    if candidates.iter().any(|candidate| candidate.separator == ";") && has_only_decimal_commas(text) {
        for candidate in &mut candidates {
            candidate.is_in_numbers = candidate.separator == ",";
        }
    }
    candidates.sort_by_key(Candidate::rank);
    candidates
}

impl<'a> Candidate<'a> {
    /// How `separator` splits the first lines of `text`, if they then look like a table at all.
    fn of(separator: &'a str, text: &str, default: &Dialect, expected: Expected) -> Option<Self> {
        // Spaces may stand between a separator and a quote.
        let dialect = Dialect { separator: separator.to_owned(), trim_start: true, ..default.clone() };
        let mut lines = first_lines(text, &dialect);
        let trailing = detect_trailing_separator(&lines, expected);
        if trailing != TrailingSeparator::None {
            let widest = lines.iter().map(|line| line.values.len()).max()?;
            for line in &mut lines {
                line.values.truncate(widest - 1);
            }
        }

        let well_quoted = lines.iter().filter(|line| !line.has_bad_quotes);
        let widths: Vec<usize> = well_quoted.map(|line| line.values.len()).collect();
        let count = |width: usize| widths.iter().filter(|&&found| found == width).count();
        let usual_width = || widths.iter().copied().filter(|&width| width > 1).max_by_key(|&width| count(width));
        let width = match (expected.width, trailing) {
            (Some(width), TrailingSeparator::InHeader) => width - 1,
            (Some(width), _) => width,
            (None, _) => usual_width()?,
        };
        if width < 2 {
            return None;
        }
        let even_lines = count(width);
        let splits_first_line = widths.first() == Some(&width);
        let splits_most = 4 * even_lines >= 3 * lines.len();
        if !splits_first_line {
            // Below a first line that it does not split, it must split nearly all, or all that follow a title.
            let last_run = widths.iter().rev().take_while(|&&found| found == width).count();
            let follows_title = last_run > 1 && lines.len() - last_run <= expected.longest_title;
            if !(follows_title || (splits_most && even_lines > 1)) {
                return None;
            }
            let may_be_one_column = expected.has_header
                && expected.width.is_none()
                && separator != default.separator
                && widths.first() == Some(&1);
            if may_be_one_column && !starts_with_title(text, &lines, separator, width) {
                return None;
            }
        }

        let bytes = lines.iter().flat_map(|line| &line.values).flat_map(|value| value.bytes());
        let quotes_left = Reverse(bytes.filter(|&byte| byte == dialect.quote).count());
        Some(Self {
            separator,
            width,
            fit: Fit { splits_every_line: even_lines == lines.len(), even_lines, splits_first_line, quotes_left },
            splits_most,
            is_in_numbers: false,
            is_in_prose: is_prose(text.trim_start().lines().next().unwrap_or_default(), separator),
        })
    }

    /// The lower, the better.
    fn rank(&self) -> (bool, Reverse<Fit>, bool) {
        (self.is_in_numbers, Reverse(self.fit), self.is_in_prose)
    }
}

/// Whether a first line of one field is a title, and not the name of the only column, whose values are like `a|b`.
fn starts_with_title(text: &str, lines: &[Line], separator: &str, width: usize) -> bool {
    let Some(at) = lines.iter().position(|line| line.values.len() == width).filter(|&at| at > 0) else { return false };
    let header = &lines[at];
    if is_prose(&text[header.start..header.end], separator) {
        return false;
    }
    let has_letters = |value: &String| value.contains(char::is_alphabetic);
    let names_numbers = |column: usize| {
        let mut values = lines[at + 1..].iter().filter_map(|row| row.values.get(column));
        has_letters(&header.values[column]) && !values.any(has_letters)
    };
    let follows_blank_line = lines[at - 1].end < header.start;
    // Spreadsheets save tables below titles, and never with bars.
    let is_phrase = separator != "|" && lines[0].values.iter().any(|value| value.trim().contains(' '));
    follows_blank_line || is_phrase || (0..width).any(names_numbers)
}

/// Whether a space follows each `separator` in `line`.
pub(super) fn is_prose(line: &str, separator: &str) -> bool {
    line.split(separator).skip(1).all(|after| after.starts_with(' '))
}

/// Whether each comma of the first lines is inside a number that fills its field, as in `1,5;2,25`.
fn has_only_decimal_commas(text: &str) -> bool {
    let is_digits =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    let mut fields = text.lines().take(SAMPLE).flat_map(|line| line.split(';'));
    fields.all(|field| field.split_once(',').is_none_or(|(whole, fraction)| is_digits(whole) && is_digits(fraction)))
}
