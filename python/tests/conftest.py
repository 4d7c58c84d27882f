from collections.abc import Iterator

import pytest

from selex.sql import SparkSession


@pytest.fixture
def spark() -> Iterator[SparkSession]:
    with SparkSession.builder.config("spark.sql.session.timeZone", "UTC").create() as session:
        yield session
