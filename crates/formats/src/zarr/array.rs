//! One array: its layout, and how its chunks are decoded.

use std::{borrow::Cow, num::NonZeroU64, sync::Arc};

use brickyard_pyramid::Samples;
use serde_json::{Value, json};
use zarrs::{
    array::{
        Array, ArrayMetadata, ArrayToBytesCodecTraits, BytesRepresentation, CodecChain, CodecOptions, FillValue,
        data_type,
    },
    metadata_ext::codec::sharding::{ShardingCodecConfigurationV1, ShardingIndexLocation},
    plugin::ExtensionName,
};

use super::{
    Node,
    codecs::bounded,
    extension::{self, RangeLayout},
    items,
};
use crate::{
    Result,
    array::count,
    codecs::Failure,
    element::{ByteOrder, Element},
    limits,
    store::Location,
};

pub struct ZarrArray {
    pub location: Location,
    pub shape: Vec<u64>,
    /// The inner chunk, if there are shards.
    pub chunk: Vec<u64>,
    pub element: Element,
    pub sharding: Option<Sharding>,
    array: Array<()>,
    codecs: CodecChain,
    /// The codecs are little-endian bytes, then zstd.
    plain_zstd: bool,
    options: CodecOptions,
}

pub struct Sharding {
    pub chunks_per_shard: Vec<u64>,
    pub index_bytes: u64,
    pub index_at_end: bool,
    /// Set if its shards may hold value ranges.
    pub ranges: Option<RangeLayout>,
    index_codecs: CodecChain,
}

impl ZarrArray {
    pub fn new(node: &Node) -> Result<Self> {
        Self::interpret(node).map_err(|cause| node.location.error(cause))
    }

    fn interpret(node: &Node) -> Result<Self, Failure> {
        let mut document = node.array.clone();
        default_to_little_endian(&mut document);
        // Early bioformats2raw put the fill value in quotes.
        if let Some(number) = document["fill_value"].as_str().and_then(|text| text.parse().ok()) {
            document["fill_value"] = Value::Number(number);
        }
        let listed = document["codecs"].clone();
        let metadata = match document["zarr_format"].as_u64() {
            Some(2) => serde_json::from_value(document).map(ArrayMetadata::V2),
            _ => serde_json::from_value(document).map(ArrayMetadata::V3),
        };
        let metadata = metadata.map_err(|cause| format!("its array metadata is not valid: {cause}"))?;
        if matches!(&metadata, ArrayMetadata::V3(v3) if v3.chunk_grid.name() != "regular") {
            return Err("only a regular chunk grid is supported".into());
        }
        let array = Array::new_with_metadata(Arc::new(()), "/", metadata)?;
        let name = array.data_type().name_v3();
        let name = name.as_deref().unwrap_or("unnamed");
        let element = Element::named(name).ok_or(format!("its data type, {name}, is not supported"))?;
        if array.shape().contains(&0) {
            return Err("it has an axis of length 0".into());
        }
        let mut chunk = plain(&array.chunk_shape(&vec![0; array.dimensionality()])?);
        let (mut codecs, mut sharding, mut innermost) = (array.codecs(), None, &listed);
        // With other codecs around the sharding, a shard can only be decoded whole, as any other chunk is.
        if let [only] = items(&listed)
            && only["name"] == "sharding_indexed"
        {
            let configuration: ShardingCodecConfigurationV1 = serde_json::from_value(only["configuration"].clone())?;
            let shards = sharding.insert(Sharding::new(&configuration, &chunk)?);
            chunk = plain(&configuration.chunk_shape);
            if shards.index_at_end && extension::announces_ranges(node.extension()) {
                shards.ranges = RangeLayout::of_array(element.sample_type(), &chunk, &shards.chunks_per_shard);
            }
            codecs = Arc::new(CodecChain::from_metadata(&configuration.codecs)?);
            innermost = &only["configuration"]["codecs"];
        }
        limits::CHUNK_BYTES.check(count(&chunk).saturating_mul(element.bytes()))?;
        let codecs = bounded(&codecs)?;
        let plain_zstd = matches!(items(innermost), [bytes, zstd]
            if bytes["name"] == "bytes" && bytes["configuration"]["endian"] == "little" && zstd["name"] == "zstd");
        let location = node.location.witnessed_by(node.location.join(node.array_document())?);
        let shape = array.shape().to_vec();
        let options = CodecOptions::default().with_concurrent_target(1);
        Ok(Self { location, shape, chunk, element, sharding, array, codecs, plain_zstd, options })
    }

    /// The file of a chunk or, if there are shards, of a shard.
    pub fn file_of(&self, index: &[u64]) -> Result<Location> {
        self.location.join(self.array.chunk_key(index).as_str())
    }

    pub fn filled(&self, count: u64) -> Samples {
        self.element.decode(self.array.fill_value().as_ne_bytes().repeat(count as usize), ByteOrder::NATIVE)
    }

    pub fn decode(&self, packed: Vec<u8>) -> Result<Samples, Failure> {
        if self.plain_zstd {
            // The commonest case goes straight into its typed buffer, which saves an allocation and a copy.
            let mut buffer = self.element.buffer(count(&self.chunk));
            let (size, expected) =
                (zstd::bulk::decompress_to_buffer(&packed, buffer.as_bytes_mut())?, buffer.as_bytes().len());
            if size != expected {
                return Err(format!("it holds {size} bytes instead of {expected}").into());
            }
            return Ok(self.element.finish(buffer, ByteOrder::Little));
        }
        let (data_type, fill) = (self.array.data_type(), self.array.fill_value());
        let decoded = self.codecs.decode(Cow::Owned(packed), &non_zero(&self.chunk), data_type, fill, &self.options)?;
        Ok(self.element.decode(decoded.into_fixed()?.into_owned(), ByteOrder::NATIVE))
    }

    /// The offset and length of each chunk of a shard, in C order.
    pub fn decode_index(&self, sharding: &Sharding, packed: Vec<u8>) -> Result<Vec<[u64; 2]>, Failure> {
        let (shape, fill) = (index_shape(&sharding.chunks_per_shard), FillValue::from(u64::MAX));
        let index =
            sharding.index_codecs.decode(Cow::Owned(packed), &shape, &data_type::uint64(), &fill, &self.options)?;
        Ok(bytemuck::pod_collect_to_vec(&index.into_fixed()?))
    }
}

impl Sharding {
    fn new(configuration: &ShardingCodecConfigurationV1, shard: &[u64]) -> Result<Self, Failure> {
        let chunk = plain(&configuration.chunk_shape);
        if chunk.len() != shard.len() || shard.iter().zip(&chunk).any(|(shard, chunk)| shard % chunk != 0) {
            return Err(format!("its chunks of {chunk:?} do not divide its shards of {shard:?}").into());
        }
        let chunks_per_shard: Vec<u64> = shard.iter().zip(&chunk).map(|(shard, chunk)| shard / chunk).collect();
        limits::TABLE_BYTES.check(count(&chunks_per_shard).saturating_mul(size_of::<[u64; 2]>() as u64))?;
        let index_codecs = bounded(&CodecChain::from_metadata(&configuration.index_codecs)?)?;
        let (shape, fill) = (index_shape(&chunks_per_shard), FillValue::from(u64::MAX));
        let BytesRepresentation::FixedSize(index_bytes) =
            index_codecs.encoded_representation(&shape, &data_type::uint64(), &fill)?
        else {
            return Err("the index of a shard must not be compressed".into());
        };
        let index_at_end = configuration.index_location == ShardingIndexLocation::End;
        Ok(Self { chunks_per_shard, index_bytes, index_at_end, ranges: None, index_codecs })
    }
}

/// Writers leave out the byte order of the `bytes` codec and mean little-endian, but `zarrs` insists on it.
fn default_to_little_endian(owner: &mut Value) {
    for key in ["codecs", "index_codecs"] {
        let codecs = owner.get_mut(key).and_then(Value::as_array_mut);
        for codec in codecs.into_iter().flatten() {
            if *codec == "bytes" || (codec["name"] == "bytes" && codec["configuration"]["endian"].is_null()) {
                *codec = json!({"name": "bytes", "configuration": {"endian": "little"}});
            } else if let Some(configuration) = codec.get_mut("configuration") {
                default_to_little_endian(configuration);
            }
        }
    }
}

fn index_shape(chunks_per_shard: &[u64]) -> Vec<NonZeroU64> {
    non_zero(&[chunks_per_shard, &[2]].concat())
}

fn plain(shape: &[NonZeroU64]) -> Vec<u64> {
    shape.iter().map(|side| side.get()).collect()
}

fn non_zero(shape: &[u64]) -> Vec<NonZeroU64> {
    shape.iter().copied().filter_map(NonZeroU64::new).collect()
}
