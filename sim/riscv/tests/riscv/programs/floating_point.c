// Runs each operation on random operands that crowd around ties, cancellation, overflow and
// underflow. Arguments: a seed and a count. It writes a record of each result.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef uint64_t u64;
typedef u64 Operation(u64 a, u64 b, u64 c);

// The operands are in f0 to f2, and the first in t0 as well. The result ends in t0.
#define OPERATION(name, text)                                                                      \
    static u64 name(u64 a, u64 b, u64 c) {                                                         \
        register u64 result __asm__("t0") = a;                                                     \
        __asm__ volatile("fmv.d.x f0, t0; fmv.d.x f1, %1; fmv.d.x f2, %2;" text                    \
                         : "+r"(result)                                                            \
                         : "r"(b), "r"(c)                                                          \
                         : "f0", "f1", "f2");                                                      \
        return result;                                                                             \
    }
#define OUT "; fmv.x.d t0, f0"

// clang-format off
#define EACH(X, f, other) \
    X(mul_##f, "fmul." #f " f0, f0, f1" OUT) \
    X(add_##f, "fadd." #f " f0, f0, f1" OUT) \
    X(sub_##f, "fsub." #f " f0, f0, f1" OUT) \
    X(div_##f, "fdiv." #f " f0, f0, f1" OUT) \
    X(sqrt_##f, "fsqrt." #f " f0, f0" OUT) \
    X(sqrt_square_##f, "fmul." #f " f0, f0, f0; fsflags x0; fsqrt." #f " f0, f0" OUT) \
    X(div_product_##f, "fmul." #f " f0, f0, f1; fsflags x0; fdiv." #f " f0, f0, f1" OUT) \
    X(madd_##f, "fmadd." #f " f0, f0, f1, f2" OUT) \
    X(msub_##f, "fmsub." #f " f0, f0, f1, f2" OUT) \
    X(nmadd_##f, "fnmadd." #f " f0, f0, f1, f2" OUT) \
    X(nmsub_##f, "fnmsub." #f " f0, f0, f1, f2" OUT) \
    X(min_##f, "fmin." #f " f0, f0, f1" OUT) \
    X(max_##f, "fmax." #f " f0, f0, f1" OUT) \
    X(sgnj_##f, "fsgnj." #f " f0, f0, f1" OUT) \
    X(sgnjn_##f, "fsgnjn." #f " f0, f0, f1" OUT) \
    X(sgnjx_##f, "fsgnjx." #f " f0, f0, f1" OUT) \
    X(eq_##f, "feq." #f " t0, f0, f1") \
    X(lt_##f, "flt." #f " t0, f0, f1") \
    X(le_##f, "fle." #f " t0, f0, f1") \
    X(class_##f, "fclass." #f " t0, f0") \
    X(to_w_##f, "fcvt.w." #f " t0, f0") \
    X(to_wu_##f, "fcvt.wu." #f " t0, f0") \
    X(to_l_##f, "fcvt.l." #f " t0, f0") \
    X(to_lu_##f, "fcvt.lu." #f " t0, f0") \
    X(from_w_##f, "fcvt." #f ".w f0, t0" OUT) \
    X(from_wu_##f, "fcvt." #f ".wu f0, t0" OUT) \
    X(from_l_##f, "fcvt." #f ".l f0, t0" OUT) \
    X(from_lu_##f, "fcvt." #f ".lu f0, t0" OUT) \
    X(from_shifted_##f, "sra t0, t0, %1; fcvt." #f ".l f0, t0" OUT) \
    X(convert_##f, "fcvt." #other "." #f " f0, f0" OUT)
// clang-format on

EACH(OPERATION, s, d)
EACH(OPERATION, d, s)
#define ENTRY(name, text) name,
static Operation* const operations[2][30] = {{EACH(ENTRY, s, d)}, {EACH(ENTRY, d, s)}};

static u64 state;

static u64 next(void) {
    u64 z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static int near(int centre, int spread) { return centre - spread + next() % (2 * spread + 1); }

// A number whose exponent may be chosen to combine with `partner` at an edge of the range.
static u64 operand(int is_double, u64 partner) {
    int bits = is_double ? 52 : 23, top = is_double ? 2047 : 255, bias = top / 2;
    int other = partner >> bits & top;
    u64 ones = (1ull << bits) - 1, random = next() & ones, place = next() % bits;
    u64 fractions[] = {random,        0,
                       ones,          random >> place << place,
                       ones >> place, ones << place,
                       1ull << place, partner + near(0, 1)};
    int exponents[] = {
        0,
        top,
        near(2, 2),
        near(top - 2, 2),
        next() % top,
        near(bias, 3),
        near(bias + 32, 34),
        near(bits, 5),
        near(other, 1),
        near(other, bits + 3),
        near(bias - other + 1, 2),
        near(bias - other, bits + 5),
        near(top + bias - other, 3),
        near(other + bias - 1, 2),
        near(other - bias, 2),
        near(bias - 138, 14),
        near(bias + 127, 1),
        near(bias + 63, 1),
        near(bias + 31, 1),
    };
    u64 exponent = exponents[next() % (sizeof exponents / sizeof *exponents)] & top;
    u64 value = (next() % 2 * (top + 1) + exponent) << bits | (fractions[next() % 8] & ones);
    return is_double || next() % 64 == 0 ? value : value | ~0ull << 32;
}

static void try_all(int is_double) {
    u64 a = operand(is_double, next()), b = operand(is_double, a);
    u64 product = operations[is_double][0](a, b, 0);
    u64 c = next() % 4 ? operand(is_double, product) : product + near(0, 1);
    u64 flags_before = next() % 4 == 0;
    static u64 records[30][5][6];
    for (u64 index = 0; index < 30; index++) {
        for (u64 mode = 0; mode < 5; mode++) {
            u64* record = records[index][mode];
            record[0] = is_double << 8 | index, record[1] = a, record[2] = b, record[3] = c;
            __asm__ volatile("fscsr %0" ::"r"(mode << 5 | flags_before));
            record[4] = operations[is_double][index](a, b, c);
            __asm__ volatile("frcsr %0" : "=r"(record[5]));
        }
    }
    fwrite(records, sizeof records, 1, stdout);
}

int main(int argc, char** argv) {
    if (argc != 3)
        return 2;
    state = strtoull(argv[1], NULL, 0) << 32;
    for (int count = atoi(argv[2]); count > 0; count--) {
        try_all(0);
        try_all(1);
    }
}
