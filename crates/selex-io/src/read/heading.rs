//! What stands above the rows of a CSV file: lines to skip, a note on the separator, and the header.

use std::collections::HashMap;

use selex_formats::csv::{Dialect, Line, detect_separator, first_lines, whole_records};
use selex_formats::options::Options;
use selex_types::{Result, Settings, error};

use crate::format::is_tab_separated;
use crate::input::{Input, NOT_UTF8, count_lines, mend_utf8};

/// How much text is looked at. The larger sizes are for very wide tables.
const HEAD_SIZES: [usize; 3] = [64 << 10, 2 << 20, 64 << 20];
/// A title has no more lines than this.
const LONGEST_TITLE: usize = 10;

#[derive(Clone)]
pub(super) struct HeadingOptions {
    pub(super) has_header: bool,
    /// The option `skipRows`. Once it is given, even as 0, no line is taken for a title.
    skip: Option<usize>,
    detects_separator: bool,
    detects_padding: bool,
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
    /// Advice for a malformed row, if the first line may be a title.
    pub(super) doubt: Option<String>,
}

impl HeadingOptions {
    pub(super) fn new(options: &Options, as_saved: bool, width: Option<usize>, settings: &Settings) -> Result<Self> {
        let count = |text: &str| {
            text.parse()
                .map_err(|_| error!("INVALID_OPTIONS", "The option `skipRows` is a number of lines, not '{text}'."))
        };
        Ok(Self {
            has_header: options.flag("header", as_saved)?,
            skip: options.get("skipRows").map(count).transpose()?,
            detects_separator: Dialect::given_separator(options)?.is_none(),
            detects_padding: as_saved && options.get("ignoreLeadingWhiteSpace").is_none(),
            trims_names: as_saved,
            case_sensitive: settings.case_sensitive,
            width,
        })
    }
}

impl Heading {
    pub(super) fn read(input: &Input, dialect: &Dialect, options: &HeadingOptions) -> Result<Self> {
        let (mut head, mut start) = (Vec::new(), 0);
        for size in HEAD_SIZES {
            head = input.head(size)?;
            start = after_lines(&head, options.skip.unwrap_or(0));
            let whole = whole_records(&head[start..], dialect);
            if head.len() < size {
                break;
            }
            if count_lines(&head[start..][..whole]) > 2 {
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
            dialect.separator = if is_tab_separated(&input.name) { "\t" } else { "," }.to_owned();
            dialect.separator = noted.map_or_else(|| detect_separator(text, &dialect, options.width), str::to_owned);
        }
        dialect.trim_start |= options.detects_padding && is_padded(text, &dialect);

        let lines = first_lines(text, &dialect);
        let Some(first) = lines.first() else {
            return Ok(Self { names: Vec::new(), dialect, size: head.len(), line: 1, doubt: None });
        };
        let (line, place) = (line_at(start + first.start), start + first.start..start + first.end);
        if head.starts_with("PK\u{3}\u{4}") {
            return Err(input.malformed(1, "it is a ZIP archive, such as an Excel workbook. Save it as CSV."));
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

        let doubt = real_header(&lines).filter(|_| options.skip.is_none()).map(|header| {
            let header = line_at(start + header.start);
            format!(" If the table starts on line {header}, below a title, set the option skipRows={}.", header - 1)
        });
        // A title that is padded to the width of the table would otherwise pass for its header.
        let is_even = lines.iter().all(|line| line.values.len() == first.values.len());
        if let Some(doubt) = doubt.as_ref().filter(|_| options.has_header && is_even) {
            return Err(input.malformed(
                line,
                format_args!("the header leaves columns without a name.{doubt} If not, set skipRows=0."),
            ));
        }
        let size = if options.has_header { place.end } else { start };
        Ok(Self { names: names(first, options), dialect, size, line, doubt })
    }
}

/// The line that looks like the header, if the first looks like a title: it has text for more columns.
fn real_header(lines: &[Line]) -> Option<&Line> {
    let is_name = |value: &String| value.trim().contains(char::is_alphabetic);
    // The first column is left out: an index has no name.
    let filled = |line: &Line| line.values.iter().skip(1).filter(|value| !value.trim().is_empty()).count();
    let widest = lines.iter().map(filled).max()?;
    let header = lines.iter().take(LONGEST_TITLE).find(|line| filled(line) == widest)?;
    let names_all = header.values.iter().all(|value| is_name(value) || value.trim().is_empty());
    let is_usual = lines.last().is_some_and(|last| last.values.len() == header.values.len());
    (filled(&lines[0]) < widest && names_all && is_usual).then_some(header)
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
