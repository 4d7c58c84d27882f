//! The keys that the objects at one place have had, and what their values have looked like.

use selex_types::{DataType, Field};

use super::maps::{COMMON, ENOUGH_OBJECTS, Place, is_map, looks_like_data, must_be_map};
use super::shape::{Pass, Shape};
use super::{MAX_FIELDS, Merger};
use crate::json::ReadOptions;
use crate::json::predictor::KeyPredictor;
use crate::json::scan::{Scan, Scanner};

/// The objects at one place.
pub(super) struct Object {
    keys: KeyPredictor,
    /// By the number of the key. One that only a malformed document had has a count of zero.
    members: Vec<Member>,
    /// They are whole documents.
    pub(super) is_top: bool,
    /// How many objects there were, up to [`ENOUGH_OBJECTS`].
    pub(super) count: u8,
    /// How many distinct keys they had.
    pub(super) key_count: usize,
    /// How many of those [look like data](looks_like_data).
    pub(super) data_key_count: usize,
}

/// One key of the objects at a place.
#[derive(Default)]
pub(super) struct Member {
    pub(super) shape: Shape,
    /// How many objects had it, up to [`COMMON`].
    pub(super) count: u8,
    /// Some object began with it.
    pub(super) has_been_first: bool,
}

impl Object {
    pub(super) fn new(is_top: bool) -> Object {
        let keys = KeyPredictor::unlimited();
        Object { keys, members: Vec::new(), is_top, count: 0, key_count: 0, data_key_count: 0 }
    }

    /// Each key and what is known of it.
    pub(super) fn members(&self) -> impl Iterator<Item = (&[u8], &Member)> {
        let members = self.keys.names().iter().map(|name| &**name).zip(&self.members);
        members.filter(|(_, member)| member.count > 0)
    }

    /// Takes in the object at the scanner. It stops after a value, and returns `false`, once this [must be a
    /// map](must_be_map).
    #[inline(never)]
    pub(super) fn absorb(&mut self, scanner: &mut Scanner, pass: &mut Pass) -> Scan<bool> {
        if self.count < ENOUGH_OBJECTS {
            pass.before_change(scanner)?;
            self.count = if pass.options.follows_spark { ENOUGH_OBJECTS } else { self.count + 1 };
        }
        scanner.open_object()?;
        let mut key = KeyPredictor::START;
        let mut is_first = true;
        while self.keys.advance(scanner, &mut key)? {
            if let Some(member) = self.members.get_mut(key)
                && (member.count == COMMON) & (member.has_been_first | !is_first)
            {
                member.shape.absorb(scanner, pass)?;
            } else if pass.options.follows_spark && *pass.fields > MAX_FIELDS {
                // The inference has failed, and must not go on growing.
                scanner.skip_value()?;
                scanner.skip_rest()?;
                break;
            } else {
                self.count_and_absorb(key, is_first, scanner, pass)?;
                if !pass.options.follows_spark && must_be_map(self) {
                    return Ok(false);
                }
            }
            is_first = false;
        }
        Ok(true)
    }

    /// Takes in the value at the scanner, whose key is still being counted.
    #[inline(never)]
    fn count_and_absorb(&mut self, key: usize, is_first: bool, scanner: &mut Scanner, pass: &mut Pass) -> Scan<()> {
        pass.before_change(scanner)?;
        if self.member(key).count == 0 {
            *pass.fields += 1;
        }
        let count = if pass.options.follows_spark { COMMON } else { 1 };
        self.count_key(key, count, is_first).shape.absorb(scanner, pass)
    }

    /// Notes that `count` more objects have the key of the number `key`.
    fn count_key(&mut self, key: usize, count: u8, has_been_first: bool) -> &mut Member {
        if self.member(key).count == 0 {
            self.key_count += 1;
            self.data_key_count += usize::from(looks_like_data(&self.keys.names()[key]));
        }
        let member = self.member(key);
        member.count = COMMON.min(member.count + count);
        member.has_been_first |= has_been_first;
        member
    }

    fn member(&mut self, key: usize) -> &mut Member {
        if key >= self.members.len() {
            self.members.resize_with(key + 1, Member::default);
        }
        &mut self.members[key]
    }

    /// Takes in all that `other` has seen.
    pub(super) fn merge(&mut self, other: &Object, options: &ReadOptions) {
        self.count = ENOUGH_OBJECTS.min(self.count + other.count);
        for (name, theirs) in other.members() {
            let key = self.keys.number(name);
            self.count_key(key, theirs.count, theirs.has_been_first).shape.merge(&theirs.shape, options);
        }
    }

    /// The shape of the values under all keys together.
    pub(super) fn values(&self, options: &ReadOptions) -> Shape {
        let mut values = Shape::default();
        for (_, member) in self.members() {
            values.merge(&member.shape, options);
        }
        values
    }

    pub(super) fn to_type(&self, place: Place, options: &ReadOptions) -> DataType {
        if !options.follows_spark && is_map(self, place) {
            return self.values(options).to_map_type(options);
        }
        let inside = if place == Place::Top { Place::Nested } else { place };
        let field = |(name, member): (&[u8], &Member)| {
            Field::new(String::from_utf8_lossy(name), member.shape.to_type(inside, options), true)
        };
        Merger::structure(self.members().map(field).collect())
    }
}
