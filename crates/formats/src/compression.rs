//! Streams that cannot seek, and so are unpacked once into a temporary file.

use std::{
    io::{self, BufWriter, Read, Write},
    sync::Arc,
};

use crate::{
    Result, limits,
    store::{File, LocalObject, Location, Scratch, scratch},
};

/// Enough for every fixed-size header.
const HEAD_BYTES: u64 = 1024;
/// Holds the largest bzip2 block.
const STEP_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Bzip2,
}

/// A file that may be compressed as a whole, with the first bytes of its content.
#[derive(Clone)]
pub struct Unwrapped {
    pub file: File,
    pub compression: Option<Compression>,
    pub head: Vec<u8>,
}

impl Unwrapped {
    pub async fn new(file: File) -> Result<Self> {
        let mut head = file.read_up_to(0, HEAD_BYTES).await?;
        let compression = match head[..] {
            [0x1f, 0x8b, 8, ..] => Some(Compression::Gzip),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Some(Compression::Bzip2),
            _ => None,
        };
        if let Some(compression) = compression {
            let packed =
                file.read_up_to(0, if compression == Compression::Gzip { 1 << 16 } else { STEP_BYTES }).await?;
            head.clear();
            let read = match compression {
                Compression::Gzip => {
                    flate2::bufread::MultiGzDecoder::new(&packed[..]).take(HEAD_BYTES).read_to_end(&mut head)
                }
                Compression::Bzip2 => {
                    bzip2::bufread::MultiBzDecoder::new(&packed[..]).take(HEAD_BYTES).read_to_end(&mut head)
                }
            };
            read.map_err(|cause| file.error(format_args!("it cannot be unpacked: {cause}")))?;
        }
        Ok(Self { file, compression, head })
    }

    /// In lower case, without the suffix of its compression.
    pub fn extension(&self) -> String {
        let name = self.location().name().to_lowercase();
        let content = name.trim_end_matches(".gz").trim_end_matches(".bz2");
        content.rsplit_once('.').map_or("", |(_, extension)| extension).into()
    }

    pub fn location(&self) -> &Location {
        &self.file.location
    }
}

/// An anonymous temporary file that keeps the first `wanted` bytes written to it.
pub struct Spool {
    file: BufWriter<Scratch>,
    wanted: u64,
    /// With what was dropped.
    written: u64,
}

impl Spool {
    pub fn new(wanted: u64) -> io::Result<Self> {
        let file = scratch().map_err(temporary_file_error)?;
        Ok(Self { file: BufWriter::with_capacity(1 << 18, file), wanted, written: 0 })
    }

    pub fn is_full(&self) -> bool {
        self.written >= self.wanted
    }

    /// What was written, under the name of the file that it came from.
    pub fn finish(self, origin: &File) -> Result<File> {
        let object = self.file.into_inner().map_err(|error| error.into_error()).and_then(LocalObject::new);
        Ok(origin.with_content(Arc::new(object.map_err(|cause| origin.error(temporary_file_error(cause)))?)))
    }
}

fn temporary_file_error(cause: io::Error) -> io::Error {
    io::Error::other(format!("a temporary file in {} failed: {cause}", std::env::temp_dir().display()))
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let kept = self.wanted.saturating_sub(self.written).min(bytes.len() as u64);
        self.file.write_all(&bytes[..kept as usize]).map_err(temporary_file_error)?;
        self.written += bytes.len() as u64;
        // The checksum is at the end of the stream, but a few bytes can put that end a terabyte away.
        limits::SURPLUS_BYTES.check(self.written.saturating_sub(self.wanted)).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The decoder of one stream. Parallel compressors write many, back to back.
enum Member {
    Gzip(Box<flate2::write::GzDecoder<Spool>>),
    Bzip2(bzip2::write::BzDecoder<Spool>),
}

impl Member {
    fn new(compression: Compression, spool: Spool) -> Self {
        match compression {
            Compression::Gzip => Self::Gzip(Box::new(flate2::write::GzDecoder::new(spool))),
            Compression::Bzip2 => Self::Bzip2(bzip2::write::BzDecoder::new(spool)),
        }
    }

    /// The number of bytes taken, which is 0 once the stream has ended.
    fn write(&mut self, packed: &[u8]) -> io::Result<usize> {
        match self {
            Self::Gzip(decoder) => decoder.write(packed),
            Self::Bzip2(decoder) => decoder.write(packed),
        }
    }

    /// Verifies the checksum.
    fn finish(self) -> io::Result<Spool> {
        match self {
            Self::Gzip(decoder) => decoder.finish(),
            Self::Bzip2(mut decoder) => decoder.finish(),
        }
    }
}

/// Unpacks up to `wanted` bytes of the stream that begins at `start`.
pub async fn unpack(file: &File, start: u64, compression: Compression, wanted: u64) -> Result<File> {
    let failed = |cause| file.error(format_args!("it cannot be unpacked, and may be cut off: {cause}"));
    let mut member = Member::new(compression, Spool::new(wanted).map_err(|cause| file.error(cause))?);
    for position in (start..file.size()).step_by(STEP_BYTES as usize) {
        let packed = file.read_up_to(position, STEP_BYTES).await?;
        let mut rest = &packed[..];
        while !rest.is_empty() {
            let taken = member.write(rest).map_err(failed)?;
            rest = &rest[taken..];
            if taken == 0 {
                let spool = member.finish().map_err(failed)?;
                if spool.is_full() {
                    return spool.finish(file);
                }
                member = Member::new(compression, spool);
            }
        }
    }
    member.finish().map_err(failed)?.finish(file)
}
