//! PNG and JPEG. Neither can be decoded in part, so a picture is a single chunk.

use std::{io::Cursor, ops::Range};

use brickyard_pyramid::{BoxFuture, ChannelInfo, SampleType, Samples};
use image::{
    ColorType, DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, RgbImage,
    metadata::Orientation,
};

use crate::{
    Result,
    array::{ArrayLevel, Axis, Block, BlockReader, Image},
    codecs::{Failure, Frame, jpeg},
    element::{ByteOrder, Element},
    limits,
    store::{File, Locations},
};

pub fn format_of(head: &[u8]) -> Option<ImageFormat> {
    image::guess_format(head).ok().filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Jpeg))
}

struct Picture {
    file: File,
    format: ImageFormat,
    color: ColorType,
    /// As stored, before any rotation.
    size: (u32, u32),
    orientation: Orientation,
}

pub async fn open(file: File, format: ImageFormat) -> Result<Image> {
    let header = |bytes: &[u8]| {
        let mut decoder = decoder(bytes, format)?;
        ImageResult::Ok((decoder.color_type(), decoder.dimensions(), decoder.orientation()?, decoder.icc_profile()?))
    };
    let (color, size, orientation, profile) = file.parse_head(header).await?;
    let picture = Picture { file, format, color, size, orientation };
    let (level, sample_type) = (ArrayLevel::full(picture.shape(), Some(picture.shape())), picture.sample_type());
    let mut image = Image::new(vec![Axis::Y, Axis::X, Axis::Sample], vec![level], sample_type, picture);
    image.set_rgb();
    image.colors.icc_profile = profile.map(Into::into);
    if !color.has_color() {
        image.channels.splice(..3, [ChannelInfo::default()]);
    }
    let white = if sample_type == SampleType::U8 { 255.0 } else { 65535.0 };
    image.channels.iter_mut().for_each(|channel| channel.window = Some([0.0, white]));
    Ok(image)
}

fn decoder(bytes: &[u8], format: ImageFormat) -> ImageResult<impl ImageDecoder> {
    // This bounds what it unpacks beside the pixels, such as a colour profile.
    let (mut reader, mut beside) = (ImageReader::with_format(Cursor::new(bytes), format), image::Limits::default());
    beside.max_alloc = Some(limits::HEADER_BYTES.most);
    reader.limits(beside);
    reader.into_decoder()
}

impl Picture {
    fn shape(&self) -> Vec<u64> {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        let is_turned = matches!(self.orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
        let (width, height) = if is_turned { (self.size.1, self.size.0) } else { self.size };
        vec![height.into(), width.into(), self.color.channel_count().into()]
    }

    fn sample_type(&self) -> SampleType {
        if self.color.bytes_per_pixel() == self.color.channel_count() { SampleType::U8 } else { SampleType::U16 }
    }

    fn decode(&self, packed: &[u8]) -> Result<Samples, Failure> {
        let (width, height) = self.size;
        let samples = if self.color.has_color() { 3 } else { 1 };
        let frame = Frame { width: width.into(), max_height: height.into(), samples, sample_bytes: 1 };
        let decoded = match self.format {
            // `image` would pad a JPEG that is cut off.
            ImageFormat::Jpeg => match jpeg::decode(packed, frame, false)? {
                pixels if self.color.has_color() => RgbImage::from_raw(width, height, pixels).map(DynamicImage::from),
                pixels => GrayImage::from_raw(width, height, pixels).map(DynamicImage::from),
            },
            format => Some(DynamicImage::from_decoder(decoder(packed, format)?)?),
        };
        let as_announced = |decoded: &DynamicImage| {
            (decoded.width(), decoded.height(), decoded.color()) == (width, height, self.color)
        };
        let mut decoded = decoded.filter(as_announced).ok_or("its pixels do not match its header")?;
        decoded.apply_orientation(self.orientation);
        Ok(Element::Plain(self.sample_type()).decode(decoded.into_bytes(), ByteOrder::NATIVE))
    }
}

impl BlockReader for Picture {
    fn files(&self, _level: usize, _bounds: &[Range<u64>]) -> Locations<'_> {
        Box::new(std::iter::once(Ok(self.file.location.clone())))
    }

    fn read<'a>(&'a self, _level: usize, _bounds: &'a [Range<u64>]) -> BoxFuture<'a, Result<Block>> {
        Box::pin(async move {
            let samples = self.decode(&self.file.read_all(limits::CHUNK_BYTES).await?);
            let samples =
                samples.map_err(|cause| self.file.error(format_args!("it is damaged or cut off: {cause}")))?;
            Ok(Block { shape: self.shape(), samples })
        })
    }
}
