//! Expands JSON text. The analyzer builds the step, and calls back here for the pass that infers its types.

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};
use selex_analyzer::JsonExpansion;
use selex_executor::Batch;
use selex_formats::columns::places;
use selex_formats::json::{Inference, ReadOptions, STRICT_ADVICE};
use selex_formats::options::{Options, ParseMode};
use selex_types::layout::Lists;
use selex_types::{DataType, Result, guarded};

use super::DataFrame;

/// JSON.
impl DataFrame {
    /// This frame with the JSON text at each of `paths` parsed. The fields of a whole column take its place.
    ///
    /// A path goes through structs and arrays, and may lead into the JSON of an earlier path. The frame is read now, to
    /// infer each schema from all its rows. Blank text is NULL. A column of arrays, maps or scalars stays one column.
    /// Text that is not JSON, or that the schema would drop, is an error that names the row.
    ///
    /// ```
    /// let users = selex::Session::new().sql(r#"SELECT * FROM VALUES ('{"id": 1}'), ('{"tags": ["new"]}') AS t(doc)"#)?;
    /// assert_eq!(users.from_json(["doc"])?.schema().to_ddl(), "id BIGINT,tags ARRAY<STRING>");
    /// # Ok::<(), selex::Error>(())
    /// ```
    pub fn from_json(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Result<DataFrame> {
        self.from_json_with(paths, &JsonExpansion::default())
    }

    /// Like [`from_json`](Self::from_json), with a choice of names, types and options, and of what becomes of bad rows.
    pub fn from_json_with(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
        how: &JsonExpansion,
    ) -> Result<DataFrame> {
        let paths: Vec<String> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        Ok(self.session.frame(self.session.analyze(|analyzer| analyzer.expand_json(&self.relation, &paths, how))?))
    }

    /// The type that [`from_json`](Self::from_json) would give the JSON at `path`. Text that is not JSON is ignored.
    pub fn infer_json_schema(&self, path: &str) -> Result<DataType> {
        self.session.analyze(|analyzer| analyzer.infer_json_schema(&self.relation, path))
    }

    /// The type of the JSON in each column, from one pass on all threads. See [`selex_analyzer::Lookup::infer_json`].
    pub(crate) fn infer_json(&self, options: &[(String, String)], must_be_json: bool) -> Result<Vec<DataType>> {
        let given: Options = options.iter().cloned().collect();
        let options = ReadOptions::for_column(&given, &self.session.settings())?;
        let must_be_json = must_be_json && options.mode == ParseMode::FailFast;
        let names = self.columns();
        let start = || Vec::from_iter(names.iter().map(|_| Inference::new(&options)));
        let add = |inferences: &mut Vec<Inference>, _, batch: &Batch| {
            let columns = inferences.iter_mut().zip(&batch.columns).zip(&names);
            let outcomes = columns.map(|((inference, texts), name)| {
                add_column(inference, texts, must_be_json).map_err(|error| error.in_column(name))
            });
            outcomes.filter_map(Result::err).min_by_key(|error| error.row()).map_or(Ok(()), Err)
        };
        let mut all = start();
        guarded(|| {
            for found in self.run()?.imported().fold(start, add)? {
                for (all, found) in all.iter_mut().zip(found) {
                    all.merge(&found);
                }
            }
            all.iter().map(Inference::value_type).collect()
        })
    }
}

/// Takes in a column of texts, or of arrays of texts.
fn add_column(inference: &mut Inference, column: &dyn Array, must_be_json: bool) -> Result<()> {
    if let Some(texts) = column.as_string_opt::<i32>() {
        return add_texts(inference, texts, must_be_json, |at| at);
    }
    let lists = Lists::new(column);
    for row in 0..lists.rows() {
        let range = lists.range(row);
        let texts = lists.elements.as_string::<i32>().slice(range.start, range.len());
        add_texts(inference, &texts, must_be_json, |_| row)?;
    }
    Ok(())
}

fn add_texts(
    inference: &mut Inference,
    texts: &StringArray,
    must_be_json: bool,
    row_of: impl Fn(usize) -> usize,
) -> Result<()> {
    for (at, (buffer, place)) in places(texts).enumerate().filter(|(at, _)| texts.is_valid(*at)) {
        if let Err(why) = inference.add_value(buffer, place.clone())
            && must_be_json
        {
            return Err(why.to_error(&buffer[place], STRICT_ADVICE).at_row(row_of(at) as u64));
        }
    }
    inference.check()
}
