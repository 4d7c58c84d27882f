//! What the values at one place have looked like so far. A document that adds nothing to it allocates nothing.

use std::ops::Range;

use selex_types::{DataType, Field, with_stack};

use super::scalar::{NO_NEGATIVE_SCALE, type_of_scalar};
use super::{MAX_FIELDS, Merger};
use crate::json::ReadOptions;
use crate::json::predictor::KeyPredictor;
use crate::json::read::check_syntax;
use crate::json::scan::{Scan, Scanner, Token, starts_boolean, starts_number};

/// What lies deeper stays JSON text, as Arrow walks its types by recursion, and PyArrow takes at most 64 levels.
const MAX_LEVELS: usize = 60;

/// A type that is still being widened. The usual scalars have variants of their own, which are quicker to test.
#[derive(Default)]
#[repr(u8)]
pub(super) enum Shape {
    /// A key that only a malformed document had.
    #[default]
    Unseen,
    /// Strings, or a mix that only a string can hold.
    String,
    Long,
    Double,
    Boolean,
    /// Any other scalar; `VOID` if all values were null.
    Scalar(DataType),
    Array(Box<Shape>),
    /// The shapes are by the number of the key.
    Object(Box<KeyPredictor>, Vec<Shape>),
}

/// The state of one document's visit.
pub(super) struct Pass<'p> {
    /// The document, until it is known to be well-formed.
    unchecked: Option<(&'p str, Range<usize>)>,
    fields: &'p mut usize,
    options: &'p ReadOptions,
}

impl<'p> Pass<'p> {
    #[inline]
    pub(super) fn new(
        unchecked: Option<(&'p str, Range<usize>)>,
        fields: &'p mut usize,
        options: &'p ReadOptions,
    ) -> Self {
        Pass { unchecked, fields, options }
    }

    /// Scans the whole document before its first change to a shape, as a malformed one must change nothing.
    fn before_change(&mut self, scanner: &mut Scanner) -> Scan<()> {
        let Some((buffer, document)) = self.unchecked.take() else { return Ok(()) };
        let start = document.start;
        let verdict = check_syntax(buffer, document, self.options);
        verdict.map_err(|malformed| scanner.fail(start + malformed.at, malformed.expected))
    }
}

impl Shape {
    /// Widens this shape to hold the value at the scanner.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn absorb(&mut self, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        let first = scanner.peek();
        let is_number = starts_number(first);
        match self {
            Shape::String => scanner.skip_value(),
            Shape::Long if is_number => {
                let number = scanner.number()?;
                if number.fits_i64() { Ok(()) } else { self.absorb_scalar(Token::Number(number), scanner, pass) }
            }
            Shape::Double if is_number => scanner.number().map(drop),
            Shape::Boolean if starts_boolean(first) => scanner.boolean().map(drop),
            Shape::Array(element) if first == b'[' => scanner.descend(|scanner| element.absorb_each(scanner, pass)),
            Shape::Object(keys, members) if first == b'{' => {
                scanner.descend(|scanner| absorb_members(keys, members, scanner, pass))
            }
            _ => self.absorb_other(first, scanner, pass),
        }
    }

    /// Widens this shape to hold each element of the array at the scanner.
    #[inline(never)]
    fn absorb_each(&mut self, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        scanner.open_array()?;
        while scanner.next_element()? {
            self.absorb(scanner, pass)?;
        }
        Ok(())
    }

    /// Like [`Self::absorb`], for a value of another kind than those so far. Its first byte is `first`.
    #[inline(never)]
    fn absorb_other(&mut self, first: u8, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        if !matches!(first, b'[' | b'{') {
            return self.absorb_scalar(scanner.token()?, scanner, pass);
        }
        pass.before_change(scanner)?;
        *self = match self {
            _ if scanner.depth() >= MAX_LEVELS => Shape::String,
            Shape::Unseen | Shape::Scalar(DataType::Null) if first == b'[' => Shape::Array(Box::default()),
            Shape::Unseen | Shape::Scalar(DataType::Null) => {
                Shape::Object(Box::new(KeyPredictor::unlimited()), Vec::new())
            }
            _ => Shape::String,
        };
        self.absorb(scanner, pass)
    }

    #[inline(never)]
    fn absorb_scalar(&mut self, token: Token, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        let found =
            type_of_scalar(token, pass.options).ok_or_else(|| scanner.fail(scanner.position(), NO_NEGATIVE_SCALE))?;
        let wider = match self {
            Shape::Unseen => found,
            _ if found == DataType::Null => return Ok(()),
            Shape::Array(_) | Shape::Object(..) => DataType::STRING,
            _ => match Merger::EXACT.merge(&self.to_type(), &found) {
                same if same == self.to_type() => return Ok(()),
                wider => wider,
            },
        };
        pass.before_change(scanner)?;
        *self = match wider {
            DataType::String(_) => Shape::String,
            DataType::Long => Shape::Long,
            DataType::Double => Shape::Double,
            DataType::Boolean => Shape::Boolean,
            other => Shape::Scalar(other),
        };
        Ok(())
    }

    pub(super) fn to_type(&self) -> DataType {
        match self {
            Shape::Unseen => DataType::Null,
            Shape::String => DataType::STRING,
            Shape::Long => DataType::Long,
            Shape::Double => DataType::Double,
            Shape::Boolean => DataType::Boolean,
            Shape::Scalar(data_type) => data_type.clone(),
            Shape::Array(element) => DataType::array(with_stack(|| element.to_type()), true),
            Shape::Object(keys, members) => {
                let field = |(name, number): (&[u8], usize)| {
                    let shape = members.get(number).filter(|shape| !matches!(shape, Shape::Unseen))?;
                    Some(Field::new(String::from_utf8_lossy(name), shape.to_type(), true))
                };
                Merger::structure(with_stack(|| keys.names().filter_map(field).collect()))
            }
        }
    }
}

/// Widens the shape of each member of the object at the scanner.
#[inline(never)]
fn absorb_members(
    keys: &mut KeyPredictor,
    members: &mut Vec<Shape>,
    scanner: &mut Scanner,
    pass: &mut Pass,
) -> Scan<()> {
    if *pass.fields > MAX_FIELDS {
        // The inference has failed, and must not go on growing.
        return scanner.skip_value();
    }
    scanner.open_object()?;
    let mut key = KeyPredictor::START;
    while keys.advance(scanner, &mut key)? {
        if key >= members.len() {
            pass.before_change(scanner)?;
            *pass.fields += 1;
            if *pass.fields > MAX_FIELDS {
                scanner.skip_value()?;
                return scanner.skip_rest();
            }
            members.resize_with(key + 1, Shape::default);
        }
        members[key].absorb(scanner, pass)?;
    }
    Ok(())
}
