//! Changes the types of the columns of a CSV file: by casts, by `selectExpr`, and by typed functions.

use selex::{DataFrame, DataType, Result, Session, col, udf};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data");

fn main() -> Result<()> {
    let session = Session::new();
    let cars = session.read().option("header", true).csv(format!("{DATA}/cars.csv"))?;
    report(cars.with_column("year", col("year").cast(DataType::Int))?)?;
    report(
        cars.with_column("yearTmp", col("year").cast("int"))?.drop(["year"])?.with_column_renamed("yearTmp", "year")?,
    )?;
    report(cars.select_expr(["cast(year as int) year", "upper(make) as make", "model", "comment", "blank"])?)?;

    let flights = session.read().option("header", true).csv(format!("{DATA}/flights.csv"))?;
    let to_double = udf(|text: &str| text.parse::<f64>());
    let holiday = udf(|year: i32, month: i32| year + 27 + month - 12);
    session.register_udf("to_hour", |time: &str| time.parse::<i32>().map(|time| time / 100))?;
    let typed = flights
        .with_column("departureDelay", to_double.call([col("DepDelay")]))?
        .with_column("nearestHoliday", holiday.call([col("Year"), col("Month")]))?;
    report(typed.select_expr(["departureDelay", "to_hour(CRSDepTime) departureHour", "nearestHoliday"])?)
}

fn report(frame: DataFrame) -> Result<()> {
    frame.print_schema();
    frame.show()
}
