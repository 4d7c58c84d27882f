//! `session.read()`.

use std::path::{Path, PathBuf};

use selex_analyzer::Relation;
use selex_io::{Format, ReadRequest};
use selex_planner::Plan;
use selex_types::condition::PATH_NOT_FOUND;
use selex_types::{Result, bail, guarded};

use crate::{DataFrame, IntoSchema, Session};

/// Says how to read files, and then reads them. Options have Spark's names.
///
/// ```no_run
/// let cars = selex::Session::new().read().option("header", true).csv("cars.csv")?;
/// # Ok::<(), selex::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "it reads nothing until it is given paths"]
pub struct DataFrameReader {
    session: Session,
    /// The first mistake waits for the call that reads.
    request: Result<ReadRequest>,
}

/// One path or several. Each is a file, a folder, a glob, or `-` for standard input.
pub trait IntoPaths {
    /// The paths as text.
    fn into_paths(self) -> Result<Vec<String>>;
}

impl DataFrameReader {
    pub(crate) fn new(session: &Session) -> Self {
        Self { session: session.clone(), request: Ok(ReadRequest::default()) }
    }

    /// Sets the format: `csv`, `json`, `parquet` or `arrow`. Without one, the first file's extension or content decides.
    pub fn format(self, name: &str) -> Self {
        self.change(|request| Format::named(name).map(|format| request.format = Some(format)))
    }

    /// Sets an option.
    pub fn option(self, name: &str, value: impl ToString) -> Self {
        self.options([(name, value)])
    }

    /// Sets several options.
    pub fn options(self, options: impl IntoIterator<Item = (impl AsRef<str>, impl ToString)>) -> Self {
        self.with(|request| {
            options.into_iter().for_each(|(name, value)| request.options.set(name.as_ref(), value.to_string()))
        })
    }

    /// Sets the schema, which saves inferring it.
    pub fn schema(self, schema: impl IntoSchema) -> Self {
        let schema = self.session.parse_schema(schema);
        self.change(|request| schema.map(|schema| request.schema = Some(schema.spark)))
    }

    /// Reads CSV as the shell and `FROM 'file'` do: the first row is a header, whose names are trimmed.
    pub fn as_saved(self) -> Self {
        self.with(|request| request.as_saved = true)
    }

    /// Reads CSV. The columns are strings, unless there is a schema or the option `inferSchema`.
    pub fn csv(self, paths: impl IntoPaths) -> Result<DataFrame> {
        self.format("csv").load(paths)
    }

    /// Reads JSON Lines, arrays of objects, or objects over several lines.
    pub fn json(self, paths: impl IntoPaths) -> Result<DataFrame> {
        self.format("json").load(paths)
    }

    /// Reads each string in the first column of `texts` as one line of a JSON file.
    pub fn json_texts(self, texts: &DataFrame) -> Result<DataFrame> {
        let request = self.request?;
        super::json_texts::read(texts, request.schema, &request.options)
    }

    /// Reads Parquet.
    pub fn parquet(self, paths: impl IntoPaths) -> Result<DataFrame> {
        self.format("parquet").load(paths)
    }

    /// Reads Arrow IPC.
    pub fn arrow(self, paths: impl IntoPaths) -> Result<DataFrame> {
        self.format("arrow").load(paths)
    }

    /// Reads `paths`, and the one in the option `path`. Only the schema is settled now; rows are read when needed.
    pub fn load(self, paths: impl IntoPaths) -> Result<DataFrame> {
        let (session, mut request) = (self.session, self.request?);
        request.paths = request.options.get("path").map(str::to_owned).into_iter().chain(paths.into_paths()?).collect();
        if request.paths.is_empty() {
            bail!(PATH_NOT_FOUND, "There is nothing to read. Give a path, or the option `path`.");
        }
        let source = guarded(|| selex_io::open(&request, &session.execution(), &session.progress()?))?;
        Ok(session.frame(Relation::new(Plan::scan(source))))
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut ReadRequest)) -> Self {
        _ = self.request.as_mut().map(change);
        self
    }

    fn change(mut self, change: impl FnOnce(&mut ReadRequest) -> Result<()>) -> Self {
        self.request = self.request.and_then(|mut request| change(&mut request).map(|()| request));
        self
    }
}

/// `path` as text, which globs and messages need.
pub(super) fn path_text(path: &Path) -> Result<String> {
    let Some(text) = path.to_str() else { bail!(PATH_NOT_FOUND, "The path {} is not UTF-8.", path.display()) };
    Ok(text.to_owned())
}

macro_rules! one_path {
    ($($path:ty),*) => {$(
        impl IntoPaths for $path {
            fn into_paths(self) -> Result<Vec<String>> {
                [self].into_paths()
            }
        }
    )*};
}

one_path!(&str, String, &String, &Path, PathBuf, &PathBuf);

impl<P: AsRef<Path>> IntoPaths for &[P] {
    fn into_paths(self) -> Result<Vec<String>> {
        self.iter().map(|path| path_text(path.as_ref())).collect()
    }
}

impl<P: AsRef<Path>> IntoPaths for Vec<P> {
    fn into_paths(self) -> Result<Vec<String>> {
        self.as_slice().into_paths()
    }
}

impl<P: AsRef<Path>, const N: usize> IntoPaths for [P; N] {
    fn into_paths(self) -> Result<Vec<String>> {
        self.as_slice().into_paths()
    }
}
