//! The host memory behind guest pages: one arena of page-sized frames.

use crate::address_map::PAGE_BYTES;

const FRAME_BYTES: usize = PAGE_BYTES as usize;

/// Lets eight bytes be read at any offset of the last frame.
const PADDING: usize = 8;

/// Backs every page that has not been written.
pub const ZERO_FRAME: u32 = 0;

/// Takes the writes for which there is no memory, until the run is stopped.
const SCRAP_FRAME: u32 = 1;

const RESERVED_FRAMES: usize = 2;

/// Why a frame could not be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortage {
    #[error("the program uses more than the limit of {} MB of memory; give it a smaller input", .0 >> 20)]
    Limit(u64),
    #[error(
        "the host has no more memory for the program, which uses {} MB; raise `ulimit -v` or the \
         job's memory, or give it a smaller input", .0 >> 20
    )]
    Host(u64),
}

pub struct Frames {
    pub bytes: Vec<u8>,
    /// Free frames form a list through their first words, which ends at the zero frame.
    first_free: u32,
    limit: u64,
    pub shortage: Option<Shortage>,
}

impl Frames {
    pub fn new(limit: u64) -> Self {
        let bytes = vec![0; RESERVED_FRAMES * FRAME_BYTES + PADDING];
        Self { bytes, first_free: ZERO_FRAME, limit, shortage: None }
    }

    /// The most bytes that were ever in use at once.
    pub fn peak_bytes(&self) -> u64 {
        (self.bytes.len() - PADDING - RESERVED_FRAMES * FRAME_BYTES) as u64
    }

    /// A zeroed frame. If there is none, it notes the shortage and returns a scrap one.
    pub fn allocate(&mut self) -> u32 {
        let frame = self.first_free;
        if frame != ZERO_FRAME {
            self.first_free = bytemuck::pod_read_unaligned(&self.frame(frame)[..4]);
            self.frame_mut(frame).fill(0);
            return frame;
        }
        self.grow().unwrap_or_else(|shortage| {
            self.shortage = Some(shortage);
            SCRAP_FRAME
        })
    }

    fn grow(&mut self) -> Result<u32, Shortage> {
        let (length, used) = (self.bytes.len(), self.peak_bytes());
        if used + PAGE_BYTES > self.limit {
            return Err(Shortage::Limit(self.limit));
        }
        if self.bytes.capacity() < length + FRAME_BYTES {
            // Doubling would waste half of a limited address space.
            let more = (length / 16).max(1 << 20);
            self.bytes.try_reserve_exact(more).map_err(|_| Shortage::Host(used))?;
        }
        self.bytes.extend_from_slice(&[0; FRAME_BYTES]);
        Ok((length / FRAME_BYTES) as u32)
    }

    pub fn release(&mut self, frame: u32) {
        if frame as usize >= RESERVED_FRAMES {
            let next = std::mem::replace(&mut self.first_free, frame);
            self.frame_mut(frame)[..4].copy_from_slice(&next.to_ne_bytes());
        }
    }

    pub fn frame(&self, frame: u32) -> &[u8] {
        &self.bytes[frame as usize * FRAME_BYTES..][..FRAME_BYTES]
    }

    pub fn frame_mut(&mut self, frame: u32) -> &mut [u8] {
        &mut self.bytes[frame as usize * FRAME_BYTES..][..FRAME_BYTES]
    }
}
