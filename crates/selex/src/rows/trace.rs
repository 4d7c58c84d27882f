//! The Spark type of a Rust type, found by watching what it asks for when serde reads one made-up value.

use selex_types::condition::ENCODER_NOT_FOUND;
use selex_types::{DataType, Field, Result, error};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, EnumAccess, Error, IntoDeserializer, VariantAccess, Visitor,
};

use super::RowError;

/// The type of `T`. Inside it, as in Spark, only plain numbers and flags are NOT NULL. A `Result` has that of its value.
pub(crate) fn trace<T: Deserialize<'static>>() -> Result<DataType> {
    let mut found = Found::default();
    T::deserialize(Probe { found: &mut found, depth: 0 }).map_err(|cause| {
        let (name, cause) = (std::any::type_name::<T>(), cause.0.message());
        error!(ENCODER_NOT_FOUND, "No SQL type follows from the Rust type `{name}`, so give one yourself. {cause}")
    })?;
    Ok(found.data_type)
}

#[derive(Clone)]
struct Found {
    data_type: DataType,
    nullable: bool,
}

impl Default for Found {
    fn default() -> Found {
        Found { data_type: DataType::Null, nullable: true }
    }
}

struct Probe<'a> {
    found: &'a mut Found,
    depth: usize,
}

impl Probe<'_> {
    fn is(self, data_type: DataType, nullable: bool) {
        *self.found = Found { data_type, nullable };
    }

    fn children<'c>(&self, found: &'c mut [Found]) -> Result<impl Iterator<Item = Probe<'c>> + use<'c>, RowError> {
        const DEEPEST: usize = 64;
        let depth = self.depth + 1;
        (depth <= DEEPEST).then_some(()).ok_or_else(|| RowError::custom("it contains itself"))?;
        Ok(found.iter_mut().map(move |found| Probe { found, depth }))
    }

    fn fields<V: Visitor<'static>>(self, names: Vec<String>, visitor: V) -> Result<V::Value, RowError> {
        let mut found = vec![Found::default(); names.len()];
        let value = visitor.visit_seq(SeqDeserializer::new(self.children(&mut found)?))?;
        let fields =
            names.into_iter().zip(found).map(|(name, found)| Field::new(name, found.data_type, found.nullable));
        self.is(DataType::structure(fields), true);
        Ok(value)
    }
}

impl IntoDeserializer<'static, RowError> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! leaves {
    ($($($method:ident)+ => $data_type:expr, $nullable:literal, $visit:ident $sample:tt;)*) => {$($(
        fn $method<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, RowError> {
            self.is($data_type, $nullable);
            visitor.$visit $sample
        }
    )+)*};
}

impl Deserializer<'static> for Probe<'_> {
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
        let value = visitor.visit_some(Probe { found: self.found, depth: self.depth })?;
        self.found.nullable = true;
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
        let mut found = [Found::default()];
        let value = visitor.visit_seq(SeqDeserializer::new(self.children(&mut found)?))?;
        let [element] = found;
        self.is(DataType::array(element.data_type, element.nullable), true);
        Ok(value)
    }

    fn deserialize_map<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, RowError> {
        let (mut keys, mut values) = ([Found::default()], [Found::default()]);
        let map =
            visitor.visit_map(MapDeserializer::new(self.children(&mut keys)?.zip(self.children(&mut values)?)))?;
        let ([key], [value]) = (keys, values);
        self.is(DataType::map(key.data_type, value.data_type, value.nullable), true);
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
        self.is(DataType::STRING, true);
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

/// The `Ok` of a `Result`.
impl EnumAccess<'static> for Probe<'_> {
    type Error = RowError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'static>>(self, seed: S) -> Result<(S::Value, Self), RowError> {
        Ok((seed.deserialize(IntoDeserializer::<RowError>::into_deserializer("Ok"))?, self))
    }
}

impl VariantAccess<'static> for Probe<'_> {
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
