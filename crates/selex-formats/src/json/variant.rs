//! JSON to VARIANT, in Parquet's binary encoding.
//!
//! This is the one place that writes the encoding itself. parquet-variant's builder allocates and hashes for every
//! object, which makes a typical document ten times slower to parse.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use parquet_variant::Variant;
use selex_text::variant;

use super::scan::{Number, Scan, Scanner, Text, Token};
use super::{Dialect, Malformed};
use crate::columns::Variants;

/// Turns documents into variants, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct VariantParser {
    /// Of equal keys in one object the last counts. If not, they are malformed.
    allows_duplicate_keys: bool,
    value: Vec<u8>,
    /// The children so far of all open containers.
    children: Vec<Child>,
    keys: Dictionary,
    header: Vec<u8>,
    scratch: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Child {
    /// The number of its key, in an object.
    key: usize,
    /// Where it starts, from the start of the first child.
    offset: usize,
}

/// The distinct keys of one document, end to end.
#[derive(Default)]
struct Dictionary {
    text: Vec<u8>,
    places: Vec<Range<usize>>,
    numbers: HashTable<usize>,
    hasher: RandomState,
}

// The low two bits of a value's first byte say what kind it is.
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;

/// The other six bits, for a scalar.
#[derive(Clone, Copy)]
enum Primitive {
    Null = 0,
    True = 1,
    False = 2,
    Int8 = 3,
    Int16 = 4,
    Int32 = 5,
    Int64 = 6,
    Double = 7,
    Decimal4 = 8,
    Decimal8 = 9,
    Decimal16 = 10,
    String = 16,
}

impl VariantParser {
    /// A parser that takes the last of equal keys in one object, or else refuses them.
    pub fn new(allows_duplicate_keys: bool) -> VariantParser {
        VariantParser { allows_duplicate_keys, ..VariantParser::default() }
    }

    /// Appends a document in standard JSON to `column`, unless it is malformed.
    pub fn push(&mut self, buffer: &str, document: Range<usize>, column: &mut Variants) -> Result<(), Malformed> {
        Scanner::new(buffer, document, Dialect::default()).run(|scanner| self.read(scanner, column))
    }

    /// Appends the value at the scanner to `column`.
    pub(super) fn read(&mut self, scanner: &mut Scanner, column: &mut Variants) -> Scan<()> {
        self.value.clear();
        self.children.clear();
        self.keys.clear();
        self.value(scanner)?;
        self.header.clear();
        self.keys.write(&mut self.header);
        column.push(&self.header, &self.value);
        Ok(())
    }

    fn value(&mut self, scanner: &mut Scanner) -> Scan<()> {
        let at = scanner.position();
        match scanner.token()? {
            Token::Null => self.primitive(Primitive::Null, []),
            Token::Boolean(value) => self.primitive(if value { Primitive::True } else { Primitive::False }, []),
            Token::Number(number) => self.number(number),
            Token::String(text) => {
                let text = unicode(text, scanner, at)?.decode(&mut self.scratch);
                if text.len() < 64 {
                    self.value.push((text.len() as u8) << 2 | SHORT_STRING);
                } else {
                    self.value.push((Primitive::String as u8) << 2);
                    self.value.extend((text.len() as u32).to_le_bytes());
                }
                self.value.extend_from_slice(text);
            }
            Token::Array | Token::Object => scanner.descend(|scanner| self.container(scanner, at))?,
        }
        Ok(())
    }

    /// An integer if it is one, or else an exact decimal if it is plain and fits, or else a double.
    fn number(&mut self, number: Number) {
        let decimal = || variant::decimal(number.unscaled()?, number.scale.try_into().ok()?);
        let scale = [number.scale as u8];
        match number.to_i64().map(variant::integer).or_else(decimal) {
            Some(Variant::Int8(value)) => self.primitive(Primitive::Int8, [&value.to_le_bytes()]),
            Some(Variant::Int16(value)) => self.primitive(Primitive::Int16, [&value.to_le_bytes()]),
            Some(Variant::Int32(value)) => self.primitive(Primitive::Int32, [&value.to_le_bytes()]),
            Some(Variant::Int64(value)) => self.primitive(Primitive::Int64, [&value.to_le_bytes()]),
            Some(Variant::Decimal4(value)) => {
                self.primitive(Primitive::Decimal4, [&scale, &value.integer().to_le_bytes()])
            }
            Some(Variant::Decimal8(value)) => {
                self.primitive(Primitive::Decimal8, [&scale, &value.integer().to_le_bytes()])
            }
            Some(Variant::Decimal16(value)) => {
                self.primitive(Primitive::Decimal16, [&scale, &value.integer().to_le_bytes()])
            }
            _ => self.primitive(Primitive::Double, [&number.to_f64().to_le_bytes()]),
        }
    }

    #[inline(always)]
    fn primitive<const N: usize>(&mut self, kind: Primitive, parts: [&[u8]; N]) {
        self.value.push((kind as u8) << 2);
        parts.into_iter().for_each(|part| self.value.extend_from_slice(part));
    }

    /// Writes the children of the open container, which began `at`, and then puts its header before them.
    fn container(&mut self, scanner: &mut Scanner, at: usize) -> Scan<()> {
        let (is_object, start, first) = (scanner.in_object(), self.value.len(), self.children.len());
        while if is_object { scanner.next_member()? } else { scanner.next_element()? } {
            let key = if is_object { self.key(scanner)? } else { 0 };
            self.children.push(Child { key, offset: self.value.len() - start });
            self.value(scanner)?;
        }
        if is_object && self.sort_members(first) && !self.allows_duplicate_keys {
            return Err(scanner.fail(at, "an object with no key twice"));
        }

        let (children, size, header) = (&self.children[first..], self.value.len() - start, &mut self.header);
        let (is_large, key_width, offset_width) = (children.len() > 255, width(self.keys.places.len()), width(size));
        header.clear();
        header.push(match is_object {
            true => (u8::from(is_large) << 4 | (key_width - 1) << 2 | (offset_width - 1)) << 2 | OBJECT,
            false => (u8::from(is_large) << 2 | (offset_width - 1)) << 2 | ARRAY,
        });
        write_all(header, if is_large { 4 } else { 1 }, [children.len()]);
        if is_object {
            write_all(header, key_width, children.iter().map(|child| child.key));
        }
        write_all(header, offset_width, children.iter().map(|child| child.offset).chain([size]));
        self.value.extend_from_slice(header);
        self.value.copy_within(start..start + size, start + header.len());
        self.value[start..][..header.len()].copy_from_slice(header);
        self.children.truncate(first);
        Ok(())
    }

    fn key(&mut self, scanner: &mut Scanner) -> Scan<usize> {
        let at = scanner.position();
        Ok(self.keys.number(unicode(scanner.key()?, scanner, at)?.decode(&mut self.scratch)))
    }

    /// Sorts the children from `first` on by key, keeps the last for each, and tells whether any went.
    fn sort_members(&mut self, first: usize) -> bool {
        let (keys, members) = (&self.keys, &mut self.children[first..]);
        members.sort_unstable_by(|a, b| keys.get(a.key).cmp(keys.get(b.key)).then(b.offset.cmp(&a.offset)));
        let has_duplicates = members.windows(2).any(|pair| pair[0].key == pair[1].key);
        if has_duplicates {
            let mut members = self.children.split_off(first);
            members.dedup_by_key(|member| member.key);
            self.children.extend(members);
        }
        has_duplicates
    }
}

impl Dictionary {
    fn number(&mut self, key: &[u8]) -> usize {
        let Dictionary { text, places, numbers, hasher } = self;
        let get = |&number: &usize| &text[places[number].clone()];
        let entry =
            numbers.entry(hasher.hash_one(key), |number| get(number) == key, |number| hasher.hash_one(get(number)));
        let number = *entry.or_insert(places.len()).get();
        if number == places.len() {
            places.push(text.len()..text.len() + key.len());
            text.extend_from_slice(key);
        }
        number
    }

    fn get(&self, number: usize) -> &[u8] {
        &self.text[self.places[number].clone()]
    }

    fn clear(&mut self) {
        // Clearing takes time in proportion to the room, which one huge document must not leave behind.
        self.numbers.clear();
        self.numbers.shrink_to(64.max(4 * self.places.len()), |_| 0);
        self.text.clear();
        self.places.clear();
    }

    /// Writes the variant's metadata.
    fn write(&self, out: &mut Vec<u8>) {
        const VERSION: u8 = 1;
        let width = width(self.text.len().max(self.places.len()));
        out.push((width - 1) << 6 | VERSION);
        write_all(out, width, [self.places.len(), 0].into_iter().chain(self.places.iter().map(|place| place.end)));
        out.extend_from_slice(&self.text);
    }
}

/// The bytes that hold any number up to `largest`.
fn width(largest: usize) -> u8 {
    (largest | 1).ilog2() as u8 / 8 + 1
}

fn write_all(out: &mut Vec<u8>, width: u8, numbers: impl IntoIterator<Item = usize>) {
    for number in numbers {
        let end = out.len() + usize::from(width);
        out.extend((number as u32).to_le_bytes());
        out.truncate(end);
    }
}

fn unicode<'a>(text: Text<'a>, scanner: &mut Scanner, at: usize) -> Scan<Text<'a>> {
    if text.is_unicode() { Ok(text) } else { Err(scanner.fail(at, "both halves of a surrogate pair")) }
}
