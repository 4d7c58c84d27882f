//! JSON to VARIANT.

use std::ops::Range;

use parquet_variant::{ObjectFieldBuilder, Variant, VariantBuilder, VariantBuilderExt};
use selex_text::variant;

use super::scan::{Broken, Number, Scan, Scanner, Text, Token};
use super::{Dialect, Malformed};

/// The metadata and the value of a document in standard JSON. With `duplicate_keys`, the last of equal keys counts.
pub fn parse_variant(
    buffer: &str,
    document: Range<usize>,
    duplicate_keys: bool,
) -> Result<(Vec<u8>, Vec<u8>), Malformed> {
    Scanner::new(buffer, document, Dialect::default()).run(|scanner| build_variant(scanner, duplicate_keys))
}

/// The metadata and the value of the value at the scanner.
pub(super) fn build_variant(scanner: &mut Scanner, duplicate_keys: bool) -> Scan<(Vec<u8>, Vec<u8>)> {
    let mut builder = VariantBuilder::new();
    append(scanner, &mut builder, duplicate_keys)?;
    Ok(builder.finish())
}

fn append(scanner: &mut Scanner, builder: &mut impl VariantBuilderExt, duplicate_keys: bool) -> Scan<()> {
    let (at, mut scratch) = (scanner.position(), Vec::new());
    match scanner.token()? {
        Token::Null => builder.append_value(Variant::Null),
        Token::Boolean(value) => builder.append_value(value),
        Token::Number(number) => builder.append_value(of_number(number)),
        Token::String(text) => {
            builder.append_value(unicode(text, &mut scratch).ok_or_else(|| not_unicode(scanner, at))?)
        }
        Token::Array => {
            let mut list = builder.new_list();
            while scanner.next_element()? {
                scanner.descend(|scanner| append(scanner, &mut list, duplicate_keys))?;
            }
            list.finish();
        }
        Token::Object => {
            let (mut object, mut keys) = (builder.new_object(), Vec::new());
            while scanner.next_member()? {
                let at = scanner.position();
                let key = scanner.key()?;
                let name = unicode(key, &mut scratch).ok_or_else(|| not_unicode(scanner, at))?;
                let mut field = ObjectFieldBuilder::new(name, &mut object);
                scanner.descend(|scanner| append(scanner, &mut field, duplicate_keys))?;
                keys.push(key.to_cow());
            }
            keys.sort_unstable();
            if !duplicate_keys && keys.windows(2).any(|pair| pair[0] == pair[1]) {
                return Err(scanner.fail(at, "an object with no key twice"));
            }
            object.finish();
        }
    }
    Ok(())
}

/// An integer if it is one, or else an exact decimal if it is plain and fits, or else a double.
fn of_number(number: Number) -> Variant<'static, 'static> {
    let decimal = || variant::decimal(number.unscaled()?, number.scale.try_into().ok()?);
    number.to_i64().map(variant::integer).or_else(decimal).unwrap_or_else(|| Variant::Double(number.to_f64()))
}

fn unicode<'s, 'a: 's>(text: Text<'a>, scratch: &'s mut Vec<u8>) -> Option<&'s str> {
    text.is_unicode().then(|| str::from_utf8(text.decode(scratch)).ok())?
}

fn not_unicode(scanner: &mut Scanner, at: usize) -> Broken {
    scanner.fail(at, "both halves of a surrogate pair")
}
