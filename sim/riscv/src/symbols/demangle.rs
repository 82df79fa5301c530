//! C++ names as their authors wrote them.

use std::fmt;

/// A mangled name refers back to its own parts, so a short one can stand for gigabytes.
const MOST_GROWTH: usize = 64;

struct BoundedText {
    text: String,
    most_bytes: usize,
}

impl fmt::Write for BoundedText {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        self.text += part;
        if self.text.len() <= self.most_bytes { Ok(()) } else { Err(fmt::Error) }
    }
}

/// Any other name stays as it is.
pub fn demangle(name: &str) -> String {
    // The library also reads bare types, and would take a C function `f` for `float`.
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    let mut out = BoundedText { text: String::new(), most_bytes: MOST_GROWTH * name.len() };
    match symbol.map(|symbol| symbol.structured_demangle(&mut out, &Default::default())) {
        Some(Ok(())) => out.text,
        _ => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cxx_names_change() {
        assert_eq!(demangle("_Z4stepml"), "step(unsigned long, long)");
        for name in ["f", "a", "Pi", "Sa", "main", "_Z"] {
            assert_eq!(demangle(name), name);
        }
    }

    #[test]
    fn a_name_that_keeps_doubling_stays_mangled() {
        let name = |doublings| {
            let pair = |last| format!("S_IS{last:X}_S{last:X}_E");
            format!("_Z1f1PIiiE{}", String::from_iter((0..doublings).map(pair)))
        };
        assert_eq!(demangle(&name(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
        assert_eq!(demangle(&name(15)), name(15));
    }
}
