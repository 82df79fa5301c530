//! Why something stays serial, and what its author could change.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    TurnedOff,
    RunsTasks,
    Concurrent,
    Annotated,
    Untimed,
    TooSmall,
    Carried,
    RealSum,
    SharedWrite,
    Profiled,
    Irreducible,
    NeedsFrame,
    Variadic,
    Exotic,
    SideExit,
    Library,
    InSerialCode,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::TurnedOff => "a flag turns this off",
            Self::RunsTasks => "the program runs tasks of its own",
            Self::Concurrent => "the program uses threads or switches stacks",
            Self::Annotated => "it is marked serial, or was compiled with -fno-t4",
            Self::Untimed => "it is outside the timed region",
            Self::TooSmall => "it does too little work to repay a task",
            Self::Carried => "each iteration needs a value that the one before computes",
            Self::RealSum => "it accumulates in floating point, whose order affects the result",
            Self::SharedWrite => {
                "its iterations keep writing the same memory, or a library's state"
            }
            Self::Profiled => "its tasks gained nothing in the profiled run",
            Self::Irreducible => "a goto jumps into the middle of a loop",
            Self::NeedsFrame => "setjmp, va_start or a timing marker in it needs the main thread",
            Self::Variadic => "the callee takes variable arguments",
            Self::Exotic => "the function uses computed goto, musttail or its own frame's address",
            Self::SideExit => "an exception or a jump crosses the statement's edge",
            Self::Library => "the callee is in a library that t4cc did not compile",
            Self::InSerialCode => "it is only reached from code that is not split further",
        }
    }

    pub fn advice(self) -> Option<&'static str> {
        Some(match self {
            Self::TurnedOff => "remove the -fno-t4 flag",
            Self::Annotated => "remove T4_SERIAL, T4_SERIAL_LOOP or -fno-t4",
            Self::TooSmall => "lower -ft4-loop-work or -ft4-call-work, or use T4_TASK",
            Self::Carried => "compute the value from the index, or put the other work in T4_TASK",
            Self::RealSum => "allow reordering with -ffast-math, or put the other work in T4_TASK",
            Self::SharedWrite => "use a local variable, or put the shared access in T4_TASK",
            Self::Profiled => "see what `swarmsim --explain` blames, or lower -ft4-profile-gain",
            Self::Irreducible => "enter the loop only at its top",
            Self::NeedsFrame => "move that out of the loop",
            Self::Variadic => "move its work to a function with fixed parameters",
            Self::Exotic => "move the hot code out of that function's reach",
            Self::SideExit => "keep calls that throw, and labels, out of it",
            Self::InSerialCode => "see the remark on the loop or call around it",
            Self::RunsTasks | Self::Concurrent | Self::Untimed | Self::Library => return None,
        })
    }
}
