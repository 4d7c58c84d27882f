//! One run of a program on one batch. It owns selections, shared results and dictionaries, so that kernels need not.

use std::sync::atomic::Ordering;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use selex_expr::kernel::{Call, Context, Evaluator, Failures, Kernel, Owners, Vector};
use selex_expr::{Expr, Nulls};
use selex_types::{Error, Result, layout, with_stack};
use smallvec::SmallVec;

use crate::chain;
use crate::inputs::{Input, descend};
use crate::lambda::{self, Source};
use crate::program::{LambdaInput, Operation, Path, Program, Reads};

pub(crate) struct Run<'a> {
    program: &'a Program,
    inputs: &'a [Input],
    rows: usize,
    context: &'a Context,
    /// By step. It stays empty until a shared step has run.
    known: Vec<Option<Known>>,
    /// Cleared once work on a dictionary has failed, perhaps for an entry that no row uses.
    tries_dictionaries: bool,
}

/// The result of a shared step, which is good for the rows that were selected.
struct Known {
    values: Vector,
    selection: Option<NullBuffer>,
    has_failures: bool,
}

impl<'a> Run<'a> {
    pub(crate) fn new(program: &'a Program, inputs: &'a [Input], rows: usize, context: &'a Context) -> Run<'a> {
        Run { program, inputs, rows, context, known: Vec::new(), tries_dictionaries: true }
    }

    pub(crate) fn output(
        &mut self,
        position: usize,
        selection: Option<&NullBuffer>,
        failures: &mut Failures,
    ) -> Result<Vector> {
        self.step(self.program.outputs[position], selection, failures)
    }

    /// Drops the shared results that had failures, so that whoever uses them next hears of those too.
    pub(crate) fn forget_failures(&mut self) {
        self.known.iter_mut().for_each(|known| drop(known.take_if(|known| known.has_failures)));
    }

    fn step(&mut self, index: usize, selection: Option<&NullBuffer>, failures: &mut Failures) -> Result<Vector> {
        let step = &self.program.steps[index];
        let selection = if step.is_infallible { None } else { selection };
        match &step.operation {
            Operation::Input(input) => self.inputs[*input].values(),
            Operation::Literal(value) => Ok(Vector::constant(value.clone())),
            Operation::Field(base, position) => {
                let base = with_stack(|| self.step(*base, selection, failures))?;
                Ok(Vector { array: layout::field(&base.array, *position), ..base })
            }
            Operation::Lambda { .. } => Err(Error::internal("a lambda was used as a value")),
            Operation::Call { expr, kernel, args } => {
                if let Some(Some(known)) = self.known.get(index)
                    && covers(known.selection.as_ref(), selection)
                {
                    if known.has_failures {
                        failures.recount();
                    }
                    return Ok(known.values.clone());
                }
                let failures_before = failures.count();
                let values = with_stack(|| match self.on_dictionary(index).or_else(|| self.as_chain(index)) {
                    Some(values) => Ok(values),
                    None => self.call(expr, &**kernel, args, selection, failures),
                })?;
                if step.is_shared {
                    self.known.resize_with(self.program.steps.len(), || None);
                    let has_failures = failures.count() > failures_before;
                    self.known[index] =
                        Some(Known { values: values.clone(), selection: selection.cloned(), has_failures });
                }
                Ok(values)
            }
        }
    }

    fn call(
        &mut self,
        expr: &Expr,
        kernel: &dyn Kernel,
        steps: &[usize],
        selection: Option<&NullBuffer>,
        failures: &mut Failures,
    ) -> Result<Vector> {
        let application = expr.as_application().expect("a call is an application");
        let (rows, context) = (self.rows, self.context);
        let mut live = selection.cloned();
        let mut args = SmallVec::<[Vector; 4]>::new();
        for position in 0..=steps.len() {
            if live.as_ref().is_some_and(|live| live.null_count() == rows) {
                return Ok(Vector::constant(layout::all_null(expr.data_type(), 1)));
            }
            let Some(&step) = steps.get(position).filter(|_| application.nulls != Nulls::Lazy) else { break };
            if let Operation::Lambda { .. } = self.program.steps[step].operation {
                args.push(Vector::constant(layout::all_null(&selex_types::DataType::Null, 1)));
                continue;
            }
            let arg = self.step(step, live.as_ref(), failures)?;
            if application.nulls == Nulls::Propagate
                && let Some(nulls) = arg.nulls(rows)
            {
                live = NullBuffer::union(live.as_ref(), Some(&nulls));
            }
            args.push(arg);
        }
        let mut arguments = Arguments { run: self, steps, own_failures: failures };
        Call::new((expr, application), rows, &args, live, context, failures, &mut arguments)
            .run(kernel)
            .map(Vector::column)
    }

    /// The result of a step that ends a chain of loops, unless some row needs the kernels' own care.
    fn as_chain(&mut self, index: usize) -> Option<Vector> {
        let (program, rows) = (self.program, self.rows);
        if rows < chain::FEWEST_ROWS || program.steps[index].chain_length.load(Ordering::Relaxed) < 2 {
            return None;
        }
        let values = chain::run(program, index, rows, &mut |leaf| self.step(leaf, None, &mut Failures::lowest()).ok());
        if values.is_none() {
            program.steps[index].chain_length.store(0, Ordering::Relaxed);
        }
        values.map(Vector::column)
    }

    /// The result of a step that depends on one dictionary-encoded input, computed once for each entry.
    fn on_dictionary(&mut self, index: usize) -> Option<Vector> {
        let Reads::Only(position) = self.program.steps[index].reads else { return None };
        let Input::Dictionary { entries, keys, .. } = &self.inputs[position] else { return None };
        if !self.tries_dictionaries {
            return None;
        }
        let inputs: Vec<Input> = self.inputs.iter().map(|_| Input::Flat(entries.clone())).collect();
        let mut failures = Failures::every_row();
        let values = Run::new(self.program, &inputs, entries.len(), self.context).step(index, None, &mut failures);
        self.tries_dictionaries = failures.count() == 0 && values.is_ok();
        let values = values.ok().filter(|_| self.tries_dictionaries)?;
        if entries.len() == 1 { Some(Vector::constant(values.array)) } else { values.take(keys).ok() }
    }
}

/// Whether every row that `wanted` selects is one that `had` selects.
fn covers(had: Option<&NullBuffer>, wanted: Option<&NullBuffer>) -> bool {
    had.is_none_or(|had| wanted.map_or(had.null_count() == 0, |wanted| wanted.contains(had)))
}

/// The arguments of the call that is running.
struct Arguments<'r, 'a> {
    run: &'r mut Run<'a>,
    steps: &'r [usize],
    /// Only to tell whether the kernel is collecting failures of its own.
    own_failures: *const Failures,
}

impl Evaluator for Arguments<'_, '_> {
    fn argument(&mut self, position: usize, selection: Option<&NullBuffer>, failures: &mut Failures) -> Result<Vector> {
        let values = self.run.step(self.steps[position], selection, failures);
        if failures.count() > 0 && !std::ptr::eq(failures, self.own_failures) {
            self.run.forget_failures();
        }
        values
    }

    fn lambda(
        &mut self,
        position: usize,
        parameters: &[ArrayRef],
        owners: &Owners<'_>,
        selection: Option<&NullBuffer>,
        failures: &mut Failures,
    ) -> Result<Vector> {
        let Operation::Lambda { body, inputs } = &self.run.program.steps[self.steps[position]].operation else {
            return Err(Error::internal("a value was used as a lambda"));
        };
        let source = |(input, path): (&LambdaInput, &Path)| match *input {
            LambdaInput::Parameter(at) => Ok(Source::Parameter(descend(parameters[at].clone(), &path.fields))),
            LambdaInput::Captured(step) => self.run.step(step, None, failures).map(Source::Captured),
        };
        let sources = inputs.iter().zip(&body.inputs).map(source).collect::<Result<Vec<_>>>()?;
        lambda::run(body, &sources, owners, selection, self.run.context, failures)
    }
}
