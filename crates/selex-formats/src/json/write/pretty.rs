//! The `pretty` option: a member to a line, and arrays inline.

/// Stands before and after text that is to be left as it is. Compact JSON has no control characters of its own.
pub(super) const VERBATIM: u8 = 0;

const INDENT: usize = 2;

/// Writes `compact` JSON with Spark's indentation.
pub(super) fn write(out: &mut Vec<u8>, compact: &[u8]) {
    // The opening bracket of each open container, and how many of those are objects.
    let mut open = Vec::new();
    let mut objects = 0;
    let mut bytes = compact.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            VERBATIM => out.extend(bytes.by_ref().take_while(|&byte| byte != VERBATIM)),
            b'"' => copy_string(out, &mut bytes),
            b'[' if bytes.next_if_eq(&b']').is_some() => out.extend(b"[ ]"),
            b'{' if bytes.next_if_eq(&b'}').is_some() => out.extend(b"{ }"),
            b'[' => {
                open.push(byte);
                out.extend(b"[ ");
            }
            b']' => {
                open.pop();
                out.extend(b" ]");
            }
            b'{' => {
                open.push(byte);
                objects += 1;
                out.push(byte);
                new_line(out, objects);
            }
            b'}' => {
                open.pop();
                objects -= 1;
                new_line(out, objects);
                out.push(byte);
            }
            b',' if open.last() == Some(&b'{') => {
                out.push(byte);
                new_line(out, objects);
            }
            b',' => out.extend(b", "),
            b':' => out.extend(b" : "),
            _ => out.push(byte),
        }
    }
}

/// Copies a string whose opening quote was just taken from `bytes`.
fn copy_string(out: &mut Vec<u8>, bytes: &mut impl Iterator<Item = u8>) {
    out.push(b'"');
    while let Some(byte) = bytes.next() {
        out.push(byte);
        match byte {
            b'"' => return,
            b'\\' => out.extend(bytes.next()),
            _ => {}
        }
    }
}

fn new_line(out: &mut Vec<u8>, level: usize) {
    out.push(b'\n');
    out.resize(out.len() + INDENT * level, b' ');
}
