//! CSV, JSON, Parquet and Arrow IPC files, in and out.
