//! Paths into a variant, such as `$.a['b c'][0]`.

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_till};
use nom::character::complete::char;
use nom::combinator::{all_consuming, map_opt};
use nom::multi::fold_many_m_n;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use selex_expr::prelude::*;

/// Documents nest no deeper.
const MAX_STEPS: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// An argument of paths. A constant is parsed once.
pub(super) struct Paths<'a> {
    argument: &'a Vector,
    /// The path that was parsed last.
    steps: Vec<Step<'a>>,
    is_well_formed: bool,
}

impl<'a> Paths<'a> {
    pub(super) fn new(argument: &'a Vector) -> Paths<'a> {
        Paths { argument, steps: Vec::new(), is_well_formed: false }
    }

    pub(super) fn is_null(&self, row: usize) -> bool {
        self.argument.array.is_null(self.argument.index(row))
    }

    /// The path at `row`, unless it is malformed.
    pub(super) fn get(&mut self, row: usize) -> Option<&[Step<'a>]> {
        if !self.argument.is_constant || !self.is_well_formed {
            let text = self.argument.array.as_string::<i32>().value(self.argument.index(row));
            self.steps.clear();
            // The steps go straight into the vector, which the rows share so that none allocates.
            let steps = fold_many_m_n(0, MAX_STEPS, step, || (), |(), step| self.steps.push(step));
            self.is_well_formed = all_consuming(preceded(char('$'), steps)).parse(text).is_ok();
        }
        self.is_well_formed.then_some(&self.steps)
    }
}

fn step(text: &str) -> IResult<&str, Step<'_>> {
    let quoted = |quote| delimited((char('['), char(quote)), take_till(move |c| c == quote), (char(quote), char(']')));
    let index = map_opt(nom::character::complete::usize, |index| (index <= i32::MAX as usize).then_some(index));
    alt((
        alt((preceded(tag("."), is_not(".[")), quoted('\''), quoted('"'))).map(Step::Key),
        delimited(char('['), index, char(']')).map(Step::Index),
    ))
    .parse(text)
}
