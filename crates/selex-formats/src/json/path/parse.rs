//! The paths of `get_json_object`.

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{multispace0, usize};
use nom::combinator::{all_consuming, value};
use nom::multi::many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// Documents nest no deeper, so a longer path finds nothing.
const MAX_STEPS: usize = 1000;

/// A path such as `$.store['the books'][*].title`.
#[derive(Clone, Debug)]
pub struct Path(pub(super) Vec<Step>);

#[derive(Clone, Debug)]
pub(super) enum Step {
    Key(Box<str>),
    Index(usize),
    /// `[*]`
    Every,
}

impl Path {
    /// The path, unless it is malformed or can match nothing. Spark gives NULL for both.
    pub fn parse(text: &str) -> Option<Path> {
        let (_, steps) = all_consuming(preceded(tag("$"), many0(step))).parse(text).ok()?;
        let steps: Vec<Step> = steps.into_iter().collect::<Option<_>>()?;
        if steps.len() > MAX_STEPS { None } else { Some(Path(steps)) }
    }
}

/// One step, which is `None` if it can match nothing.
fn step(text: &str) -> IResult<&str, Option<Step>> {
    let key = |ends| preceded(multispace0, is_not(ends)).map(|name: &str| Some(Step::Key(name.into())));
    alt((
        // Spark accepts a wildcard for a key, but never matches it.
        value(None, alt((tag(".*"), tag("['*']")))),
        preceded(tag("."), key(".[")),
        delimited(tag("['"), key("'?"), (multispace0, tag("']"))),
        value(Some(Step::Every), tag("[*]")),
        delimited((tag("["), multispace0), usize, tag("]")).map(|index| Some(Step::Index(index))),
    ))
    .parse(text)
}
