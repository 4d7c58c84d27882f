//! The `pretty` option: a member to a line, and arrays inline.

/// Stands before and after text that is to be left as it is. Compact JSON has no control characters of its own.
pub(super) const VERBATIM: u8 = 0;

/// Writes `compact` JSON with Spark's indentation.
pub(super) fn write(out: &mut Vec<u8>, compact: &[u8]) {
    let (mut open, mut level) = (Vec::new(), 0);
    let new_line = |out: &mut Vec<u8>, level: usize| {
        out.push(b'\n');
        out.resize(out.len() + 2 * level, b' ');
    };
    let mut bytes = compact.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            VERBATIM => out.extend(bytes.by_ref().take_while(|&byte| byte != VERBATIM)),
            b'"' => {
                let mut is_escaped = false;
                let is_inside = |&byte: &u8| {
                    let was_escaped = is_escaped;
                    is_escaped = byte == b'\\' && !was_escaped;
                    was_escaped || byte != b'"'
                };
                out.extend([b'"'].into_iter().chain(bytes.by_ref().take_while(is_inside)).chain([b'"']));
            }
            b'[' if bytes.next_if_eq(&b']').is_some() => out.extend(b"[ ]"),
            b'{' if bytes.next_if_eq(&b'}').is_some() => out.extend(b"{ }"),
            b'[' | b'{' | b',' => {
                open.extend((byte != b',').then_some(byte));
                level += usize::from(byte == b'{');
                out.push(byte);
                if open.last() == Some(&b'{') { new_line(out, level) } else { out.push(b' ') }
            }
            b']' | b'}' => {
                open.pop();
                level -= usize::from(byte == b'}');
                if byte == b'}' {
                    new_line(out, level)
                } else {
                    out.push(b' ')
                }
                out.push(byte);
            }
            b':' => out.extend(b" : "),
            _ => out.push(byte),
        }
    }
}
