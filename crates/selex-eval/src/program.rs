//! Expressions as a list of steps, in which equal subexpressions are one step.

use std::sync::atomic::AtomicUsize;

use arrow_array::ArrayRef;
use foldhash::HashMap;
use selex_expr::kernel::KernelRef;
use selex_expr::{Body, ColumnId, Expr, Kind, Volatility};
use selex_types::{Error, Result, with_stack};
use smallvec::SmallVec;

use crate::chain;

pub(crate) struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) outputs: Vec<usize>,
    pub(crate) inputs: Vec<Path>,
}

/// A column, or a field inside one. Only what a program reads is brought into the engine's layouts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub(crate) column: ColumnId,
    pub(crate) fields: SmallVec<[usize; 4]>,
}

pub(crate) struct Step {
    pub(crate) operation: Operation,
    /// Whether more than one step or output uses the result, so that it is worth keeping.
    pub(crate) is_shared: bool,
    /// Whether all the work down to the inputs is cheap and cannot fail.
    pub(crate) is_infallible: bool,
    pub(crate) reads: Reads,
    /// The loops in the [chain](crate::chain) that ends here. It is zero if none does, or once the chain has met a
    /// row that it cannot compute.
    pub(crate) chain_length: AtomicUsize,
}

pub(crate) enum Operation {
    Input(usize),
    Literal(ArrayRef),
    Field(usize, usize),
    Call { expr: Expr, kernel: KernelRef, args: SmallVec<[usize; 4]> },
    Lambda { body: Box<Program>, inputs: Vec<LambdaInput> },
}

pub(crate) enum LambdaInput {
    Parameter(usize),
    /// A step of the program around the lambda.
    Captured(usize),
}

/// Which inputs decide a result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reads {
    Nothing,
    Only(usize),
    More,
}

impl Reads {
    fn and(self, other: Reads) -> Reads {
        match (self, other) {
            (Reads::Nothing, one) | (one, Reads::Nothing) => one,
            _ => {
                if self == other {
                    self
                } else {
                    Reads::More
                }
            }
        }
    }
}

impl Program {
    pub(crate) fn new<'a>(outputs: impl IntoIterator<Item = &'a Expr>) -> Result<Program> {
        let program = Program { steps: Vec::with_capacity(16), outputs: Vec::new(), inputs: Vec::new() };
        let mut compiler = Compiler { program, calls: HashMap::default(), paths: HashMap::default() };
        compiler.program.outputs = outputs.into_iter().map(|output| compiler.step(output)).collect::<Result<_>>()?;
        Ok(compiler.program)
    }
}

struct Compiler<'a> {
    program: Program,
    calls: HashMap<&'a Expr, usize>,
    paths: HashMap<Path, usize>,
}

impl<'a> Compiler<'a> {
    fn step(&mut self, expr: &'a Expr) -> Result<usize> {
        if let Some(path) = Path::of(expr) {
            return Ok(self.input(path));
        }
        match expr.kind() {
            Kind::Literal { value, .. } => Ok(self.push(Operation::Literal(value.clone()), true, Reads::Nothing)),
            Kind::Relabel(value) => with_stack(|| self.step(value)),
            Kind::Field(base, position) => {
                let base = with_stack(|| self.step(base))?;
                let Step { is_infallible, reads, .. } = self.program.steps[base];
                Ok(self.push(Operation::Field(base, *position), is_infallible, reads))
            }
            Kind::Lambda(parameters, body) => with_stack(|| self.lambda(parameters, body)),
            Kind::Apply(_) if let Some(&known) = self.calls.get(expr) => {
                self.program.steps[known].is_shared = true;
                Ok(known)
            }
            Kind::Apply(call) if let Body::Kernel(kernel) = &call.body => {
                let args: SmallVec<[usize; 4]> =
                    with_stack(|| call.args.iter().map(|arg| self.step(arg)).collect::<Result<_>>())?;
                let steps = args.iter().map(|&arg| &self.program.steps[arg]);
                let is_infallible = kernel.is_infallible() && steps.clone().all(|step| step.is_infallible);
                let own = if call.volatility == Volatility::Volatile { Reads::More } else { Reads::Nothing };
                let reads = steps.fold(own, |all, step| all.and(step.reads));
                let chain_length = chain::length(call, &**kernel, args.iter().map(|&arg| &self.program.steps[arg]));
                let kernel = kernel.fresh().unwrap_or_else(|| kernel.clone());
                let step = self.push(Operation::Call { expr: expr.clone(), kernel, args }, is_infallible, reads);
                self.program.steps[step].chain_length = chain_length.into();
                self.calls.insert(expr, step);
                Ok(step)
            }
            Kind::Apply(_) | Kind::Column(_) => Err(Error::internal("an aggregate or a window reached the evaluator")),
        }
    }

    fn lambda(&mut self, parameters: &[ColumnId], body: &Expr) -> Result<usize> {
        let mut reads = if body.volatility() == Volatility::Volatile { Reads::More } else { Reads::Nothing };
        let body = Box::new(Program::new([body])?);
        let inputs = (body.inputs.iter())
            .map(|path| match parameters.iter().position(|&parameter| parameter == path.column) {
                Some(position) => LambdaInput::Parameter(position),
                None => {
                    let step = self.input(path.clone());
                    reads = reads.and(self.program.steps[step].reads);
                    LambdaInput::Captured(step)
                }
            })
            .collect();
        Ok(self.push(Operation::Lambda { body, inputs }, false, reads))
    }

    fn input(&mut self, path: Path) -> usize {
        if let Some(&known) = self.paths.get(&path) {
            return known;
        }
        let input = self.program.inputs.len();
        self.program.inputs.push(path.clone());
        let step = self.push(Operation::Input(input), true, Reads::Only(input));
        self.paths.insert(path, step);
        step
    }

    fn push(&mut self, operation: Operation, is_infallible: bool, reads: Reads) -> usize {
        self.program.steps.push(Step {
            operation,
            is_shared: false,
            is_infallible,
            reads,
            chain_length: AtomicUsize::new(0),
        });
        self.program.steps.len() - 1
    }
}

impl Path {
    /// The path that `expr` is, if it is no more than that.
    fn of(mut expr: &Expr) -> Option<Path> {
        let mut fields = SmallVec::<[usize; 4]>::new();
        loop {
            match expr.kind() {
                Kind::Column(column) => {
                    return Some(Path { column: *column, fields: fields.into_iter().rev().collect() });
                }
                Kind::Field(base, position) => {
                    fields.push(*position);
                    expr = base;
                }
                Kind::Relabel(value) => expr = value,
                _ => return None,
            }
        }
    }
}
