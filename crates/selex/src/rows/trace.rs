//! Finds the Spark type of a Rust type, by type tracing.
//!
//! Rust has no reflection, but a derived `Deserialize` says what it wants: it calls `deserialize_i32` for an `i32`,
//! and lists the names of a struct's fields. So a [`Tracer`] plays the part of the data. It records each request as a
//! type, and answers with one made-up value. That takes one pass over the type. It cannot work for a type that decides
//! by looking at the data, such as `serde_json::Value`, or for one that contains itself.

use selex_types::condition::ENCODER_NOT_FOUND;
use selex_types::{DataType, Field, Result, error};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, IntoDeserializer, VariantAccess, Visitor,
};

use super::RowError;

/// The type of `T`. Inside it, as in Spark, only plain numbers and flags are NOT NULL. A `Result` has that of its value.
pub(crate) fn trace<T: Deserialize<'static>>() -> Result<DataType> {
    let mut traced = Traced::default();
    T::deserialize(Tracer { traced: &mut traced, depth: 0 }).map_err(|cause| {
        let name = std::any::type_name::<T>();
        let cause = cause.0.message();
        error!(ENCODER_NOT_FOUND, "No SQL type follows from the Rust type `{name}`, so give one yourself. {cause}")
    })?;
    Ok(traced.data_type)
}

#[derive(Clone)]
struct Traced {
    data_type: DataType,
    nullable: bool,
}

impl Default for Traced {
    fn default() -> Traced {
        Traced { data_type: DataType::Null, nullable: true }
    }
}

/// A deserializer that stores in `traced` the type that it is asked for.
struct Tracer<'a> {
    traced: &'a mut Traced,
    depth: usize,
}

impl Tracer<'_> {
    fn record(self, data_type: DataType, nullable: bool) {
        *self.traced = Traced { data_type, nullable };
    }

    fn children<'c>(&self, traced: &'c mut [Traced]) -> Result<impl Iterator<Item = Tracer<'c>> + use<'c>, RowError> {
        const MAX_DEPTH: usize = 64;
        let depth = self.depth + 1;
        if depth > MAX_DEPTH {
            return Err(RowError::custom("it contains itself"));
        }
        Ok(traced.iter_mut().map(move |traced| Tracer { traced, depth }))
    }

    fn fields<V: Visitor<'static>>(self, names: Vec<String>, visitor: V) -> Result<V::Value, RowError> {
        let mut traced = vec![Traced::default(); names.len()];
        let value = visitor.visit_seq(SeqDeserializer::new(self.children(&mut traced)?))?;
        let fields =
            names.into_iter().zip(traced).map(|(name, traced)| Field::new(name, traced.data_type, traced.nullable));
        self.record(DataType::structure(fields), true);
        Ok(value)
    }
}

impl IntoDeserializer<'static, RowError> for Tracer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Each line has the requests, the type and nullability that they mean, and the value to answer with.
macro_rules! leaves {
    ($($($method:ident)+ => $data_type:expr, $nullable:literal, $visit:ident $sample:tt;)*) => {$($(
        fn $method<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, RowError> {
            self.record($data_type, $nullable);
            visitor.$visit $sample
        }
    )+)*};
}

impl Deserializer<'static> for Tracer<'_> {
    type Error = RowError;

    leaves! {
        deserialize_bool => DataType::Boolean, false, visit_bool(false);
        deserialize_i8 => DataType::Byte, false, visit_i8(1);
        deserialize_i16 deserialize_u8 => DataType::Short, false, visit_i8(1);
        deserialize_i32 deserialize_u16 => DataType::Int, false, visit_i8(1);
        deserialize_i64 deserialize_u32 => DataType::Long, false, visit_i8(1);
        deserialize_u64 => DataType::decimal(20, 0), false, visit_i8(1);
        deserialize_i128 deserialize_u128 => DataType::decimal(38, 0), false, visit_i8(1);
        deserialize_f32 => DataType::Float, false, visit_f32(0.0);
        deserialize_f64 => DataType::Double, false, visit_f64(0.0);
        deserialize_char deserialize_str deserialize_string => DataType::STRING, true, visit_borrowed_str("0");
        deserialize_bytes deserialize_byte_buf => DataType::Binary, true, visit_borrowed_bytes(&[]);
        deserialize_unit => DataType::Null, true, visit_unit();
    }

    fn deserialize_option<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, RowError> {
        let value = visitor.visit_some(Tracer { traced: self.traced, depth: self.depth })?;
        self.traced.nullable = true;
        Ok(value)
    }

    fn deserialize_newtype_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, RowError> {
        let mut traced = [Traced::default()];
        let value = visitor.visit_seq(SeqDeserializer::new(self.children(&mut traced)?))?;
        let [element] = traced;
        self.record(DataType::array(element.data_type, element.nullable), true);
        Ok(value)
    }

    fn deserialize_map<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, RowError> {
        let mut keys = [Traced::default()];
        let mut values = [Traced::default()];
        let map =
            visitor.visit_map(MapDeserializer::new(self.children(&mut keys)?.zip(self.children(&mut values)?)))?;
        let [key] = keys;
        let [value] = values;
        self.record(DataType::map(key.data_type, value.data_type, value.nullable), true);
        Ok(map)
    }

    fn deserialize_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.fields(names.iter().map(ToString::to_string).collect(), visitor)
    }

    fn deserialize_tuple<V: Visitor<'static>>(self, length: usize, visitor: V) -> Result<V::Value, RowError> {
        self.fields((1..=length).map(|number| format!("_{number}")).collect(), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'static>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_enum<V: Visitor<'static>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        if name == "Result" && self.depth == 0 {
            return visitor.visit_enum(self);
        }
        self.record(DataType::STRING, true);
        visitor.visit_enum(variants.first().copied().unwrap_or_default().into_deserializer())
    }

    fn deserialize_any<V: Visitor<'static>>(self, _: V) -> Result<V::Value, RowError> {
        Err(RowError::custom("it can hold values of several types"))
    }

    fn deserialize_unit_struct<V: Visitor<'static>>(self, _: &'static str, visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_unit(visitor)
    }

    serde::forward_to_deserialize_any!(<V: Visitor<'static>> identifier ignored_any);
}

/// Answers with the `Ok` of a `Result`, so that the type of its value is traced.
impl EnumAccess<'static> for Tracer<'_> {
    type Error = RowError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'static>>(self, seed: S) -> Result<(S::Value, Self), RowError> {
        Ok((seed.deserialize(IntoDeserializer::<RowError>::into_deserializer("Ok"))?, self))
    }
}

impl VariantAccess<'static> for Tracer<'_> {
    type Error = RowError;

    fn newtype_variant_seed<S: DeserializeSeed<'static>>(self, seed: S) -> Result<S::Value, RowError> {
        seed.deserialize(self)
    }

    fn unit_variant(self) -> Result<(), RowError> {
        Ok(())
    }

    fn tuple_variant<V: Visitor<'static>>(self, length: usize, visitor: V) -> Result<V::Value, RowError> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'static>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, RowError> {
        self.deserialize_struct("", names, visitor)
    }
}
