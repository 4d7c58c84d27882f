//! Replacing single characters.

use foldhash::HashMap;
use selex_expr::prelude::*;
use selex_text::collation::Collator;
use selex_types::condition::DATATYPE_MISMATCH;

use crate::chars;
use crate::collation::searching;
use crate::text::with_bytes;
use crate::unicode::{CharSet, char_set, digit_value};

pub(crate) fn register(r: &mut Registry) {
    r.function(
        "translate",
        "`input` with each character of `from` replaced by the one at its place in `to`, or removed.",
    )
    .shares_collation()
    .example("translate('2024-01-02', '-0', '/')", "224/1/2")
    .generic([("input", STRING), ("from", STRING), ("to", STRING)], searching(STRING, translate));
    let stand_in = |default: Option<&str>| STRING.exact().constant().default(default);
    r.function(
        "mask",
        "`str` with a stand-in for each capital, small letter, digit and other character. NULL keeps them.",
    )
    .takes_named_arguments()
    .shares_collation()
    .example("mask('Ab-12')", "Xx-nn")
    .example("mask('Ab-12', digitChar => NULL, otherChar => '*')", "Xx*12")
    .generic(
        [
            ("str", STRING.exact()),
            ("upperChar", stand_in(Some("X"))),
            ("lowerChar", stand_in(Some("x"))),
            ("digitChar", stand_in(Some("n"))),
            ("otherChar", stand_in(None)),
        ],
        |b| {
            let stand_ins = [only_char(b, 1)?, only_char(b, 2)?, only_char(b, 3)?, only_char(b, 4)?];
            let kernel = replace_chars(move |c| Some(stand_ins[category(c)].unwrap_or(c)), false);
            Ok(b.apply_to(vec![b.args[0].clone()], b.arg_type(0), kernel).nullable(true))
        },
    );
}

fn translate(collator: Collator) -> KernelRef {
    prepared_on([1, 2], move |values| {
        let [from, to] = [0, 1].map(|at| values[at].as_str().unwrap_or_default().to_owned());
        if !collator.is_binary() {
            let replace = move |c| position_in(&from, c, collator).map_or(Some(c), |at| to.chars().nth(at));
            return Ok(replace_chars(replace, false));
        }
        let (mut replacements, mut to) = (HashMap::default(), to.chars());
        from.chars().for_each(|c| _ = replacements.entry(c).or_insert(to.next()));
        let replace = move |c| replacements.get(&c).copied().unwrap_or(Some(c));
        Ok(replace_chars(replace, from.is_ascii()))
    })
}

/// The place of the first character of `text` that equals `wanted`.
pub(crate) fn position_in(text: &str, wanted: char, collator: Collator) -> Option<usize> {
    let mut buffer = [0; 4];
    let wanted = &*wanted.encode_utf8(&mut buffer);
    text.chars().position(|c| collator.match_prefix(wanted, c.encode_utf8(&mut [0; 4])) == Some(wanted.len()))
}

/// A kernel that replaces each character, or removes it for `None`. The answers for ASCII are worked out beforehand,
/// and if it `keeps_others`, it need not decode them.
fn replace_chars(replace: impl Fn(char) -> Option<char> + Send + Sync + 'static, keeps_others: bool) -> KernelRef {
    // UTF-8 has neither byte.
    const REMOVED: u8 = 0xFE;
    const NOT_ASCII: u8 = 0xFF;
    let table: [u8; 256] = std::array::from_fn(|code| match (code < 0x80).then(|| replace(char::from(code as u8))) {
        Some(None) => REMOVED,
        Some(Some(c)) if c.is_ascii() => c as u8,
        None if keeps_others => code as u8,
        _ => NOT_ASCII,
    });
    let is_one_for_one = table[..0x80].is_ascii();
    let replace_row = move |out: &mut Vec<u8>, text: &str| {
        let start = out.len();
        out.resize(start + text.len(), 0);
        let (room, mut used, mut is_simple) = (&mut out[start..], 0, true);
        for changed in text.bytes().map(|byte| table[usize::from(byte)]) {
            room[used] = changed;
            used += usize::from(changed != REMOVED);
            is_simple &= changed != NOT_ASCII;
        }
        out.truncate(if is_simple { start + used } else { start });
        if !is_simple {
            for c in text.chars() {
                match if c.is_ascii() { table[c as usize] } else { NOT_ASCII } {
                    REMOVED => {}
                    NOT_ASCII => replace(c).into_iter().for_each(|c| chars::push(c, out)),
                    changed => out.push(changed),
                }
            }
        }
    };
    columns(move |call| match call.flat(0)? {
        column if is_one_for_one && (keeps_others || Bytes::new(&column).all().is_ascii()) => {
            with_bytes(&column, Bytes::new(&column).all().iter().map(|&byte| table[usize::from(byte)]).collect())
        }
        _ => call.write_rows(&replace_row),
    })
}

fn only_char(b: &Binder<'_>, position: usize) -> Result<Option<char>> {
    let Value::String(text) = b.constant(position)? else { return Ok(None) };
    let too_long =
        |_| error!(DATATYPE_MISMATCH::INPUT_SIZE_NOT_ONE, "`mask` needs one character, and was given '{text}'.");
    text.parse().map(Some).map_err(too_long)
}

/// Which of `mask`'s stand-ins is for `c`.
fn category(c: char) -> usize {
    static UPPER: CharSet = char_set!(r"\p{Lu}");
    static LOWER: CharSet = char_set!(r"\p{Ll}");
    match c {
        _ if c.is_ascii_uppercase() || !c.is_ascii() && UPPER.contains(c) => 0,
        _ if c.is_ascii_lowercase() || !c.is_ascii() && LOWER.contains(c) => 1,
        _ if digit_value(c).is_some() => 2,
        _ => 3,
    }
}
