//! Nests flat columns: by a function that returns a struct, by rows under a schema, and by `struct()`.

use selex::functions::r#struct;
use selex::{DataFrame, DataType, Result, Session, StructType, col, udf};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Location {
    lat: f64,
    long: f64,
}

#[derive(Serialize, Deserialize)]
struct Pin {
    location: Location,
}

fn main() -> Result<()> {
    let session = Session::new();
    let rows = [(52.23, 21.01, "Warsaw"), (42.30, 9.15, "Corte")];
    let places =
        session.from_rows_with_schema(&rows, "lat DOUBLE NOT NULL, long DOUBLE NOT NULL, key STRING NOT NULL")?;
    let position = [col("lat"), col("long")];

    let make_location = udf(|lat: f64, long: f64| Location { lat, long });
    report(places.with_column("location", make_location.call(&position))?.drop(["lat", "long"])?)?;

    let make_pin = udf(|lat: f64, long: f64| Pin { location: Location { lat, long } });
    report(places.with_column("pin", make_pin.call(&position))?.drop(["lat", "long"])?)?;

    let location = StructType::new().add("lat", DataType::Double, false).add("long", DataType::Double, false);
    let schema = StructType::new().add("key", DataType::STRING, false).add("location", location, true);
    let nested = places.rows::<(f64, f64, String)>()?.into_iter().map(|(lat, long, key)| (key, Location { lat, long }));
    report(session.from_rows_with_schema(&Vec::from_iter(nested), schema)?)?;

    report(places.select([col("key"), r#struct(position).alias("location")])?)
}

fn report(frame: DataFrame) -> Result<()> {
    frame.print_schema();
    frame.show()
}
