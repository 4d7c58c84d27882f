//! The `xpath` functions.

use selex_expr::kernel::{Lane, Outcome};
use selex_expr::prelude::*;
use selex_formats::xml::{Document, Selection, XPath};

pub(super) fn register(r: &mut Registry) {
    let mut declare = |name, description, (sql, result), returns: DataType, evaluate: Evaluate| {
        let kernel = prepared(1, move |path| {
            // An empty path gives NULL.
            let path = if path.is_empty() { None } else { Some(XPath::new(path)?) };
            Ok(columns(move |call| match &path {
                Some(path) => evaluate(call, path),
                None => Ok(layout::all_null(call.result_type(), call.rows)),
            }))
        });
        r.function(name, description)
            .example(sql, result)
            .nullable(true)
            .generic([("xml", STRING.exact()), ("xpath", STRING.exact().constant())], move |b| {
                Ok(b.apply(returns.clone(), kernel.clone()))
            });
    };
    declare(
        "xpath",
        "The text of each text or attribute node that an XPath 1.0 expression selects; NULL for an element.",
        ("xpath('<a><b>x</b><b>y</b></a>', '//b/text()')", "[x, y]"),
        DataType::array(DataType::STRING, true),
        values,
    );
    declare(
        "xpath_string",
        "The value of an XPath expression as a string: for nodes, all the text in the first.",
        ("xpath_string('<a><b k=\"x\"/></a>', 'a/b/@k')", "x"),
        DataType::STRING,
        text,
    );
    declare(
        "xpath_boolean",
        "Whether an XPath expression is true, or selects a node.",
        ("xpath_boolean('<a><b>1</b></a>', 'a/b > 2')", "false"),
        DataType::Boolean,
        |call, path| map(call, path, |found| found.boolean()),
    );
    declare(
        "xpath_short",
        "The value of an XPath expression as a SMALLINT; 0 if it is not a number.",
        ("xpath_short('<a><b/><b/></a>', 'count(a/b)')", "2"),
        DataType::Short,
        |call, path| map(call, path, |found| found.number() as i32 as i16),
    );
    declare(
        "xpath_int",
        "The value of an XPath expression as an INT; 0 if it is not a number.",
        ("xpath_int('<a>7.5</a>', 'a')", "7"),
        DataType::Int,
        |call, path| map(call, path, |found| found.number() as i32),
    );
    declare(
        "xpath_long",
        "The value of an XPath expression as a BIGINT; 0 if it is not a number.",
        ("xpath_long('<a>7</a>', 'a * 2')", "14"),
        DataType::Long,
        |call, path| map(call, path, |found| found.number() as i64),
    );
    declare(
        "xpath_float",
        "The value of an XPath expression as a FLOAT; NaN if it is not a number.",
        ("xpath_float('<a>7</a>', 'a div 2')", "3.5"),
        DataType::Float,
        |call, path| map(call, path, |found| found.number() as f32),
    );
    let double: Evaluate = |call, path| map(call, path, |found| found.number());
    let description = "The value of an XPath expression as a DOUBLE; NaN if it is not a number.";
    declare("xpath_double", description, ("xpath_double('<a>7.5</a>', 'a')", "7.5"), DataType::Double, double);
    declare("xpath_number", description, ("xpath_number('<a/>', 'a')", "NaN"), DataType::Double, double);
}

/// Computes the result of one of the functions for a batch.
type Evaluate = fn(&mut Call<'_>, &XPath) -> Result<ArrayRef>;

/// What `path` selects in `xml`, or `None` for an empty text. `document` is scratch space that the rows share.
fn select<'a>(path: &'a XPath, xml: &str, document: &'a mut Document) -> Result<Option<Selection<'a>>> {
    if xml.is_empty() {
        return Ok(None);
    }
    path.select(xml, document).map(Some)
}

fn map<T: Lane + Outcome<Value = T>>(
    call: &mut Call<'_>,
    path: &XPath,
    convert: fn(Selection) -> T,
) -> Result<ArrayRef> {
    let mut document = Document::default();
    Ok(call.map_rows(|xml: &str| select(path, xml, &mut document).map(|found| found.map(convert))))
}

fn text(call: &mut Call<'_>, path: &XPath) -> Result<ArrayRef> {
    let mut document = Document::default();
    call.write_rows(|out: &mut Vec<u8>, xml: &str| {
        let Some(found) = select(path, xml, &mut document)? else { return Ok(None) };
        out.extend_from_slice(found.text().as_bytes());
        Ok::<_, Error>(Some(()))
    })
}

fn values(call: &mut Call<'_>, path: &XPath) -> Result<ArrayRef> {
    let mut document = Document::default();
    let mut texts = BytesBuilder::default();
    let mut has_text = Vec::new();
    let counts = call.map_rows(|xml: &str| {
        let Some(found) = select(path, xml, &mut document)? else { return Ok(None) };
        let before = has_text.len();
        for value in found.values()? {
            texts.push(value.unwrap_or_default().as_bytes());
            has_text.push(value.is_some());
        }
        Ok::<_, Error>(Some((has_text.len() - before) as i32))
    });
    let offsets = OffsetBuffer::from_lengths(layout::values::<i32>(&counts).iter().map(|&count| count as usize));
    Ok(layout::list(offsets, texts.into_strings(Some(has_text.into()))?, call.nulls()))
}
