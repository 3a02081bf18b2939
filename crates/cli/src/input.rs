//! The options that say what to open, and how.

use anyhow::Result;
use brickyard::{
    Dataset,
    formats::{self, ByteOrder, Credentials, OpenOptions, RawLayout, RemoteOptions},
    glam::{BVec3, DVec3},
    source::SampleType,
};
use clap::Args;

use crate::parse;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputOptions {
    /// The well, series or label image to open, by a name or position from `info --images` [default: the first]
    #[arg(long, value_name = "NAME")]
    image: Option<String>,
    /// New names for the stored axes, slowest first, from t, c, z, y, x and s (a pixel's samples)
    #[arg(long, value_name = "zyx")]
    axes: Option<String>,
    /// The true distance between voxels
    #[arg(long, value_name = "X,Y,Z", value_parser = spacing)]
    spacing: Option<DVec3>,
    /// The name of the unit of length, such as um; nothing is converted
    #[arg(long, value_name = "NAME")]
    unit: Option<String>,
    /// The axes along which to mirror the image, such as z or xy
    #[arg(long, value_name = "AXES", value_parser = flips)]
    flip: Option<BVec3>,
    /// Read the file as raw values of this shape, slowest axis first
    #[arg(long, value_name = "Z,Y,X", requires = "dtype", value_parser = parse::list::<u64>)]
    shape: Option<::std::vec::Vec<u64>>,
    /// The type of raw values, such as uint16 or float32
    #[arg(long, value_name = "TYPE", requires = "shape", value_parser = sample_type)]
    dtype: Option<SampleType>,
    /// The byte order of raw values [default: little]
    #[arg(long, value_name = "little|big", requires = "shape", value_parser = ["little", "big"], hide_possible_values = true)]
    byte_order: Option<String>,
    /// The bytes before the first raw value
    #[arg(long, value_name = "BYTES", requires = "shape")]
    offset: Option<u64>,
    #[command(flatten)]
    pub remote: Remote,
}

#[derive(Args, Default, serde::Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "clap would show them as the help of each command")]
pub struct Remote {
    /// The server for s3:// or gs://, where it is not Amazon's or Google's
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// Send a bucket no credentials, even if some are configured
    #[arg(long)]
    anonymous: bool,
    /// Where no credentials are configured, use this cloud machine's own
    #[arg(long, conflicts_with = "anonymous")]
    instance_role: bool,
}

impl Remote {
    /// As the readers take them.
    pub fn options(&self) -> RemoteOptions {
        let credentials = match (self.anonymous, self.instance_role) {
            (true, _) => Credentials::Anonymous,
            (_, true) => Credentials::Instance,
            _ => Credentials::Configured,
        };
        RemoteOptions { endpoint: self.endpoint.clone(), credentials }
    }
}

impl InputOptions {
    pub async fn open(&self, input: &str) -> Result<Dataset> {
        Ok(brickyard::open_with(input, &self.options()).await?)
    }

    /// These laid over a scene's own, as a scene keeps them.
    pub fn over(&self, scene: Option<OpenOptions>) -> Option<OpenOptions> {
        let (given, scene) = (self.options(), scene.unwrap_or_default());
        let merged = OpenOptions {
            image: given.image.or(scene.image),
            raw: given.raw.or(scene.raw),
            axes: given.axes.or(scene.axes),
            spacing: given.spacing.or(scene.spacing),
            unit: given.unit.or(scene.unit),
            flip: self.flip.unwrap_or(scene.flip),
            remote: RemoteOptions::default(),
        };
        (merged != OpenOptions::default()).then_some(merged)
    }

    pub fn options(&self) -> OpenOptions {
        let byte_order = if self.byte_order.as_deref() == Some("big") { ByteOrder::Big } else { ByteOrder::Little };
        let raw = |(shape, sample_type)| RawLayout { shape, sample_type, byte_order, offset: self.offset.unwrap_or(0) };
        OpenOptions {
            image: self.image.clone(),
            raw: self.shape.clone().zip(self.dtype).map(raw),
            axes: self.axes.clone(),
            spacing: self.spacing,
            unit: self.unit.clone(),
            flip: self.flip.unwrap_or_default(),
            remote: self.remote.options(),
        }
    }
}

fn spacing(text: &str) -> Result<DVec3, String> {
    match parse::list::<f64>(text)?[..] {
        [all] => Ok(DVec3::splat(all)),
        [x, y, z] => Ok(DVec3::new(x, y, z)),
        _ => Err("expected three numbers, as in 0.5,0.5,2, or one for all axes".into()),
    }
}

fn flips(text: &str) -> Result<BVec3, String> {
    let text = text.to_lowercase();
    let is_valid = !text.is_empty() && text.chars().all(|letter| "xyz,".contains(letter));
    is_valid.then(|| ['x', 'y', 'z'].map(|axis| text.contains(axis)).into()).ok_or("expected some of x, y and z".into())
}

fn sample_type(name: &str) -> Result<SampleType, String> {
    let names = || SampleType::ALL.iter().map(|known| known.name()).collect::<Vec<_>>().join(", ");
    formats::sample_type_named(name).ok_or_else(|| format!("expected one of {}", names()))
}
