//! Spark's types, schemas, values, settings and errors, and their Arrow forms.
