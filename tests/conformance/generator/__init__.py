"""Seeded random questions for Spark: one call from each template, and trees of nested calls."""
