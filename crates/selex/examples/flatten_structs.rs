//! Flattens structs: with stars, and in one call.

use selex::{Result, Session};

fn main() -> Result<()> {
    let rows = [
        (Some(("James", Some(""), "Smith")), Some((("CA", "Los Angeles"), Some(("CA", "San Diego"))))),
        (Some(("Jen", None, "Brown")), Some((("CA", "洛杉矶"), None))),
        (None, None),
    ];
    let schema = "name STRUCT<firstname: STRING, middlename: STRING, lastname: STRING>,
        address STRUCT<current: STRUCT<state: STRING, city: STRING>, previous: STRUCT<state: STRING, city: STRING>>";
    let people = Session::new().from_rows_with_schema(&rows, schema)?;
    people.print_schema();

    let stars = people.select(["name.*", "address.current.*", "address.previous.*"])?;
    stars.show()?;
    stars.to_df(["first", "middle", "last", "state", "city", "previousState", "previousCity"])?.show()?;
    people.flatten()?.show()
}
