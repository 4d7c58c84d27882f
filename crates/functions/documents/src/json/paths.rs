//! `get_json_object` and `json_tuple`, and the rewrite that serves all paths into one text in one pass.

use std::any::Any;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use selex_expr::prelude::*;
use selex_expr::{Application, Body, Environment, Kind, Role, Volatility};
use selex_formats::json::{Path, Paths};
use selex_types::condition::DATATYPE_MISMATCH;

use crate::arguments::Documents;
use crate::pool::Pool;

pub(super) fn register(r: &mut Registry) {
    r.function("get_json_object", "The part of the JSON text at `path`, as text. NULL if there is none.")
        .example(r#"get_json_object('{"user": {"name": "Ada"}}', '$.user.name')"#, "Ada")
        .example(r#"get_json_object('[{"qty": 2}, {"qty": 5}]', '$[*].qty')"#, "[2,5]")
        .generic([("json_txt", STRING.exact()), ("path", STRING.exact())], |b| {
            let found = match b.args[1].as_constant() {
                Some(Value::String(path)) => {
                    b.apply_to(b.args[..1].to_vec(), texts(1), Extract::paths(vec![path.to_string()]))
                }
                _ => b.apply(texts(1), prepared(1, |path| Ok(Extract::paths(vec![path.to_owned()])))).sees_nulls(),
            };
            Ok(found.field(0))
        });

    r.function("json_tuple", "One row with a column of text for each of the top-level keys of a JSON object.")
        .example(r#"SELECT json_tuple('{"id": 7, "tags": [1]}', 'tags')"#, "[1]")
        .role(Role::Generator { outer: false })
        .generic([("jsonStr", ANY), ("key", ANY), ("keys", ANY.repeated())], |b| {
            if b.args.iter().any(|arg| !arg.data_type().is_string()) {
                bail!(DATATYPE_MISMATCH::NON_STRING_TYPE, "All arguments of `json_tuple` must be strings.");
            }
            let count = b.args.len() - 1;
            let kernel = prepared_on(Vec::from_iter(1..=count), |keys| Ok(Extract::keys(keys.to_vec())));
            let row = b.apply(texts(count), kernel).sees_nulls().nullable(false);
            b.call("array", [row])
        });
}

/// A struct of `count` strings, named as Spark names the columns of `json_tuple`.
fn texts(count: usize) -> DataType {
    DataType::structure((0..count).map(|at| Field::new(format!("c{at}"), DataType::STRING, true)))
}

/// Gives a struct with a field for each path or key.
struct Extract {
    wanted: Wanted,
    readers: Pool<Paths>,
}

enum Wanted {
    Paths(Vec<String>),
    Keys(Vec<Value>),
}

impl Extract {
    fn paths(paths: Vec<String>) -> KernelRef {
        Arc::new(Extract { wanted: Wanted::Paths(paths), readers: Pool::new() })
    }

    fn keys(keys: Vec<Value>) -> KernelRef {
        Arc::new(Extract { wanted: Wanted::Keys(keys), readers: Pool::new() })
    }
}

impl Kernel for Extract {
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let make = || match &self.wanted {
            Wanted::Paths(paths) => Ok(Paths::new(&paths.iter().map(|path| Path::parse(path)).collect::<Vec<_>>())),
            Wanted::Keys(keys) => Ok(Paths::of_keys(keys.iter().map(Value::as_str))),
        };
        let documents = Documents::of(call)?;
        let fields = self.readers.with(make, |paths| {
            for document in documents.iter() {
                match document {
                    Some((buffer, place)) => paths.push(buffer, place),
                    None => paths.end_row(),
                }
            }
            paths.finish()
        })?;
        Ok(layout::structure(fields, None, call.rows))
    }
}

/// Replaces the calls with constant paths into one text by fields of a single call.
pub(super) fn fuse(exprs: &mut [Expr], _: &Environment<'_>) -> Result<()> {
    let mut groups = HashMap::<Expr, (Application, Vec<String>)>::new();
    for expr in exprs.iter() {
        expr.visit(&mut |expr| {
            if let Some((call, path)) = constant_path(expr) {
                let (_, paths) = groups.entry(call.args[0].clone()).or_insert_with(|| (call.clone(), Vec::new()));
                paths.extend((!paths.iter().any(|known| known == path)).then(|| path.to_owned()));
            }
            true
        });
    }
    let fused = groups.into_iter().filter(|(_, (_, paths))| paths.len() > 1).map(|(text, (call, paths))| {
        let identity = BuildHasherDefault::<DefaultHasher>::new().hash_one((call.identity, &paths));
        let call = Application { body: Body::Kernel(Extract::paths(paths.clone())), identity, ..call };
        let nullable = text.is_nullable();
        (text, (Expr::new(Kind::Apply(call), texts(paths.len()), nullable), paths))
    });
    let fused: HashMap<_, _> = fused.collect();
    let field_of_fused = |expr: &Expr| {
        let (call, path) = constant_path(expr)?;
        let (all, paths) = fused.get(&call.args[0])?;
        Some(all.field(paths.iter().position(|known| known == path)?))
    };
    for expr in exprs.iter_mut().filter(|_| !fused.is_empty()) {
        *expr = expr.replace(&mut |expr| Ok(field_of_fused(expr)))?;
    }
    Ok(())
}

/// The call and the path of a `get_json_object` whose path is a constant, and whose text may be shared.
fn constant_path(expr: &Expr) -> Option<(&Application, &str)> {
    let Kind::Field(base, 0) = expr.kind() else { return None };
    let call = base.as_application().filter(|_| base.volatility() != Volatility::Volatile)?;
    let Body::Kernel(kernel) = &call.body else { return None };
    match (&**kernel as &dyn Any).downcast_ref()? {
        Extract { wanted: Wanted::Paths(paths), .. } if let [path] = &paths[..] => Some((call, path)),
        _ => None,
    }
}
