"""Where older PySpark programs import their exceptions from."""

from selex.errors import AnalysisException, IllegalArgumentException, ParseException, PythonException

__all__ = ["AnalysisException", "IllegalArgumentException", "ParseException", "PythonException"]
