//! C programs of any length, full of loops and calls, for timing the compiler.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const PRELUDE: &str = "#include <stdio.h>

unsigned long cells[4096];

__attribute__((noinline)) static unsigned long stir(unsigned long* p, int n) {
    for (int i = 1; i < n; i++)
        p[i] += p[i - 1] >> 3;
    return p[n / 2];
}
";

/// The functions form a binary tree of calls, so that each one runs, and runs once.
pub fn program(lines: usize, lines_per_function: usize) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let functions = lines.div_ceil(lines_per_function);
    let mut text = PRELUDE.to_owned();
    for index in (0..functions).rev() {
        let mut body = vec![format!("unsigned long f{index}(unsigned long* p, int n) {{")];
        body.push(format!("    unsigned long x = {index};"));
        for callee in [2 * index + 1, 2 * index + 2].into_iter().filter(|&each| each < functions) {
            body.push(format!("    x ^= f{callee}(cells + {}, n);", random.random_range(0..2048)));
        }
        while body.len() + 2 < lines_per_function {
            body.extend(statement(&mut random).lines().map(|line| format!("    {line}")));
        }
        text += &(body.join("\n") + "\n    return x;\n}\n");
    }
    text + "int main(int argc, char** argv) { printf(\"%lx\\n\", f0(cells, 20 + argc)); }\n"
}

fn statement(random: &mut impl Rng) -> String {
    let [a, b, c] = [(); 3].map(|()| random.random_range(2..500));
    match random.random_range(0..8) {
        0 => format!("for (int i = 0; i < n; i++)\n    p[i + {a}] += x * {c} + p[i + {b}];"),
        1 => format!("for (int i = 0; i < n; i++)\n    x += p[i + {a}] % {c};"),
        2 => format!(
            "for (int i = 0; i < n; i++) {{\n    if (p[i + {a}] % {c} == 1)\n        break;\n    \
             p[i + {b}] ^= stir(p + {c} + i, n / 4);\n}}"
        ),
        3 => format!(
            "for (int i = 0; i < n; i++)\n    for (int j = 0; j < i; j++)\n        \
             p[i * n + j] += p[j + {a}] ^ {c};"
        ),
        4 => format!("if (x % {c} < {a})\n    x += stir(p + {b}, n);\nelse\n    p[{a}] = x;"),
        5 => format!("x = x * {c} + p[{a}];\np[{b}] ^= x >> 7;"),
        6 => format!("if (p[{a}] > x)\n    p[{b}] -= {c};\nx ^= p[{c}] << 2;"),
        _ => format!("p[{a}] += p[{b}] / {c};\nx += p[x % {c}];"),
    }
}
