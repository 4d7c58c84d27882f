//! The forms in which a host can give a schema or a type.

use arrow_schema::SchemaRef;
use selex_types::arrow::{schema_from_arrow, schema_to_arrow};
use selex_types::condition::INVALID_SCHEMA;
use selex_types::{DataType, Result, Settings, StructType, bail};

/// A schema in both its forms.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schema {
    /// Spark's form, which prints as DDL, as JSON or as a tree.
    pub spark: StructType,
    /// Arrow's form.
    pub arrow: SchemaRef,
}

impl Schema {
    /// The schema in `text`, which is DDL or Spark's JSON form, under the default settings.
    pub fn parse(text: &str) -> Result<Schema> {
        text.into_schema()
    }
}

/// `schema`, which is read under `settings` if it is text.
pub(crate) fn schema_under(schema: impl IntoSchema, settings: &Settings) -> Result<Schema> {
    let Some(text) = schema.text() else { return schema.into_schema() };
    match selex_analyzer::parse_type(text, settings)? {
        DataType::Struct(fields) => fields.into_schema(),
        other => bail!(INVALID_SCHEMA::NON_STRUCT_TYPE, "A schema names its columns, as in `id {other}`."),
    }
}

/// A schema that may still be text. What text means depends on settings, which may be given later.
#[derive(Clone, Debug)]
pub(crate) enum PendingSchema {
    Text(String),
    Ready(Schema),
}

impl PendingSchema {
    pub(crate) fn new(schema: impl IntoSchema) -> Result<PendingSchema> {
        match schema.text() {
            Some(text) => Ok(PendingSchema::Text(text.to_owned())),
            None => schema.into_schema().map(PendingSchema::Ready),
        }
    }

    pub(crate) fn under(self, settings: &Settings) -> Result<Schema> {
        match self {
            PendingSchema::Text(text) => schema_under(text, settings),
            PendingSchema::Ready(schema) => Ok(schema),
        }
    }
}

/// An Arrow schema, a [`StructType`], or text in DDL or Spark's JSON form.
pub trait IntoSchema {
    /// The schema, or why the text is not one.
    fn into_schema(self) -> Result<Schema>;

    /// The text, if this is one. What it means depends on the settings of whoever is given it.
    #[doc(hidden)]
    fn text(&self) -> Option<&str> {
        None
    }
}

impl IntoSchema for Schema {
    fn into_schema(self) -> Result<Schema> {
        Ok(self)
    }
}

impl IntoSchema for SchemaRef {
    fn into_schema(self) -> Result<Schema> {
        Ok(Schema { spark: schema_from_arrow(&self)?, arrow: self })
    }
}

impl IntoSchema for arrow_schema::Schema {
    fn into_schema(self) -> Result<Schema> {
        SchemaRef::new(self).into_schema()
    }
}

impl IntoSchema for StructType {
    fn into_schema(self) -> Result<Schema> {
        self.iter().try_for_each(|field| field.data_type.check())?;
        Ok(Schema { arrow: schema_to_arrow(&self).into(), spark: self })
    }
}

impl IntoSchema for &str {
    fn into_schema(self) -> Result<Schema> {
        schema_under(self, &Settings::default())
    }

    fn text(&self) -> Option<&str> {
        Some(self)
    }
}

impl IntoSchema for String {
    fn into_schema(self) -> Result<Schema> {
        self.as_str().into_schema()
    }

    fn text(&self) -> Option<&str> {
        Some(self)
    }
}

impl<T: IntoSchema + Clone> IntoSchema for &T {
    fn into_schema(self) -> Result<Schema> {
        self.clone().into_schema()
    }

    fn text(&self) -> Option<&str> {
        T::text(self)
    }
}

/// A [`DataType`], or its name in DDL or Spark's JSON form.
pub trait IntoType {
    /// The type, or why the text is not one.
    fn into_type(self) -> Result<DataType>;

    /// The text, if this is one. What it means depends on the settings of whoever is given it.
    #[doc(hidden)]
    fn text(&self) -> Option<&str> {
        None
    }
}

impl IntoType for DataType {
    fn into_type(self) -> Result<DataType> {
        self.check()?;
        Ok(self)
    }
}

impl IntoType for StructType {
    fn into_type(self) -> Result<DataType> {
        DataType::from(self).into_type()
    }
}

impl IntoType for &str {
    fn into_type(self) -> Result<DataType> {
        selex_analyzer::parse_type(self, &Settings::default())
    }

    fn text(&self) -> Option<&str> {
        Some(self)
    }
}

impl IntoType for String {
    fn into_type(self) -> Result<DataType> {
        self.as_str().into_type()
    }

    fn text(&self) -> Option<&str> {
        Some(self)
    }
}

impl<T: IntoType + Clone> IntoType for &T {
    fn into_type(self) -> Result<DataType> {
        self.clone().into_type()
    }

    fn text(&self) -> Option<&str> {
        T::text(self)
    }
}
