//! Parses XPath 1.0, by recursive descent with one level for each precedence of operator.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while};
use nom::character::complete::{char, digit1, multispace0, satisfy};
use nom::combinator::{not, opt, peek, recognize, verify};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser as _};

use super::functions::Function;
use crate::xml::document::{is_name_part, is_name_start};

const MAX_DEPTH: usize = 40;

pub(super) enum Expr {
    Number(f64),
    Text(String),
    Negate(Box<Expr>),
    /// Operators of one precedence, applied from the left.
    Operations(Box<Expr>, Vec<(Operator, Expr)>),
    Call(Function, Vec<Expr>),
    Root,
    Context,
    /// The nodes of an expression, narrowed by predicates and then followed along steps.
    Path(Box<Expr>, Vec<Expr>, Vec<Step>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    LessOrEqual,
    Less,
    GreaterOrEqual,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Union,
}

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, Operator)]; 7] = {
    use Operator::*;
    [
        &[("or", Or)],
        &[("and", And)],
        &[("=", Equal), ("!=", NotEqual)],
        &[("<=", LessOrEqual), ("<", Less), (">=", GreaterOrEqual), (">", Greater)],
        &[("+", Add), ("-", Subtract)],
        &[("*", Multiply), ("div", Divide), ("mod", Modulo)],
        &[("|", Union)],
    ]
};

/// One part of a path between slashes, such as `child::item[2]`.
pub(super) struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expr>,
}

/// The direction of a step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

/// Which nodes on an axis a step takes.
pub(super) enum Test {
    Node,
    Text,
    Comment,
    Instruction(Option<String>),
    AnyName,
    Name(String),
    /// A name with a prefix. No prefix is bound to a namespace, so it matches nothing.
    Prefixed,
}

/// The error says what is wrong.
pub(super) fn parse(path: &str) -> Result<Expr, String> {
    let mut parser = Parser { rest: path, depth: 0 };
    let expr = parser.expression()?;
    if parser.rest.trim().is_empty() { Ok(expr) } else { parser.expected("an operator") }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Result<Expr, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("it nests more than {MAX_DEPTH} levels"));
        }
        self.depth += 1;
        let expr = self.operations(0);
        self.depth -= 1;
        expr
    }

    /// Parses operands with the operators of `OPERATORS[level]` between them.
    fn operations(&mut self, level: usize) -> Result<Expr, String> {
        let Some(operators) = OPERATORS.get(level) else { return self.path() };
        let is_negated = level + 1 == OPERATORS.len() && self.symbol("-");
        let first = self.operations(level + 1)?;
        let mut others = Vec::new();
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.symbol(symbol)) {
            others.push((operator, self.operations(level + 1)?));
        }
        let expr = if others.is_empty() { first } else { Expr::Operations(Box::new(first), others) };
        Ok(if is_negated { Expr::Negate(Box::new(expr)) } else { expr })
    }

    fn path(&mut self) -> Result<Expr, String> {
        let mut steps = Vec::new();
        let mut predicates = Vec::new();
        let start = if let Some(primary) = self.primary()? {
            predicates = self.predicates()?;
            primary
        } else if self.eat(peek(char('/'))).is_some() {
            let starts_step = satisfy(|c| "/.@*".contains(c) || is_name_start(c));
            if self.eat((char('/'), not((multispace0, starts_step)))).is_some() {
                return Ok(Expr::Root);
            }
            Expr::Root
        } else {
            steps.push(self.step()?);
            Expr::Context
        };
        while let Some(slashes) = self.eat(alt((tag("//"), tag("/")))) {
            let mut step = self.step()?;
            // Without a predicate, which counts positions among siblings, `//a` is just the descendants called `a`.
            if slashes == "//" && step.axis == Axis::Child && step.predicates.is_empty() {
                step.axis = Axis::Descendant;
            } else if slashes == "//" {
                steps.push(Step { axis: Axis::DescendantOrSelf, test: Test::Node, predicates: Vec::new() });
            }
            steps.push(step);
        }
        Ok(if steps.is_empty() && predicates.is_empty() {
            start
        } else {
            Expr::Path(Box::new(start), predicates, steps)
        })
    }

    /// Parses a number, a string, an expression in parentheses or a call, if one is next.
    fn primary(&mut self) -> Result<Option<Expr>, String> {
        let number = alt((recognize((digit1, opt((char('.'), opt(digit1))))), recognize((char('.'), digit1))));
        if let Some(number) = self.eat(number.map_res(str::parse)) {
            return Ok(Some(Expr::Number(number)));
        } else if let Some(text) = self.eat(literal) {
            return Ok(Some(Expr::Text(text.to_owned())));
        } else if self.symbol("(") {
            let inner = self.expression()?;
            return self.close(")", Some(inner));
        }
        let is_node_type = |name: &&str| matches!(*name, "node" | "text" | "comment" | "processing-instruction");
        let Some(name) = self.eat(call.map_opt(|name| Some(name).filter(|name| !is_node_type(name)))) else {
            return Ok(None);
        };
        let mut arguments = Vec::new();
        while self.eat(peek(char(')'))).is_none() && (arguments.is_empty() || self.symbol(",")) {
            arguments.push(self.expression()?);
        }
        let function = Function::named(name, arguments.len())?;
        self.close(")", Some(Expr::Call(function, arguments)))
    }

    fn step(&mut self) -> Result<Step, String> {
        if let Some(dots) = self.eat(alt((tag(".."), tag(".")))) {
            let axis = if dots == "." { Axis::Itself } else { Axis::Parent };
            return Ok(Step { axis, test: Test::Node, predicates: Vec::new() });
        }
        let axis = match self.eat(alt((tag("@"), terminated(name, (multispace0, tag("::")))))) {
            None | Some("child") => Axis::Child,
            Some("@" | "attribute") => Axis::Attribute,
            Some("ancestor") => Axis::Ancestor,
            Some("ancestor-or-self") => Axis::AncestorOrSelf,
            Some("descendant") => Axis::Descendant,
            Some("descendant-or-self") => Axis::DescendantOrSelf,
            Some("following") => Axis::Following,
            Some("following-sibling") => Axis::FollowingSibling,
            Some("parent") => Axis::Parent,
            Some("preceding") => Axis::Preceding,
            Some("preceding-sibling") => Axis::PrecedingSibling,
            Some("self") => Axis::Itself,
            Some(other) => return Err(format!("the axis `{other}` is not available")),
        };
        Ok(Step { axis, test: self.test()?, predicates: self.predicates()? })
    }

    fn test(&mut self) -> Result<Test, String> {
        let node_type = match self.eat(call) {
            Some("node") => Test::Node,
            Some("text") => Test::Text,
            Some("comment") => Test::Comment,
            Some("processing-instruction") => Test::Instruction(self.eat(literal).map(str::to_owned)),
            Some(other) => return Err(format!("the function `{other}` cannot be a step")),
            None if self.symbol("*") => return Ok(Test::AnyName),
            None if self.eat((name, char(':'), alt((name, tag("*"))))).is_some() => return Ok(Test::Prefixed),
            None => return self.eat(name).map_or_else(|| self.expected("a step"), |name| Ok(Test::Name(name.into()))),
        };
        self.close(")", node_type)
    }

    fn predicates(&mut self) -> Result<Vec<Expr>, String> {
        let mut predicates = Vec::new();
        while self.symbol("[") {
            let predicate = self.expression()?;
            predicates.push(self.close("]", predicate)?);
        }
        Ok(predicates)
    }

    /// Passes over the closing `bracket`, and gives back what was `parsed` before it.
    fn close<T>(&mut self, bracket: &str, parsed: T) -> Result<T, String> {
        if self.symbol(bracket) { Ok(parsed) } else { self.expected(&format!("`{bracket}`")) }
    }

    /// Passes over `symbol` if it comes next. A word, such as `div`, must be a whole name.
    fn symbol(&mut self, symbol: &str) -> bool {
        if symbol.starts_with(is_name_start) {
            self.eat(verify(name, |word: &str| word == symbol)).is_some()
        } else {
            self.eat(tag(symbol)).is_some()
        }
    }

    /// Runs `parser` after any white space, and moves on only if it succeeds.
    fn eat<P: nom::Parser<&'a str, Error = ()>>(&mut self, parser: P) -> Option<P::Output> {
        let (rest, output) = preceded(multispace0, parser).parse(self.rest).ok()?;
        self.rest = rest;
        Some(output)
    }

    fn expected<T>(&self, what: &str) -> Result<T, String> {
        Err(match self.rest.trim() {
            "" => format!("{what} is missing at its end"),
            rest => format!("{what} is missing before `{rest}`"),
        })
    }
}

fn name(text: &str) -> IResult<&str, &str, ()> {
    peek(satisfy(is_name_start)).parse(text)?;
    take_while(is_name_part).parse(text)
}

/// A name and the parenthesis after it.
fn call(text: &str) -> IResult<&str, &str, ()> {
    terminated(name, (multispace0, char('('))).parse(text)
}

fn literal(text: &str) -> IResult<&str, &str, ()> {
    let quoted = |quote| delimited(tag(quote), take_until(quote), tag(quote));
    alt((quoted("'"), quoted("\""))).parse(text)
}
