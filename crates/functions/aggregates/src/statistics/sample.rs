//! Keeping all values of a group as doubles, for the statistics that need to see them together.

use num_traits::AsPrimitive;
use selex_expr::prelude::*;
use selex_text::decimal;
use selex_types::condition::NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION;

use crate::fold::{Fold, column};
use crate::rows::Rows;

/// The values of a group, in the order of their rows.
#[derive(Clone, Default)]
pub(super) struct Sample {
    pub(super) values: Vec<f64>,
    /// How often each value counts. It is empty if each counts once.
    pub(super) frequencies: Vec<i64>,
}

/// A parameter that takes whatever can be sampled.
pub(super) fn any_measure() -> Param {
    one_of([NUMERIC, DATE, TIMESTAMP, TIMESTAMP_NTZ, YEAR_MONTH, DAY_TIME, TIME])
}

/// A statistic of the numbers, dates, times or intervals in `args[0]`. A second argument has their frequencies.
pub(super) fn sampled(
    b: &Binder<'_>,
    mut args: Vec<Expr>,
    returns: DataType,
    summarize: impl Fn(&[Sample]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Expr> {
    if args[0].data_type().is_numeric() {
        args[0] = b.cast(args[0].clone(), &DataType::Double)?;
    }
    Ok(Sampling(Box::new(summarize)).over(b, args, returns))
}

/// The column of `data_type` whose values were sampled as `doubles`. Fractions of its unit are dropped.
pub(super) fn restore(doubles: impl Iterator<Item = Option<f64>>, data_type: &DataType) -> ArrayRef {
    use arrow_schema::DataType as Arrow;
    let doubles: Vec<_> = doubles.collect();
    macro_rules! narrowed {
        ($to:ty) => {
            column(doubles.iter().map(|x| x.map(|x| x as $to)))
        };
    }
    match (data_type, layout::of(data_type)) {
        (DataType::Decimal(to), _) => {
            let digits = column(doubles.iter().map(|&x| decimal::from_f64(x?, to.precision, to.scale)));
            layout::fit_decimals(digits, data_type)
        }
        (_, Arrow::Int8) => narrowed!(i8),
        (_, Arrow::Int16) => narrowed!(i16),
        (_, Arrow::Int32) => narrowed!(i32),
        (_, Arrow::Int64) => narrowed!(i64),
        (_, Arrow::Float32) => narrowed!(f32),
        _ => column(doubles.into_iter()),
    }
}

type Summarize = dyn Fn(&[Sample]) -> Result<ArrayRef> + Send + Sync;

/// The aggregate that collects a [`Sample`] for each group, with the function that makes the results from them.
struct Sampling(Box<Summarize>);

impl Fold for Sampling {
    type State = Sample;

    fn empty(&self) -> Sample {
        Sample::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let values: Vec<f64> = match_native!(args[0], T => layout::values::<T>(&args[0]).iter().map(|x| x.as_()).collect(), _ => {
            return Err(Error::internal("a sample of what is not a number"));
        });
        let rows = rows.without_nulls(args);
        let Some(frequencies) = args.get(1).map(|column| layout::values::<i64>(column)) else {
            rows.each(|sample, row| sample.values.push(values[row]));
            return Ok(());
        };
        rows.try_each(|sample, row| {
            match frequencies[row] {
                0 => {}
                frequency @ 1.. => {
                    sample.values.push(values[row]);
                    sample.frequencies.push(frequency);
                }
                negative => bail!(NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION, "A frequency cannot be {negative}."),
            }
            Ok(())
        })
    }

    fn merge(&self, sample: &mut Sample, later: &Sample) -> Result<()> {
        sample.values.extend_from_slice(&later.values);
        sample.frequencies.extend_from_slice(&later.frequencies);
        Ok(())
    }

    fn finish(&self, samples: &[Sample]) -> Result<ArrayRef> {
        self.0(samples)
    }

    fn heap_bytes(sample: &Sample) -> usize {
        8 * (sample.values.capacity() + sample.frequencies.capacity())
    }
}
