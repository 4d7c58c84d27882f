//! XML by Spark's rules: reading into a schema, inferring one, writing, and XPath.

mod cursor;
mod document;
mod infer;
mod members;
mod options;
mod read;
mod scalar;
mod variant;
mod write;
mod xpath;

pub use document::Document;
pub use infer::infer_schema;
pub use options::XmlOptions;
pub use read::Reader;
pub use write::Writer;
pub use xpath::{Selection, XPath};
