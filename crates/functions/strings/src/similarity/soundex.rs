//! American Soundex: a name's first letter, and a digit for each of the next three groups of similar consonants.

/// The code of a vowel, or of anything but a letter. It separates two equal digits, so that both count.
const SEPARATOR: u8 = b'0';

/// `None` if the text does not start with an ASCII letter.
pub(super) fn soundex(text: &[u8]) -> Option<[u8; 4]> {
    let (&first, rest) = text.split_first()?;
    if !first.is_ascii_alphabetic() {
        return None;
    }
    let mut result = [first.to_ascii_uppercase(), b'0', b'0', b'0'];
    let mut length = 1;
    let mut previous = code_of(first).unwrap_or(SEPARATOR);
    for code in rest.iter().filter_map(|&byte| code_of(byte)) {
        if code != previous && code != SEPARATOR {
            result[length] = code;
            length += 1;
            if length == result.len() {
                break;
            }
        }
        previous = code;
    }
    Some(result)
}

/// `None` for H and W, which are passed over as if they were not there.
#[inline]
fn code_of(byte: u8) -> Option<u8> {
    // A look-up is faster than a `match`, whose branches follow no pattern.
    //                         ABCDEFGHIJKLMNOPQRSTUVWXYZ
    const CODES: &[u8; 26] = b"0123012-02245501262301-202";
    let code = match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => CODES[usize::from(letter - b'A')],
        _ => SEPARATOR,
    };
    if code == b'-' { None } else { Some(code) }
}
