//! Tells the code that a program's author wrote from the libraries that it calls.

use swarmsim_machine::workload::SourceLocation;

const ALLOCATORS: [&str; 12] = [
    "malloc",
    "calloc",
    "realloc",
    "reallocarray",
    "aligned_alloc",
    "memalign",
    "posix_memalign",
    "valloc",
    "pvalloc",
    "strdup",
    "strndup",
    "getdelim",
];

/// The mangled forms of `operator new`, `std::` with its abbreviations, and `__gnu_cxx::`.
const CXX_PREFIXES: [&str; 7] = ["_Znw", "_Zna", "_ZSt", "_ZNS", "_ZNKS", "_ZZNS", "_ZN9__gnu_cxx"];

/// For code without debugging information, by its mangled name.
pub fn holds_function(name: &str) -> bool {
    ALLOCATORS.contains(&name) || CXX_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether it is in a header of the system, of the C++ library or of t4cc.
pub fn holds_source(location: &SourceLocation) -> bool {
    location.file.as_deref().is_some_and(|file| {
        file.starts_with("/usr/") && file.contains("/include/")
            || ["/include/c++/", "/include/swarm/", "/include/swarm.h"]
                .iter()
                .any(|folder| file.contains(folder))
    })
}
