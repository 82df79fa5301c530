//! What a profile can change.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Serialized,
    Flattened,
    Coarsened,
    Aligned,
    Isolated,
    Privatized,
    Padded,
}

impl Change {
    pub fn words(self) -> &'static str {
        match self {
            Self::Serialized => "kept serial",
            Self::Flattened => "it fills the machine, so nothing inside it is split",
            Self::Coarsened => "it seldom conflicts, so its tasks may be longer",
            Self::Aligned => "its iterations falsely shared lines, so each task writes whole ones",
            Self::Isolated => "contended accesses are hinted tasks of their own",
            Self::Privatized => "its iterations append to private lists, which are joined after it",
            Self::Padded => "it was falsely shared",
        }
    }
}
