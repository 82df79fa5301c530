//! Static RV64GC Linux programs as workloads.
