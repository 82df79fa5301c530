bitflags::bitflags! {
    /// How a task is placed, ordered and run. Traces store these bits, so none may move.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct EnqueueFlags: u16 {
        /// Draw a random hint.
        const NOHINT = 1 << 0;
        /// Inherit the parent's hint.
        const SAMEHINT = 1 << 1;
        /// The hint, modulo the number of tiles, is the tile.
        const NOHASH = 1 << 2;
        /// Mostly spawns: runs after other tasks of the same timestamp.
        const PRODUCER = 1 << 3;
        /// Accepted; the task speculates like any other.
        const MAYSPEC = 1 << 4;
        /// Runs only once it is irrevocable.
        const CANTSPEC = 1 << 5;
        /// Neither waits for nor delays tasks with the same hint.
        const NONSERIALHINT = 1 << 6;
        /// Goes to the domain above the one that enqueues now target.
        const PARENTDOMAIN = 1 << 7;
        /// Runs the parent's function.
        const SAMETASK = 1 << 8;
        /// Accepted and ignored.
        const SUBDOMAIN = 1 << 11;
        /// Accepted and ignored.
        const SUPERDOMAIN = 1 << 12;
        /// Not modelled: an error.
        const NOTIMESTAMP = 1 << 13;
        /// Not modelled: an error.
        const RUNONABORT = 1 << 14;
    }
}

impl EnqueueFlags {
    /// Flags that ask for mechanisms that the machine lacks.
    pub const UNSUPPORTED: Self = Self::NOTIMESTAMP.union(Self::RUNONABORT);
}
