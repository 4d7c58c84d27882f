//! What the values at one place have looked like so far. A document that adds nothing to it allocates nothing.

use std::ops::Range;

use selex_types::{DataType, with_stack};

use super::Merger;
use super::maps::{Place, must_be_map};
use super::object::Object;
use super::scalar::{NO_NEGATIVE_SCALE, has_leading_zero, type_of_scalar};
use crate::json::ReadOptions;
use crate::json::numbers::Numbers;
use crate::json::read::check_syntax;
use crate::json::scan::{Scan, Scanner, Token, starts_boolean, starts_number};

/// What lies deeper stays JSON text, as Arrow walks its types by recursion, and PyArrow takes at most 64 levels.
const MAX_LEVELS: usize = 60;

/// A type that is still being widened. The usual scalars have variants of their own, which are quicker to test.
#[derive(Default)]
#[repr(u8)]
pub(super) enum Shape {
    /// No value but null.
    #[default]
    Null,
    /// Strings, or a mix that only a string can hold.
    String,
    /// Numbers, by selex's rules.
    Numbers(Numbers),
    /// Numbers, by Spark's rules.
    Long,
    Double,
    Boolean,
    /// Any other scalar.
    Scalar(DataType),
    Array(Box<Shape>),
    Object(Box<Object>),
    /// Objects whose keys are no longer kept, and the shape of all their values.
    Map(Box<Shape>),
}

/// The state of one document's visit.
pub(super) struct Pass<'p> {
    /// The document, until it is known to be well-formed.
    unchecked: Option<(&'p str, Range<usize>)>,
    pub(super) fields: &'p mut usize,
    pub(super) options: &'p ReadOptions,
    /// The document has changed a shape.
    pub(super) has_changed: bool,
}

impl<'p> Pass<'p> {
    #[inline]
    pub(super) fn new(
        unchecked: Option<(&'p str, Range<usize>)>,
        fields: &'p mut usize,
        options: &'p ReadOptions,
    ) -> Self {
        Pass { unchecked, fields, options, has_changed: false }
    }

    /// Scans the whole document before its first change to a shape, as a malformed one must change nothing.
    pub(super) fn before_change(&mut self, scanner: &mut Scanner) -> Scan<()> {
        self.has_changed = true;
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
            Shape::Numbers(numbers) if is_number && !pass.options.dialect.leading_zeros => {
                let number = scanner.number()?;
                if numbers.covers(number) { Ok(()) } else { self.absorb_scalar(Token::Number(number), scanner, pass) }
            }
            Shape::Long if is_number && pass.options.follows_spark => {
                let number = scanner.number()?;
                if number.fits_i64() { Ok(()) } else { self.absorb_scalar(Token::Number(number), scanner, pass) }
            }
            Shape::Double if is_number && pass.options.follows_spark => scanner.number().map(drop),
            Shape::Boolean if starts_boolean(first) => scanner.boolean().map(drop),
            Shape::Array(element) if first == b'[' => scanner.descend(|scanner| element.absorb_each(scanner, pass)),
            Shape::Object(object) if first == b'{' => {
                let is_done = scanner.descend(|scanner| object.absorb(scanner, pass))?;
                if is_done { Ok(()) } else { self.go_on_as_map(scanner, pass) }
            }
            Shape::Map(values) if first == b'{' => {
                scanner.open_object()?;
                scanner.descend(|scanner| values.absorb_values(scanner, pass))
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

    /// Widens this shape to hold each remaining value of the open object.
    #[inline(never)]
    fn absorb_values(&mut self, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        while scanner.next_member()? {
            scanner.key()?;
            self.absorb(scanner, pass)?;
        }
        Ok(())
    }

    /// Makes this shape a map, and takes in the rest of the open object.
    #[cold]
    fn go_on_as_map(&mut self, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        let values = self.make_map(pass.options);
        scanner.descend(|scanner| values.absorb_values(scanner, pass))
    }

    /// Makes this shape, which has seen only objects and nulls, a map. It gives the shape of the values.
    pub(super) fn make_map(&mut self, options: &ReadOptions) -> &mut Shape {
        match self {
            Shape::Map(values) => return values,
            Shape::Object(object) => *self = Shape::Map(Box::new(object.values(options))),
            _ => *self = Shape::Map(Box::default()),
        }
        self.make_map(options)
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
            Shape::Null if first == b'[' => Shape::Array(Box::default()),
            Shape::Null => Shape::Object(Box::new(Object::new(false))),
            _ => Shape::String,
        };
        self.absorb(scanner, pass)
    }

    #[inline(never)]
    fn absorb_scalar(&mut self, token: Token, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        let options = pass.options;
        let has_own_numbers = !options.follows_spark && !options.primitives_as_string;
        let found = match token {
            Token::Number(number) if has_own_numbers && has_leading_zero(number.text) => Shape::String,
            Token::Number(number) if has_own_numbers && !options.prefers_decimal => Shape::Numbers(Numbers::of(number)),
            _ => match type_of_scalar(token, options) {
                Some(data_type) => Shape::of_scalar(data_type),
                None => return Err(scanner.fail(scanner.position(), NO_NEGATIVE_SCALE)),
            },
        };
        if let Some(wider) = self.wider_scalar(&found, options) {
            pass.before_change(scanner)?;
            *self = wider;
        }
        Ok(())
    }

    fn of_scalar(data_type: DataType) -> Shape {
        match data_type {
            DataType::Null => Shape::Null,
            DataType::String(_) => Shape::String,
            DataType::Long => Shape::Long,
            DataType::Double => Shape::Double,
            DataType::Boolean => Shape::Boolean,
            other => Shape::Scalar(other),
        }
    }

    /// The shape that also holds the scalars of `other`, unless this one does.
    fn wider_scalar(&self, other: &Shape, options: &ReadOptions) -> Option<Shape> {
        match (self, other) {
            (Shape::String, _) | (_, Shape::Null) => None,
            (Shape::Null, Shape::Numbers(theirs)) => Some(Shape::Numbers(*theirs)),
            (Shape::Numbers(mine), Shape::Numbers(theirs)) => {
                let both = mine.merge(*theirs);
                (both != *mine).then_some(Shape::Numbers(both))
            }
            (Shape::Array(_) | Shape::Object(_) | Shape::Map(_) | Shape::Numbers(_), _) | (_, Shape::Numbers(_)) => {
                Some(Shape::String)
            }
            _ => {
                let mine = self.to_type(Place::Nested, options);
                let both = Merger::EXACT.merge(&mine, &other.to_type(Place::Nested, options));
                (both != mine).then(|| Shape::of_scalar(both))
            }
        }
    }

    /// Widens this shape to hold all that `other` has seen.
    pub(super) fn merge(&mut self, other: &Shape, options: &ReadOptions) {
        if self.is_null() {
            match other {
                Shape::Array(_) => *self = Shape::Array(Box::default()),
                Shape::Object(theirs) => *self = Shape::Object(Box::new(Object::new(theirs.is_top))),
                Shape::Map(_) => *self = Shape::Map(Box::default()),
                _ => {}
            }
        }
        with_stack(|| match (&mut *self, other) {
            (Shape::Array(mine), Shape::Array(theirs)) => mine.merge(theirs, options),
            (Shape::Object(mine), Shape::Object(theirs)) => {
                mine.merge(theirs, options);
                if !options.follows_spark && must_be_map(mine) {
                    self.make_map(options);
                }
            }
            (Shape::Object(_) | Shape::Map(_), Shape::Map(theirs)) => self.make_map(options).merge(theirs, options),
            (Shape::Map(mine), Shape::Object(theirs)) => mine.merge(&theirs.values(options), options),
            (_, Shape::Array(_) | Shape::Object(_) | Shape::Map(_)) => *self = Shape::String,
            _ => {
                if let Some(wider) = self.wider_scalar(other, options) {
                    *self = wider;
                }
            }
        })
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self, Shape::Null)
    }

    /// The type of these values, which lie at `place`.
    pub(super) fn to_type(&self, place: Place, options: &ReadOptions) -> DataType {
        match self {
            Shape::Null => DataType::Null,
            Shape::String => DataType::STRING,
            Shape::Numbers(numbers) => numbers.to_type(),
            Shape::Long => DataType::Long,
            Shape::Double => DataType::Double,
            Shape::Boolean => DataType::Boolean,
            Shape::Scalar(data_type) => data_type.clone(),
            Shape::Array(element) => DataType::array(with_stack(|| element.to_type(place, options)), true),
            Shape::Object(object) => with_stack(|| object.to_type(place, options)),
            Shape::Map(values) => values.to_map_type(options),
        }
    }

    /// The type of a map of these values.
    pub(super) fn to_map_type(&self, options: &ReadOptions) -> DataType {
        DataType::map(DataType::STRING, with_stack(|| self.to_type(Place::InMap, options)), true)
    }
}
