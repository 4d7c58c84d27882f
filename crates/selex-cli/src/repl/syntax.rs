//! What `help` says of syntax, which the list of functions does not have.

pub(super) struct Topic {
    /// The words that find it, in small letters.
    pub(super) words: &'static [&'static str],
    pub(super) text: &'static str,
    /// A whole statement, without its semicolon.
    pub(super) example: &'static str,
}

pub(super) const TOPICS: &[Topic] = &[
    Topic {
        words: &["cast", "try_cast", "::"],
        text: "CAST(expr AS type), expr::type, TRY_CAST(expr AS type)
  Converts a value. One that does not convert is an error for CAST, and NULL for TRY_CAST.
  See also `help types` and `help cast_columns`.",
        example: "SELECT CAST('2012' AS INT), '1.5'::DOUBLE, TRY_CAST('n/a' AS INT)",
    },
    Topic {
        words: &["types", "type"],
        text: "BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT, DOUBLE, DECIMAL(p, s), STRING, BINARY,
DATE, TIMESTAMP, TIMESTAMP_NTZ, INTERVAL, VARIANT, ARRAY<t>, MAP<k, v>, STRUCT<name: t, ...>
  The types, as a cast or a schema names them.",
        example: "SELECT typeof(CAST(array('1.5') AS ARRAY<DECIMAL(8, 2)>))",
    },
    Topic {
        words: &["case", "when"],
        text: "CASE [expr] WHEN test THEN value ... [ELSE value] END
  Gives the value of the first test that holds, or that equals expr.",
        example: "SELECT CASE WHEN id = 0 THEN 'none' ELSE 'some' END FROM range(2)",
    },
    Topic {
        words: &["interval"],
        text: "INTERVAL n unit, INTERVAL 'text' unit TO unit
  A length of time, in years and months or in days and smaller units.",
        example: "SELECT DATE'2024-01-31' + INTERVAL 1 MONTH",
    },
    Topic {
        words: &["lambda", "->"],
        text: "x -> expr, (x, y) -> expr
  A function without a name, for transform, filter, aggregate and the like.",
        example: "SELECT transform(array(1, 2), x -> x * 10)",
    },
    Topic {
        words: &["select", "where", "group", "having", "order", "limit", "distinct"],
        text:
            "SELECT [DISTINCT] exprs FROM table [WHERE test] [GROUP BY exprs] [HAVING test] [ORDER BY exprs] [LIMIT n]
  A query.",
        example: "SELECT id % 2 AS odd, count(*) FROM range(9) WHERE id > 2 GROUP BY ALL ORDER BY odd",
    },
    Topic {
        words: &["*", "**", "star", "except", "replace"],
        text: "* [EXCEPT (names)] [REPLACE (expr AS name, ...)], struct.*, struct.**
  All columns, less some or with some changed in place; the fields of a struct; every leaf below it.",
        example: "SELECT * REPLACE (CAST(year AS INT) AS year) FROM VALUES ('2012', 'Tesla') AS cars(year, make)",
    },
    Topic {
        words: &["from", "with", "files"],
        text: "FROM 'path', FROM format.`path` [WITH (option = 'value', ...)]
  Reads files. The first form knows the format by its extension, and takes the first line of CSV for a header.
WITH name AS (query) SELECT ...
  Names a query for the rest of the statement.",
        example: "WITH numbers AS (SELECT * FROM range(3)) SELECT sum(id) FROM numbers",
    },
    Topic {
        words: &["join"],
        text: "table [INNER | LEFT | RIGHT | FULL | SEMI | ANTI | CROSS] JOIN table [ON test | USING (names)]
  Pairs the rows of two tables.",
        example: "SELECT * FROM range(3) a LEFT JOIN range(2) b USING (id)",
    },
    Topic {
        words: &["over", "window"],
        text: "function(...) OVER ([PARTITION BY exprs] [ORDER BY exprs] [ROWS | RANGE BETWEEN start AND end])
  Computes a value for each row from the rows around it.",
        example: "SELECT id, sum(id) OVER (ORDER BY id) FROM range(3)",
    },
    Topic {
        words: &["pipe", "|>", "call"],
        text: "query |> WHERE test |> SELECT exprs |> EXTEND exprs |> CALL table_function(...)
  Applies steps in the order in which they are written.",
        example: "FROM range(5) |> WHERE id > 2 |> EXTEND id * 2 AS twice",
    },
    Topic {
        words: &["create", "view"],
        text: "CREATE [OR REPLACE] TEMPORARY VIEW name AS query
  Names a query for the rest of the session.",
        example: "CREATE OR REPLACE TEMPORARY VIEW digits AS SELECT * FROM range(10)",
    },
    Topic {
        words: &["set"],
        text: "SET key = value, SET key
  Changes or shows a setting.",
        example: "SET spark.sql.session.timeZone = UTC",
    },
    Topic {
        words: &["copy"],
        text: "COPY (query) TO 'path' [OPTIONS (name 'value', ...)] [PARTITIONED BY (names)] [OVERWRITE]
  Writes a result, in the format of the path's extension.",
        example: "COPY (SELECT * FROM range(3)) TO 'numbers.parquet'",
    },
    Topic {
        words: &["source"],
        text: "SOURCE 'path'
  Runs the statements of a script.",
        example: "SOURCE 'views.sql'",
    },
];

#[cfg(test)]
mod tests {
    use selex::Session;

    use super::TOPICS;

    #[test]
    fn the_examples_run() {
        let folder = tempfile::TempDir::new().unwrap();
        let session = Session::new();
        session.register_file_system("file", crate::golden_folder::GoldenFolder(folder.path().to_owned()));
        // SOURCE is the shell's own statement, which a session does not know.
        for topic in TOPICS.iter().filter(|topic| topic.words != ["source"]) {
            let rows = session.sql(topic.example).and_then(|frame| frame.texts());
            assert!(rows.is_ok(), "{}: {rows:?}", topic.example);
        }
    }
}
