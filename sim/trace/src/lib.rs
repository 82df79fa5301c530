//! Traces and task graphs.
