"""How the peers write the functions that Spark has another name for.

`{0}` and `{1}` are the arguments. Polars gets the first as a column, and has the constants of the function's example.
"""

from collections.abc import Callable
from datetime import date
from typing import Any, NamedTuple

import polars as pl


class Spelling(NamedTuple):
    duckdb: str | None = None
    datafusion: str | None = None
    polars: Callable[[pl.Expr], Any] | None = None


def both(sql: str, polars: Callable[[pl.Expr], Any] | None = None) -> Spelling:
    return Spelling(sql, sql, polars)


S, each = Spelling, pl.element()
SPELLINGS = {
    "negative": both("-{0}", lambda a: -a),
    "isnull": both("{0} IS NULL", lambda a: a.is_null()),
    "isnotnull": both("{0} IS NOT NULL", lambda a: a.is_not_null()),
    "zeroifnull": both("coalesce({0}, 0)", lambda a: a.fill_null(0)),
    "nullifzero": both("nullif({0}, 0)"),
    "pmod": S(polars=lambda a: a % 3),
    "sinh": S(polars=lambda a: a.sinh()),
    "cosh": S(polars=lambda a: a.cosh()),
    "rint": S("round_even({0}, 0)", None, lambda a: a.round(0)),
    "shiftleft": both("{0} << {1}"),
    "shiftright": both("{0} >> {1}"),
    "sha2": S(None, "encode(sha224({0}), 'hex')"),
    "char": both("chr({0} % 256)"),
    "startswith": both("starts_with({0}, {1})", lambda a: a.str.starts_with("sel")),
    "endswith": both("ends_with({0}, {1})", lambda a: a.str.ends_with("sel")),
    "base64": S("to_base64({0}::BLOB)", None, lambda a: a.str.encode("base64")),
    "unhex": S(None, "decode({0}, 'hex')", lambda a: a.str.decode("hex")),
    "format_string": S("printf({0}, {1}, {2})"),
    "regexp_replace": S(
        "regexp_replace({0}, {1}, '\\2=\\1', 'g')",
        "regexp_replace({0}, {1}, '\\2=\\1', 'g')",
        lambda a: a.str.replace_all("([a-z])=([0-9])", "$2=$1"),
    ),
    "regexp_extract": S(polars=lambda a: a.str.extract("([a-z])=([0-9])", 2).fill_null("")),
    "rlike": S("regexp_matches({0}, {1})", "regexp_like({0}, {1})", lambda a: a.str.contains(r"\d+$")),
    "dayofweek": S("dayofweek({0}) + 1", "date_part('dow', {0}) + 1", lambda a: a.dt.weekday() % 7 + 1),
    "weekday": S("isodow({0}) - 1", None, lambda a: a.dt.weekday() - 1),
    "dayname": S("strftime({0}, '%a')", "to_char({0}, '%a')", lambda a: a.dt.strftime("%a")),
    "monthname": S("strftime({0}, '%b')", "to_char({0}, '%b')", lambda a: a.dt.strftime("%b")),
    "date_sub": S("{0} - {1}", None, lambda a: a - pl.duration(days=1)),
    "datediff": S("{0} - {1}", None, lambda a: (a - date(2024, 2, 1)).dt.total_days()),
    "add_months": S("({0} + to_months({1}))::DATE", "{0} + INTERVAL '1 month'", lambda a: a.dt.offset_by("1mo")),
    "trunc": S("date_trunc({1}, {0})::DATE", "date_trunc({1}, {0})::DATE", lambda a: a.dt.truncate("1q")),
    "date_format": S("strftime({0}, '%a %-d %b %Y, %-I:%M %p')", "to_char({0}, '%a %-d %b %Y, %-I:%M %p')"),
    "to_date": S(
        "strptime({0}, '%d/%m/%Y')::DATE", "to_date({0}, '%d/%m/%Y')", lambda a: a.str.to_date("%d/%m/%Y", cache=False)
    ),
    "to_timestamp": S(
        "strptime({0}, '%d/%m/%Y %H:%M')",
        "to_timestamp_micros({0}, '%d/%m/%Y %H:%M')",
        lambda a: a.str.to_datetime("%d/%m/%Y %H:%M", cache=False),
    ),
    "unix_seconds": S("epoch({0})", "to_unixtime({0})", lambda a: a.dt.epoch("s")),
    "unix_millis": S("epoch_ms({0})", None, lambda a: a.dt.epoch("ms")),
    "timestamp_seconds": S("to_timestamp({0})", None, lambda a: pl.from_epoch(a)),
    "from_utc_timestamp": S(
        "timezone({1}, {0})", None, lambda a: a.dt.convert_time_zone("Europe/Warsaw").dt.replace_time_zone(None)
    ),
    "array": both("[{0}, {1}, {2}]", lambda a: pl.concat_list(a, 2, 3)),
    "array_prepend": both("list_prepend({1}, {0})", lambda a: pl.concat_list(0, a)),
    "sequence": both("generate_series({0}, {1}, {2})"),
    "size": both("array_length({0})", lambda a: a.list.len()),
    "get": both("{0}[{1} + 1]", lambda a: a.list.get(1, null_on_oob=True)),
    "element_at": both("{0}[{1}]", lambda a: a.list.get(-1)),
    "slice": both("list_slice({0}, {1}, {1} + {2} - 1)", lambda a: a.list.slice(1, 2)),
    "array_remove": S("list_filter({0}, lambda x: x <> {1})", "array_remove_all({0}, {1})"),
    "array_union": S(polars=lambda a: a.list.set_union([2, 3])),
    "arrays_overlap": both("list_has_any({0}, {1})"),
    "sort_array": both("list_sort({0})", lambda a: a.list.sort()),
    "vector_inner_product": S("list_inner_product({0}, {1})"),
    "vector_l2_distance": both("list_distance({0}, {1})"),
    "transform": S("list_transform({0}, lambda x: x * 10)", None, lambda a: a.list.eval(each * 10)),
    "filter": S("list_filter({0}, lambda x: x % 2 = 1)", None, lambda a: a.list.filter(each % 2 == 1)),
    "exists": S("list_bool_or(list_transform({0}, lambda x: x > 1))", None, lambda a: a.list.eval(each > 1).list.any()),
    "aggregate": S("list_reduce({0}, lambda total, x: total + x)"),
    "get_json_object": S("json_extract_string({0}, {1})", None, lambda a: a.str.json_path_match("$.user.name")),
    "json_object_keys": S("json_keys({0})"),
    "to_json": S(polars=lambda a: a.struct.json_encode()),
    "from_json": S(
        """from_json({0}, '{{"id": "INT", "tags": ["TEXT"]}}')""",
        None,
        lambda a: a.str.json_decode(pl.Struct({"id": pl.Int32, "tags": pl.List(pl.String)})),
    ),
}
