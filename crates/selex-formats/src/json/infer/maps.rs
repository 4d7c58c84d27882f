//! Decides whether the keys of the objects at one place are the names of fields, or data such as ids.
//!
//! The decision must not depend on how the documents fell to threads, so it reads only counts that can be added in any
//! order. They stop at a small bound, past which a document changes nothing and a template may pass over it. The two
//! rules of [`must_be_map`] can never be undone by more documents, so they apply at once, which bounds the memory. The
//! others wait for the end. `docs/json.md` states the rules for users.

use std::mem::discriminant;

use super::MAX_FIELDS;
use super::object::{Member, Object};
use super::shape::Shape;

/// A key that so many objects have is common, and is counted no further.
pub(super) const COMMON: u8 = 8;
/// A key is not rare if more than one in so many objects has it.
const RARITY: u8 = 4;
/// Objects are counted up to here, where each key that is not common is rare.
pub(super) const ENOUGH_OBJECTS: u8 = COMMON * RARITY;

/// The numbers of distinct keys at which the rules begin to apply.
const FEW_KEYS: usize = 8;
const MANY_KEYS: usize = 32;
const TOO_MANY_DATA_KEYS: usize = 256;
const VERY_MANY_KEYS: usize = 1000;
/// Records begin with one of a few keys. Objects that begin with more than so many are taken for maps.
const MANY_FIRST_KEYS: usize = 100;

/// Where some objects lie.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// They are whole documents, whose keys would be columns.
    Top,
    Nested,
    /// They are in the values of a map, at any depth.
    InMap,
}

/// Whether `object` is a map, whatever other documents hold.
pub(super) fn must_be_map(object: &Object) -> bool {
    object.key_count > MAX_FIELDS || (!object.is_top && object.data_key_count > TOO_MANY_DATA_KEYS)
}

/// Whether `object`, which has seen all documents, is a map.
pub(super) fn is_map(object: &Object, place: Place) -> bool {
    let keys = object.key_count;
    if keys < FEW_KEYS || !has_one_kind_of_value(object) {
        return false;
    }
    let is_most = |count: usize| 4 * count >= 3 * keys;
    let count = |test: &dyn Fn(&Member) -> bool| object.members().filter(|(_, member)| test(member)).count();
    let is_alone = object.count == 1;
    let look_like_data = is_most(object.data_key_count);
    let are_rare = is_most(count(&|member| member.count < COMMON && member.count * RARITY <= object.count));
    let come_once = is_most(count(&|member| member.count == 1));
    let first_keys = count(&|member| member.has_been_first);
    if is_alone && keys >= MANY_KEYS && holds_records_of_one_kind(object) {
        return true;
    }
    if place == Place::Top {
        return (look_like_data && (is_alone || are_rare)) || (are_rare && keys > VERY_MANY_KEYS);
    }
    look_like_data
        || (are_rare && keys >= MANY_KEYS)
        || (place == Place::InMap && (are_rare || come_once || first_keys >= MANY_KEYS))
        || (keys > VERY_MANY_KEYS && (come_once || first_keys > MANY_FIRST_KEYS))
}

/// Whether `key` looks like a number, a date, a path, an e-mail address or a hash, and not like a name.
pub(super) fn looks_like_data(key: &[u8]) -> bool {
    const SHORTEST_HASH: usize = 8;
    let Some((first, rest)) = key.split_first() else { return false };
    let is_hash = key.len() >= SHORTEST_HASH
        && key.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
        && key.iter().any(u8::is_ascii_digit);
    first.is_ascii_digit() || is_hash || rest.contains(&b'@') || key.contains(&b'/') || key.contains(&b'\\')
}

/// Whether the values that are not null are all strings, all numbers, all objects, or the like.
fn has_one_kind_of_value(object: &Object) -> bool {
    let shapes = object.members().map(|(_, member)| &member.shape).filter(|shape| !shape.is_null());
    let mut kinds = shapes.map(|shape| match shape {
        Shape::Object(_) | Shape::Map(_) => None,
        Shape::Long | Shape::Double => Some(discriminant(&Shape::Long)),
        other => Some(discriminant(other)),
    });
    let first = kinds.next();
    kinds.all(|kind| Some(kind) == first)
}

/// Whether the values are objects, and some key is in three quarters of them.
fn holds_records_of_one_kind(object: &Object) -> bool {
    let mut counts = hashbrown::HashMap::<&[u8], usize>::new();
    for (_, member) in object.members() {
        if let Shape::Object(record) = &member.shape {
            for (key, _) in record.members() {
                *counts.entry(key).or_default() += 1;
            }
        }
    }
    counts.values().any(|count| 4 * count >= 3 * object.key_count)
}
