//! The native half of the selex Python package.
