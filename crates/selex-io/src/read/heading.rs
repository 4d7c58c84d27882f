//! What stands above the rows of a CSV file: lines to skip, a note on the separator, and the header.

use std::collections::HashMap;

use selex_formats::csv::{Dialect, Expected, Line, detect_separator, first_lines, whole_records};
use selex_formats::options::ParseMode;
use selex_types::condition::INVALID_OPTIONS;
use selex_types::{Result, error};

use super::Opening;
use crate::format::separator_of_path;
use crate::input::{Input, NOT_UTF8, count_lines, mend_utf8};

/// How much text is looked at. The larger sizes are for very wide tables.
const HEAD_SIZES: [usize; 3] = [64 << 10, 2 << 20, 64 << 20];
/// A title has no more lines than this.
const LONGEST_TITLE: usize = 10;

#[derive(Clone)]
pub(super) struct HeadingOptions {
    pub(super) has_header: bool,
    skip: usize,
    /// Once the options say what to skip or what to do with odd lines, none is taken for a title.
    detects_title: bool,
    detects_separator: bool,
    detects_padding: bool,
    notes_empty_strings: bool,
    trims_names: bool,
    case_sensitive: bool,
    /// The number of columns, if a schema says it.
    width: Option<usize>,
}

/// The start of one file.
pub(super) struct Heading {
    /// From the header, or `_c0`, `_c1` and so on. An empty file has none.
    pub(super) names: Vec<String>,
    pub(super) dialect: Dialect,
    /// The bytes of text before the first row.
    pub(super) size: usize,
    /// The line of the header.
    pub(super) line: u64,
}

impl HeadingOptions {
    pub(super) fn new(opening: &Opening, width: Option<usize>) -> Result<Self> {
        let (options, as_saved) = (&opening.request.options, opening.request.as_saved);
        let count = |text: &str| {
            text.parse()
                .map_err(|_| error!(INVALID_OPTIONS, "The option `skipRows` is a number of lines, not '{text}'."))
        };
        let has_header = options.flag("header", as_saved)?;
        Ok(Self {
            has_header,
            skip: options.get("skipRows").map_or(Ok(0), count)?,
            detects_title: has_header
                && options.get("skipRows").is_none()
                && opening.policy.mode() == ParseMode::FailFast,
            detects_separator: Dialect::given_separator(options)?.is_none(),
            detects_padding: as_saved && options.get("ignoreLeadingWhiteSpace").is_none(),
            notes_empty_strings: options.get("nullValue").or(options.get("emptyValue")).is_none(),
            trims_names: as_saved,
            case_sensitive: opening.settings.case_sensitive,
            width,
        })
    }
}

impl Heading {
    pub(super) fn read(input: &Input, dialect: &Dialect, options: &HeadingOptions) -> Result<Self> {
        let (mut head, mut start) = (Vec::new(), 0);
        for size in HEAD_SIZES {
            head = input.head(size)?;
            start = after_lines(&head, options.skip);
            let whole = whole_records(&head[start..], dialect);
            if head.len() < size {
                break;
            }
            if first_lines(&String::from_utf8_lossy(&head[start..][..whole]), dialect).len() > 2 {
                head.truncate(start + whole);
                break;
            }
        }
        let mended = mend_utf8(&mut head);
        let head = String::from_utf8_lossy(&head);
        let line_at = |at: usize| 1 + count_lines(&head.as_bytes()[..at]);

        let mut dialect = dialect.clone();
        let after_note = start + after_lines(head[start..].as_bytes(), 1);
        let note = head[start..after_note].trim_end_matches(['\r', '\n']).trim_matches('"').strip_prefix("sep=");
        let noted = note.filter(|separator| separator.chars().count() == 1).inspect(|_| start = after_note);
        let text = &head[start..];
        if options.detects_separator {
            dialect.separator = noted.map_or_else(|| separator(input, text, &dialect, options), str::to_owned);
        }
        dialect.trim_start |= options.detects_padding && is_padded(text, &dialect);

        let lines = first_lines(text, &dialect);
        let Some(first) = lines.first() else {
            return Ok(Self { names: Vec::new(), dialect, size: head.len(), line: 1 });
        };
        let (line, place) = (line_at(start + first.start), start + first.start..start + first.end);
        if head.starts_with("PK\u{3}\u{4}") {
            return Err(input.malformed(1, "it is a ZIP archive, such as an Excel workbook. Save it as CSV."));
        }
        if text.starts_with("```") {
            return Err(input.malformed(line, "that is a Markdown fence. Remove it, and the one at the end."));
        }
        let is_garbled = options.has_header && mended.iter().any(|at| place.contains(at));
        if is_garbled || (place.len() > 4 && head[place.clone()].matches('\0').count() > place.len() / 4) {
            return Err(input.malformed(line, NOT_UTF8));
        }
        if options.has_header && first.has_bad_quotes {
            return Err(input.malformed(
                line,
                "a quote in the header is not closed, or text follows it. See the options `quote`, `escape` and `sep`.",
            ));
        }

        if let Some(header) = header_below_title(&lines).filter(|_| options.detects_title) {
            let (header, width, first_width) = (line_at(start + header.start), header.values.len(), first.values.len());
            let cause = match width == first_width {
                true => format!("it has a name for each column, which line {line} has not"),
                false => format!("it has {width} fields like the lines below it, and line {line} has {first_width}"),
            };
            let advice = format!("If the table starts here, below a title, set the option skipRows={}", header - 1);
            return Err(input.malformed(header, format_args!("{cause}. {advice}. If not, set skipRows=0, or `sep`.")));
        }
        if options.notes_empty_strings && quotes_empty_values_too(text, &lines, &dialect) {
            let advice = "If it stands for NULL, set the option nullValue=''";
            input
                .progress
                .note(format!(r#"{} quotes every value, and "" is read as an empty string. {advice}."#, input.name));
        }
        let size = if options.has_header { place.end } else { start };
        Ok(Self { names: names(first, options), dialect, size, line })
    }
}

/// The likeliest separator, with a note if another fits as well.
fn separator(input: &Input, text: &str, dialect: &Dialect, options: &HeadingOptions) -> String {
    let mut dialect = dialect.clone();
    separator_of_path(&input.name).clone_into(&mut dialect.separator);
    let longest_title = if options.detects_title { LONGEST_TITLE } else { 0 };
    let expected = Expected { width: options.width, has_header: options.has_header, longest_title };
    let (best, rival) = detect_separator(text, &dialect, expected);
    if let Some(rival) = rival {
        let advice = "To choose, set the option `sep`";
        input
            .progress
            .note(format!("{} is split at {best:?}, but {rival:?} splits it evenly too. {advice}.", input.name));
    }
    best
}

/// The line that looks like the header, if the first one looks like a title, which may be padded with separators.
fn header_below_title(lines: &[Line]) -> Option<&Line> {
    let is_name = |value: &String| value.contains(char::is_alphabetic);
    // The first column is left out: an index has no name.
    let filled = |line: &Line| line.values.iter().skip(1).filter(|value| !value.trim().is_empty()).count();
    let (first, width) = (lines.first()?, lines.last()?.values.len());
    let of_table = || lines.iter().enumerate().filter(|(_, line)| line.values.len() == width && !line.has_bad_quotes);
    let fullest = of_table().map(|(_, line)| filled(line)).max()?;
    let (at, header) = of_table().find(|(_, line)| filled(line) == fullest)?;
    let is_table = (1..=LONGEST_TITLE).contains(&at)
        && at + 1 < lines.len()
        && lines[at..].iter().all(|line| line.values.len() == width);
    let is_title = match first.values.len() == width {
        true => filled(first) == 0 || header.values.iter().all(|value| is_name(value) || value.trim().is_empty()),
        false => header.values.iter().any(is_name),
    };
    (is_table && is_title).then_some(header)
}

/// Whether the first lines quote all values, among them empty ones, and so have no way left to write NULL.
fn quotes_empty_values_too(text: &str, lines: &[Line], dialect: &Dialect) -> bool {
    let quoted =
        |line: &Line| Vec::from_iter(line.values.iter().map(|value| format!("\"{}\"", value.replace('"', "\"\""))));
    lines.iter().any(|line| line.values.iter().any(String::is_empty))
        && lines.iter().all(|line| text[line.start..line.end].trim_end() == quoted(line).join(&dialect.separator))
}

/// Whether a space follows each separator in the first line, as in `year, make`, and in the line after it.
fn is_padded(text: &str, dialect: &Dialect) -> bool {
    let lines = first_lines(text, dialect);
    let is_padded = |value: &String| value.starts_with(' ');
    lines.first().is_some_and(|first| first.values.len() > 1 && first.values[1..].iter().all(is_padded))
        && lines.get(1).and_then(|row| row.values.get(1)).is_none_or(|value| value.is_empty() || is_padded(value))
}

/// As in Spark, a column with no name is called by its position, and equal names end in theirs.
fn names(first: &Line, options: &HeadingOptions) -> Vec<String> {
    let given = first.values.iter().map(|name| if options.trims_names { name.trim() } else { name });
    let key = |name: &str| if options.case_sensitive { name.to_owned() } else { name.to_lowercase() };
    let mut counts = HashMap::<String, usize>::new();
    given.clone().for_each(|name| *counts.entry(key(name)).or_default() += 1);
    let name = |(at, name): (usize, &str)| match counts[&key(name)] {
        _ if name.is_empty() || !options.has_header => format!("_c{at}"),
        1 => name.to_owned(),
        _ => format!("{name}{at}"),
    };
    given.enumerate().map(name).collect()
}

/// Where the text goes on after its first `count` lines.
fn after_lines(text: &[u8], count: usize) -> usize {
    let mut ends = memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"));
    count.checked_sub(1).map_or(0, |last| ends.nth(last).map_or(text.len(), |at| at + 1))
}
