//! Compiles a program's merged bitcode: standard optimisations, the passes, then more.
//!
//! Nothing is optimised before this, so annotations and heartbeats see the code as it was written,
//! and a serial build is optimised as a whole program too. Its second round is the full one again.

use std::fs;
use std::path::Path;

use crate::error::write_file;
use crate::llvm::{Module, OwnedModule};
use crate::options::{Flags, Options, Stage};
use crate::profile::{Profile, names};
use crate::report::{Obstacle, Report};
use crate::{Error, Language, clang, passes};

/// The pieces have been optimised already, and there are several times as many as before, so they
/// get only the passes that have something left to do. The optional ones go between these two.
const AFTER_TASKS: [&str; 2] = [
    "globaldce,function(simplifycfg,early-cse),cgscc(inline),globaldce,\
     function(sroa<modify-cfg>,instsimplify,simplifycfg)",
    "function(instcombine<no-verify-fixpoint>,tailcallelim,simplifycfg)",
];

fn parse(bitcode: &[u8]) -> Result<OwnedModule, Error> {
    OwnedModule::parse(bitcode)
        .ok_or_else(|| Error::Internal("LLVM cannot read its bitcode".into()))
}

/// Runs clang's optimisations, and its code generator unless `flags` say otherwise.
fn optimise(
    bitcode: &[u8],
    options: &Options,
    flags: &[String],
    output: &Path,
) -> Result<(), Error> {
    let input = output.with_extension("in.bc");
    write_file(&input, bitcode)?;
    let mut command = clang::command(Language::C);
    command.args(["-c", "-Wno-pass-failed", &format!("-O{}", options.level)]).args(flags);
    // It would tie each store to a debugging record, which a copy of the store lacks.
    command.args(["-Xclang", "-fexperimental-assignment-tracking=disabled"]);
    // It would verify the bitcode once more, as if an older LLVM had written it.
    command.args(["-mllvm", "-disable-auto-upgrade-debug-info"]);
    command.args(options.llvm_flags.iter().flat_map(|flag| ["-mllvm", flag]));
    let result = clang::output(command.arg(&input).arg("-o").arg(output))?;
    let messages = String::from_utf8_lossy(&result.stderr).into_owned();
    if !result.status.success() {
        return Err(Error::Backend(messages));
    }
    eprint!("{messages}");
    Ok(())
}

/// Takes the profile if it is of this very program, and signs the program for any later one.
fn read_profile(module: Module, options: &mut Options, report: &mut Report) -> Result<(), Error> {
    let mut fingerprint = names::fingerprint(module);
    if let Some(path) = &options.profile_path {
        match Profile::read(path, &fingerprint)? {
            Ok(profile) => {
                options.profile = Some(profile);
                fingerprint += names::GUIDED;
            }
            Err(reason) => {
                report.ignored_profile =
                    Some(format!("{} is ignored, since {reason}", path.display()))
            }
        }
    }
    names::sign(module, &fingerprint);
    Ok(())
}

#[derive(Debug)]
pub struct Compiled {
    options: Options,
    report: Report,
}

impl Compiled {
    pub fn is_parallel(&self) -> bool {
        self.report.obstacle.is_none()
    }

    pub fn write_reports(self) -> Result<(), Error> {
        self.report.write(&self.options)
    }
}

/// Writes a native `object`. The linker may have found an obstacle that is `known` only to it.
pub fn compile(
    bitcode: &[u8],
    flags: &Flags,
    known: Option<Obstacle>,
    object: &Path,
) -> Result<Compiled, Error> {
    let written = parse(bitcode)?;
    let mut options = Options::of(written.0, flags)?;
    let mut report = Report::default();
    report.obstacle = known.or_else(|| passes::obstacle(written.0, &options));
    let is_parallel = report.obstacle.is_none();
    if is_parallel {
        read_profile(written.0, &mut options, &mut report)?;
    }
    passes::prepare(written.0, &options, is_parallel);

    let path = object.with_extension("bc");
    // The options on LLVM's passes leave a serial build alone, so that it stays a fair baseline.
    let flags_for = |stage| if is_parallel { options.clang_flags(stage) } else { Vec::new() };
    let flags = [vec!["-emit-llvm".into()], flags_for(Stage::BeforeTasks)].concat();
    optimise(&written.0.bitcode(), &options, &flags, &path)?;
    drop(written);
    let optimised = parse(&fs::read(&path).map_err(|source| Error::File { path, source })?)?;
    let module = optimised.0;
    passes::simplify(module, &options);
    if is_parallel {
        options.passes(Stage::BeforeTasks).for_each(|passes| module.run_passes(passes));
        passes::parallelise(module, &options, &mut report);
    }
    options.ir.iter().try_for_each(|path| write_file(path, module.text()))?;
    let first_lines = |text: String| text.lines().take(8).collect::<Vec<_>>().join("\n");
    module.verify().map_err(|text| Error::Internal(first_lines(text)))?;
    // Only a program that has been parallelised needs lines for its profile.
    if !is_parallel && !options.wants_debugging {
        module.strip_line_tables();
    }
    let mut flags = flags_for(Stage::CodeGeneration);
    if is_parallel && options.level > 0 {
        let [first, last] = AFTER_TASKS;
        let all = [first].into_iter().chain(options.passes(Stage::AfterTasks)).chain([last]);
        // The tasks that isolate the copies of one access are alike, and their parent then needs only
        // one address. A build that may yet be profiled keeps each function's own lines.
        let all = all.chain(options.profile.as_ref().map(|_| "mergefunc"));
        module.run_passes(&all.collect::<Vec<_>>().join(","));
        flags.extend(["-Xclang", "-disable-llvm-passes"].map(String::from));
    }
    optimise(&module.bitcode(), &options, &flags, object)?;
    Ok(Compiled { options, report })
}
