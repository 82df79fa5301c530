//! The file: a header, compressed and checksummed frames, and a footer that locates the last frame.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use zstd::bulk::{Compressor, Decompressor};

use crate::error::{Limit, TraceError};

/// Like PNG's, it is not text, and does not survive a conversion of line endings.
pub const MAGIC: [u8; 8] = *b"\x89SWT\r\n\x1a\n";
/// Each version so far only adds to the last.
const VERSION: u32 = 2;
const END_MARKER: [u8; 8] = *b"SWT-END\n";

const HEADER_BYTES: u64 = 12;
const FRAME_HEADER_BYTES: u64 = 12;
const FOOTER_BYTES: u64 = 16;

const COMPRESSION_LEVEL: i32 = 3;

/// Covers the frame's offset too, so that a frame in the wrong place fails.
fn checksum(offset: u64, plain_bytes: u32, compressed: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&offset.to_le_bytes());
    hasher.update(&plain_bytes.to_le_bytes());
    hasher.update(compressed);
    hasher.finalize()
}

pub struct FrameWriter<Out> {
    out: Out,
    offset: u64,
    compressor: Compressor<'static>,
}

impl<Out: Write> FrameWriter<Out> {
    pub fn new(mut out: Out) -> io::Result<Self> {
        out.write_all(&MAGIC)?;
        out.write_all(&VERSION.to_le_bytes())?;
        Ok(Self { out, offset: HEADER_BYTES, compressor: Compressor::new(COMPRESSION_LEVEL)? })
    }

    pub fn write(&mut self, plain: &[u8], limit: Limit) -> Result<(), TraceError> {
        limit.check(plain.len() as u64)?;
        let (compressed, plain_bytes) = (self.compressor.compress(plain)?, plain.len() as u32);
        let header =
            [compressed.len() as u32, plain_bytes, checksum(self.offset, plain_bytes, &compressed)];
        self.out.write_all(header.map(u32::to_le_bytes).as_flattened())?;
        self.out.write_all(&compressed)?;
        self.offset += FRAME_HEADER_BYTES + compressed.len() as u64;
        Ok(())
    }

    pub fn finish(mut self, tables: &[u8]) -> Result<(), TraceError> {
        let footer = [self.offset.to_le_bytes(), END_MARKER];
        self.write(tables, Limit::TABLE_BYTES)?;
        self.out.write_all(footer.as_flattened())?;
        Ok(self.out.flush()?)
    }
}

/// Where a trace's bytes are. A file is never read in whole.
#[derive(Debug)]
pub enum Source {
    File(File),
    Memory(Vec<u8>),
}

impl Source {
    fn length(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata()?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    fn read(&self, offset: u64, into: &mut [u8]) -> Result<(), TraceError> {
        match self {
            Self::File(file) => file.read_exact_at(into, offset),
            Self::Memory(bytes) => {
                io::Read::read_exact(&mut bytes.get(offset as usize..).unwrap_or_default(), into)
            }
        }
        .map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => TraceError::Truncated,
            _ => error.into(),
        })
    }

    fn array<const BYTES: usize>(&self, offset: u64) -> Result<[u8; BYTES], TraceError> {
        let mut array = [0; BYTES];
        self.read(offset, &mut array).map(|()| array)
    }

    pub fn copy_to(&self, mut out: impl Write) -> Result<(), TraceError> {
        let (length, mut buffer) = (self.length()?, vec![0; 1 << 16]);
        for offset in (0..length).step_by(buffer.len()) {
            let bytes = buffer.len().min((length - offset) as usize);
            self.read(offset, &mut buffer[..bytes])?;
            out.write_all(&buffer[..bytes])?;
        }
        Ok(out.flush()?)
    }

    /// Checks the header, the footer and every checksum. Returns the chunks of records, and the tables.
    pub fn frames(&self) -> Result<(Vec<Frame>, Frame), TraceError> {
        if self.array(0)? != MAGIC {
            return Err(TraceError::NotATrace);
        }
        let found = u32::from_le_bytes(self.array(MAGIC.len() as u64)?);
        if !(1..=VERSION).contains(&found) {
            return Err(TraceError::Version { found, newest: VERSION });
        }
        let footer = self.length()?.saturating_sub(FOOTER_BYTES).max(HEADER_BYTES);
        if self.array(footer + 8)? != END_MARKER {
            return Err(TraceError::Truncated);
        }
        let tables = u64::from_le_bytes(self.array(footer)?);

        let (mut chunks, mut offset) = (Vec::new(), HEADER_BYTES);
        while offset != tables {
            let chunk = self.frame(offset, footer, Limit::CHUNK_BYTES)?;
            offset = chunk.end();
            chunks.push(chunk);
        }
        let tables = self.frame(tables, footer, Limit::TABLE_BYTES)?;
        if tables.end() != footer {
            return Err(TraceError::Corrupt("bytes follow its last frame"));
        }
        Ok((chunks, tables))
    }

    fn frame(&self, offset: u64, footer: u64, limit: Limit) -> Result<Frame, TraceError> {
        let word = |index: u64| self.array(offset + 4 * index).map(u32::from_le_bytes);
        let frame =
            Frame { offset, compressed_bytes: word(0)?, plain_bytes: word(1)?, checksum: word(2)? };
        let plain_bytes = frame.plain_bytes as usize;
        if frame.end() > footer
            || !(1..=limit.most as usize).contains(&plain_bytes)
            || frame.compressed_bytes as usize > 2 * limit.most as usize
        {
            return Err(TraceError::Corrupt("a frame has an impossible length"));
        }
        self.compressed(&frame).map(|_| frame)
    }

    fn compressed(&self, frame: &Frame) -> Result<Vec<u8>, TraceError> {
        let mut compressed = vec![0; frame.compressed_bytes as usize];
        self.read(frame.offset + FRAME_HEADER_BYTES, &mut compressed)?;
        if checksum(frame.offset, frame.plain_bytes, &compressed) != frame.checksum {
            return Err(TraceError::Corrupt("a checksum does not match"));
        }
        Ok(compressed)
    }

    pub fn contents(&self, frame: &Frame) -> Result<Vec<u8>, TraceError> {
        let plain_bytes = frame.plain_bytes as usize;
        let plain = Decompressor::new()?.decompress(&self.compressed(frame)?, plain_bytes);
        let plain = plain.ok().filter(|plain| plain.len() == plain_bytes);
        plain.ok_or(TraceError::Corrupt("a frame does not decompress"))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    offset: u64,
    compressed_bytes: u32,
    pub plain_bytes: u32,
    checksum: u32,
}

impl Frame {
    fn end(&self) -> u64 {
        self.offset + FRAME_HEADER_BYTES + u64::from(self.compressed_bytes)
    }
}
