//! The forms in which a host can give a schema or a type.

use arrow_schema::SchemaRef;
use selex_types::arrow::{schema_from_arrow, schema_to_arrow};
use selex_types::{DataType, Result, Settings, StructType, bail};

/// A schema in both its forms.
#[derive(Clone, Debug)]
pub struct Schema {
    /// Spark's form, which prints as DDL, as JSON or as a tree.
    pub spark: StructType,
    /// Arrow's form.
    pub arrow: SchemaRef,
}

impl Schema {
    /// The schema in `text`, which is DDL or Spark's JSON form.
    pub fn parse(text: &str) -> Result<Schema> {
        text.into_schema()
    }
}

/// An Arrow schema, a [`StructType`], or text in DDL or Spark's JSON form.
pub trait IntoSchema {
    /// The schema, or why the text is not one.
    fn into_schema(self) -> Result<Schema>;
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
        self.iter().try_for_each(|field| field.data_type.check_size())?;
        Ok(Schema { arrow: schema_to_arrow(&self).into(), spark: self })
    }
}

impl IntoSchema for &str {
    fn into_schema(self) -> Result<Schema> {
        match self.into_type()? {
            DataType::Struct(fields) => fields.into_schema(),
            other => bail!("INVALID_SCHEMA.NON_STRUCT_TYPE", "A schema names its columns, as in `id {other}`."),
        }
    }
}

impl IntoSchema for String {
    fn into_schema(self) -> Result<Schema> {
        self.as_str().into_schema()
    }
}

impl<T: IntoSchema + Clone> IntoSchema for &T {
    fn into_schema(self) -> Result<Schema> {
        self.clone().into_schema()
    }
}

/// A [`DataType`], or its name in DDL or Spark's JSON form.
pub trait IntoType {
    /// The type, or why the text is not one.
    fn into_type(self) -> Result<DataType>;
}

impl IntoType for DataType {
    fn into_type(self) -> Result<DataType> {
        self.check_size().map(|()| self)
    }
}

impl IntoType for StructType {
    fn into_type(self) -> Result<DataType> {
        DataType::from(self).into_type()
    }
}

impl IntoType for &str {
    fn into_type(self) -> Result<DataType> {
        let mut settings = Settings::default();
        settings.time_type = true;
        selex_analyzer::parse_type(self, &settings)
    }
}

impl IntoType for String {
    fn into_type(self) -> Result<DataType> {
        self.as_str().into_type()
    }
}

impl<T: IntoType + Clone> IntoType for &T {
    fn into_type(self) -> Result<DataType> {
        self.clone().into_type()
    }
}
