//! Random instruction sequences agree with qemu, after every instruction.
//!
//! The assembler does the encoding, so the test shares nothing with the decoder. `t6` points into a
//! log of results, `t5` is a temporary, and `sp` points at scratch memory.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::driver::{Driver, MODES};
use crate::seeds;
use crate::toolchain::assemble;

const CASES: usize = 8000;
const RECORD_BYTES: usize = 24;
const SCRATCH_BYTES: usize = 8192;

struct Generator(ChaCha8Rng);

impl Generator {
    fn pick(&mut self, words: &'static str) -> &'static str {
        words.split(' ').collect::<Vec<_>>().choose(&mut self.0).unwrap()
    }

    fn within(&mut self, low: i64, high: i64) -> i64 {
        let inside = self.0.random_range(low..=high);
        *[low, high, inside, inside, inside, inside].choose(&mut self.0).unwrap()
    }

    fn nonzero(&mut self, low: i64, high: i64) -> i64 {
        Some(self.within(low, high)).filter(|&value| value != 0).unwrap_or(high)
    }

    /// Any register but the three that are reserved.
    fn register(&mut self) -> u32 {
        Some(self.0.random_range(0..30)).filter(|&number| number != 2).unwrap_or(10)
    }

    fn value(&mut self) -> u64 {
        let random: u64 = self.0.random();
        let power = 1u64 << *[0, 7, 15, 31, 31, 32, 63, 63].choose(&mut self.0).unwrap();
        let number = self.within(-40, 40) as f64 / 4.0;
        match self.0.random_range(0..8) {
            0 => random,
            1 => (random as i64 >> (random % 64)) as u64,
            2 => power.wrapping_add_signed(self.within(-1, 1)),
            3 => power.wrapping_neg(),
            4 => self.within(-1, 1) as u64,
            5 => number.to_bits(),
            6 => u64::MAX << 32 | u64::from((number as f32).to_bits()),
            _ => u64::MAX << 32 | random,
        }
    }

    /// Instructions whose result is in `x{d}` or `f{d}`.
    fn case(&mut self, d: u32) -> String {
        let (a, b, c) = (self.register(), self.register(), self.register());
        let immediate = self.within(-2048, 2047);
        match self.0.random_range(0..16) {
            0..=2 => {
                let name = self.pick(
                    "add sub sll slt sltu xor srl sra or and addw subw sllw srlw sraw \
                     mul mulh mulhsu mulhu div divu rem remu mulw divw divuw remw remuw",
                );
                format!("{name} x{d}, x{a}, x{b}")
            }
            3 => format!(
                "{} x{d}, x{a}, {immediate}",
                self.pick("addi slti sltiu xori ori andi addiw")
            ),
            4 => match self.0.random_range(0..3) {
                0 => format!("{} x{d}, x{a}, {}", self.pick("slli srli srai"), self.within(0, 63)),
                1 => {
                    format!("{} x{d}, x{a}, {}", self.pick("slliw srliw sraiw"), self.within(0, 31))
                }
                _ => format!("{} x{d}, {}", self.pick("lui auipc"), self.within(0, 0xfffff)),
            },
            5 => {
                let store = self.pick("sb_x sh_x sw_x sd_x fsw_f fsd_f").replace('_', " ");
                let load = self
                    .pick("lb_x lh_x lw_x ld_x lbu_x lhu_x lwu_x flw_f fld_f")
                    .replace('_', " ");
                let nearby = (immediate + self.within(-3, 3)).clamp(-2048, 2047);
                format!("{store}{a}, {immediate}(sp); {load}{d}, {nearby}(sp)")
            }
            6 => self.atomic(d, a),
            7 => self.control(d, a, b),
            8 | 9 => self.float(d, a, b, c),
            10 => match self.pick("csrrw csrrs csrrc") {
                name if self.0.random() => {
                    format!("{name} x{d}, {}, x{a}", self.pick("fflags frm fcsr"))
                }
                name => format!("{name}i x{d}, {}, {}; fence", self.pick("fflags frm fcsr"), a % 5),
            },
            11..=13 => format!(".option rvc; {}; .option norvc", self.compressed(d, a)),
            14 => {
                // Any encoding in an opcode that neither jumps nor touches memory; most are illegal.
                let opcode =
                    *[0x13, 0x1b, 0x33, 0x3b, 0x43, 0x53, 0x53].choose(&mut self.0).unwrap();
                let sparse = if self.0.random() { self.0.random() } else { u32::MAX };
                format!(".4byte {}", self.0.random::<u32>() & sparse & !0xfff | d << 7 | opcode)
            }
            _ => format!("li t5, {}; fsrm t5; fsflags x0", self.within(0, 4)),
        }
    }

    fn atomic(&mut self, d: u32, a: u32) -> String {
        let width = self.pick("w d w.aq d.aqrl");
        let access = match self.pick("swap add xor and or min max minu maxu lr sc") {
            "lr" => format!("lr.{width} x{d}, (t5); sc.{width} x0, x{a}, (t5)"),
            "sc" => format!("sc.{width} x{d}, x{a}, (t5)"),
            name => format!("amo{name}.{width} x{d}, x{a}, (t5)"),
        };
        format!("addi t5, sp, {}; {access}; fld f{d}, (t5)", 8 * self.within(0, 3))
    }

    fn control(&mut self, d: u32, a: u32, b: u32) -> String {
        let skipped = format!("xori x{d}, x{d}, 1; j 1f; .skip {}; 1:", 2 * self.within(0, 100));
        match self.pick("beq bne blt bge bltu bgeu jal jalr") {
            "jal" => format!("jal x{d}, 1f; {skipped}"),
            "jalr" => format!("lla x{0}, 1f + 101; jalr x{d}, -100(x{0}); {skipped}", d.max(1)),
            name => format!("{name} x{a}, x{b}, 1f; {skipped}"),
        }
    }

    fn float(&mut self, d: u32, a: u32, b: u32, c: u32) -> String {
        let (format, mode) = (self.pick("s d"), self.pick("rne rtz rdn rup rmm dyn dyn"));
        let integer = self.pick("w wu l lu");
        match self.0.random_range(0..8) {
            0 => format!("{}.{format} f{d}, f{a}, f{b}, {mode}", self.pick("fadd fsub fmul fdiv")),
            1 => {
                let name = self.pick("fmadd fmsub fnmsub fnmadd");
                format!("{name}.{format} f{d}, f{a}, f{b}, f{c}, {mode}")
            }
            2 => {
                format!("{}.{format} f{d}, f{a}, f{b}", self.pick("fsgnj fsgnjn fsgnjx fmin fmax"))
            }
            3 => format!("{}.{format} x{d}, f{a}, f{b}", self.pick("feq flt fle")),
            4 => format!("{} f{d}, f{a}, {mode}", self.pick("fsqrt.s fsqrt.d fcvt.s.d fcvt.d.s")),
            5 => format!("fcvt.{integer}.{format} x{d}, f{a}, {mode}"),
            6 => format!("fcvt.{format}.{integer} f{d}, x{a}, {mode}"),
            _ => {
                let out = self.pick("fmv.x.w fmv.x.d fclass.s fclass.d");
                format!("{out} x{d}, f{a}; {} f{d}, x{b}", self.pick("fmv.w.x fmv.d.x"))
            }
        }
    }

    fn compressed(&mut self, d: u32, a: u32) -> String {
        // The short forms need registers 8 to 15, and the rest any but x0.
        let (p, q, r, s) = (8 + d % 8, 8 + a % 8, d.max(1), a.max(1));
        let skip = format!("c.addi x{p}, 1; j 1f; .skip {}; 1:", 2 * self.within(0, 120));
        let (word, double) = (4 * self.within(0, 31), 8 * self.within(0, 31));
        let (stack_word, stack_double) = (4 * self.within(0, 63), 8 * self.within(0, 63));
        let base = format!("mv x{q}, sp");
        let short = match self.0.random_range(0..24) {
            0 => {
                return format!(
                    "{} x{r}, {}",
                    self.pick("c.addi c.addiw c.li"),
                    self.nonzero(-32, 31)
                );
            }
            1 => return format!("c.lui x{r}, {}", self.nonzero(-32, 31) & 0xfffff),
            2 => return format!("c.slli x{r}, {}", self.within(1, 63)),
            3 => return format!("{} x{r}, x{s}", self.pick("c.mv c.add")),
            4 => return format!("c.lwsp x{r}, {stack_word}(sp); c.fldsp f{d}, {stack_double}(sp)"),
            5 => return format!("c.ldsp x{r}, {stack_double}(sp)"),
            6 => return format!("c.swsp x{a}, {stack_word}(sp)"),
            7 => return format!("{}{a}, {stack_double}(sp)", self.pick("c.sdsp\tx c.fsdsp\tf")),
            8 => {
                let amount = 16 * self.nonzero(-32, 31);
                return format!("mv t5, sp; c.addi16sp sp, {amount}; mv x{r}, sp; mv sp, t5");
            }
            9 => format!("c.addi4spn x{p}, sp, {}", 4 * self.within(1, 255)),
            10 => format!("{} x{p}, {}", self.pick("c.srli c.srai"), self.within(1, 63)),
            11 => format!("c.andi x{p}, {}", self.within(-32, 31)),
            12..=15 => format!("{} x{p}, x{q}", self.pick("c.sub c.xor c.or c.and c.subw c.addw")),
            16 => format!("{base}; c.lw x{p}, {word}(x{q})"),
            17 => format!("{base}; c.fld f{p}, {double}(x{q}); c.ld x{p}, {double}(x{q})"),
            18 => format!("{base}; c.sw x{p}, {word}(x{q})"),
            19 => format!("{base}; {}{p}, {double}(x{q})", self.pick("c.sd\tx c.fsd\tf")),
            20 => format!("{} x{q}, 1f; {skip}", self.pick("c.beqz c.bnez")),
            21 => format!(
                "j 2f; 1: j 3f; .skip {}; 2: c.j 1b; 3: c.j 1f; {skip}",
                2 * self.within(0, 1000)
            ),
            22 => format!(
                "j 2f; 1: j 3f; .skip {}; 2: c.bnez x{q}, 1b; c.addi x{p}, 1; 3:",
                2 * self.within(0, 120)
            ),
            _ => format!(
                "lla x{q}, 1f; {} x{q}; {skip} add x{p}, x{p}, ra",
                self.pick("c.jr c.jalr")
            ),
        };
        format!("{short}; mv x{d}, x{p}; fmv.d f{d}, f{p}")
    }
}

/// Skips an illegal instruction, and shows that it did by setting every float flag.
const PROLOGUE: &str = "
    .option norvc
    lla a0, stack; li a1, 0; li a7, 132; ecall
    li a0, 4; lla a1, action; li a2, 0; li a3, 8; li a7, 134; ecall
    lla t6, log; lla sp, scratch + 4096
    j 1f
on_illegal:
    ld t0, 176(a2); addi t0, t0, 4; sd t0, 176(a2)
    lw t0, 688(a2); ori t0, t0, 31; sw t0, 688(a2)
    ret
1:  .pushsection .data
    .balign 4096
action: .quad on_illegal, 0x08000004, 0 # SA_ONSTACK | SA_SIGINFO
stack: .quad stack + 32, 0, 16384; .skip 16400
    .popsection
";

fn program(seed: u64) -> (String, Vec<String>) {
    let mut generator = Generator(ChaCha8Rng::seed_from_u64(seed));
    let mut text = String::from(PROLOGUE);
    for register in (1..30).filter(|&register| register != 2) {
        text += &format!("li x{register}, 0\n");
    }
    let mut cases = Vec::new();
    for _ in 0..CASES {
        // Without fresh values, the registers would soon hold only zeroes and NaNs.
        let (x, f) = (generator.register(), generator.register());
        let (integer, float) = (generator.value(), generator.value());
        text += &format!("li x{x}, {integer}; li t5, {float}; fmv.d.x f{f}, t5\n");
        let d = generator.register();
        cases.push(generator.case(d));
        text += &format!("{}\n", cases.last().unwrap());
        text +=
            &format!("sd x{d}, 0(t6); fsd f{d}, 8(t6); frcsr t5; sd t5, 16(t6); addi t6, t6, 24\n");
    }
    let log_bytes = CASES * RECORD_BYTES;
    text += &format!(
        "li a0, 1; lla a1, log; li a2, {}; li a7, 64; ecall; li a0, 0; li a7, 93; ecall
        .data
        .balign 4096
        log: .skip {}
        scratch:\n",
        log_bytes.next_multiple_of(4096) + SCRATCH_BYTES,
        log_bytes.next_multiple_of(4096),
    );
    for _ in 0..SCRATCH_BYTES / 8 {
        text += &format!(".quad {}\n", generator.value());
    }
    (text, cases)
}

#[test]
fn random_sequences_agree_with_qemu() {
    for seed in seeds(2) {
        let (text, cases) = program(seed);
        let executable = assemble(&text);
        let (status, expected) = executable.run_in_qemu(&[], b"");
        assert_eq!(status, 0);
        let mut counts = Vec::new();
        for mode in MODES {
            let mut driver = Driver::new(&executable.bytes, mode, &[]);
            assert_eq!(driver.status(), 0);
            let output = driver.output_bytes();
            let records = output.chunks(RECORD_BYTES).zip(expected.chunks(RECORD_BYTES));
            for (case, (ours, theirs)) in cases.iter().zip(records) {
                assert_eq!(ours, theirs, "seed {seed}, {mode:?}: {case}");
            }
            assert!(output == expected, "seed {seed}, {mode:?}: scratch memory differs");
            counts.push(driver.log.instructions);
        }
        assert_eq!(counts, [counts[0]; MODES.len()]);
    }
}
