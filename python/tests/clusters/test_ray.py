"""A projection under Ray Data gives what it gives in one process."""

import os
from typing import Any

import pyarrow as pa
import pytest

from selex import Projection
from selex.sql import functions as F

pytestmark = pytest.mark.cluster

ROWS = 40_000
EVENTS = pa.table(
    {"id": range(ROWS), "doc": [f'{{"n": "{n if n % 7 else "?"}", "at": {n * 3600}}}' for n in range(ROWS)]}
)
N, AT = "get_json_object(doc, '$.n')", "from_json(doc, 'at BIGINT').at"


def on_ray(ray: Any, project: Projection) -> pa.Table:
    blocks = ray.data.from_arrow([EVENTS.slice(start, ROWS // 8) for start in range(0, ROWS, ROWS // 8)])
    mapped = blocks.map_batches(project, batch_format="pyarrow")
    return pa.concat_tables(mapped.iter_batches(batch_size=None, batch_format="pyarrow")).sort_by("id")


def test_settings_and_functions_reach_the_workers(ray: Any) -> None:
    project = Projection(
        EVENTS.schema,
        ["id", f"cast({N} AS INT) n", f"hour(timestamp_seconds({AT})) hour", "label(id) label", "pid(id) pid"],
        conf={"spark.sql.ansi.enabled": False, "spark.sql.session.timeZone": "America/New_York"},
        udfs={"label": F.udf(lambda id: f"#{id}"), "pid": F.udf(lambda _: os.getpid(), "int")},
    )
    result = on_ray(ray, project)
    assert result.drop_columns("pid") == project(EVENTS).drop_columns("pid")
    assert result.drop_columns("pid").slice(0, 1).to_pylist() == [{"id": 0, "n": None, "hour": 19, "label": "#0"}]
    assert os.getpid() not in result["pid"].to_pylist()


def test_an_error_reaches_the_driver(ray: Any) -> None:
    with pytest.raises(Exception, match="CAST_INVALID_INPUT"):
        on_ray(ray, Projection(EVENTS.schema, ["id", f"cast({N} AS INT)"]))


def test_each_task_draws_its_own_random_values(ray: Any) -> None:
    assert len(on_ray(ray, Projection(EVENTS.schema, ["id", "uuid() u"]))["u"].unique()) == ROWS


def test_ids_that_would_repeat_are_refused(ray: Any) -> None:
    with pytest.raises(Exception, match="monotonically_increasing_id"):
        on_ray(ray, Projection(EVENTS.schema, ["id", "monotonically_increasing_id() n"]))
