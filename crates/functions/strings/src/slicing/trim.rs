//! Removing spaces, or other characters, from the ends of a string.

use std::ops::Range;

use selex_expr::prelude::*;
use selex_text::collation::Collator;

use crate::collation::searching;
use crate::text::{Text, slices};

pub(super) fn register(r: &mut Registry) {
    let trim = r
        .function("trim", "`str` without the spaces, or the characters of `trimStr`, at both of its ends.")
        .shares_collation();
    declare::<true, true>(trim.example("trim('  ab ')", "ab").example("trim(BOTH '<>' FROM '<ab>')", "ab"), "BOTH");
    let ltrim = r
        .function("ltrim", "`str` without the spaces, or the characters of `trimStr`, at its start.")
        .shares_collation();
    declare::<true, false>(ltrim.example("trim(LEADING '0' FROM '0070')", "70"), "LEADING");
    let rtrim =
        r.function("rtrim", "`str` without the spaces, or the characters of `trimStr`, at its end.").shares_collation();
    declare::<false, true>(rtrim.example("trim(TRAILING '0' FROM '0070')", "007"), "TRAILING");
    r.function("btrim", "Like `trim`, with the characters to remove as the second argument.")
        .shares_collation()
        .example("btrim('<ab>', '<>')", "ab")
        .generic([("str", STRING), ("trimStr", STRING.optional())], |b| {
            b.call("trim", b.args.iter().rev().cloned().collect::<Vec<_>>())
        });
}

fn declare<const START: bool, const END: bool>(function: &mut selex_expr::Function, side: &'static str) {
    let bind = searching(STRING, trim_characters::<START, END>);
    let kernel = infallible_columns(|call| slices(call, without_spaces::<START, END>));
    function.overload([("str", STRING)], STRING, kernel).generic([("trimStr", STRING), ("str", STRING)], move |b| {
        b.spell_with(|args| format!("TRIM({side} {} FROM {})", args[0], args[1]));
        b.args.swap(0, 1);
        bind(b)
    });
}

#[inline(always)]
fn without_spaces<const START: bool, const END: bool>(text: Text) -> Range<usize> {
    // Most values have fewer than eight spaces at each end, which one word at each end shows with no loop.
    const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    if let (Some(first), Some(last)) = (text.word(0), text.word(text.len().wrapping_sub(8)))
        && first != SPACES
        && last != SPACES
    {
        let (leading, trailing) = ((first ^ SPACES).trailing_zeros() / 8, (last ^ SPACES).leading_zeros() / 8);
        return if START { leading as usize } else { 0 }..text.len() - if END { trailing as usize } else { 0 };
    }
    let (bytes, is_space) = (text.bytes(), |&&byte: &&u8| byte == b' ');
    let start = if START { bytes.iter().take_while(is_space).count() } else { 0 };
    start..text.len() - if END { bytes[start..].iter().rev().take_while(is_space).count() } else { 0 }
}

fn trim_characters<const START: bool, const END: bool>(collator: Collator) -> KernelRef {
    write(move |out: &mut Vec<u8>, text: &str, removed: &str| {
        let is_removed = |c: char| match collator.is_binary() {
            true => removed.chars().any(|other| other == c),
            false => crate::translate::position_in(removed, c, collator).is_some(),
        };
        let text = if START { text.trim_start_matches(is_removed) } else { text };
        // Under an RTRIM collation, trailing spaces neither stop the trimming nor go, unless they are to be removed.
        let (body, spaces) = text.split_at(if is_removed(' ') { text.len() } else { collator.significant(text).len() });
        out.extend_from_slice(if END { body.trim_end_matches(is_removed) } else { body }.as_bytes());
        out.extend_from_slice(spaces.as_bytes());
    })
}
