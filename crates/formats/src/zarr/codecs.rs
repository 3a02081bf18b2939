//! The codecs of `zarrs`, kept from unpacking more than a chunk holds.
//!
//! Its decompressors go on to the end of a stream, however far away that is.

use std::{any::Any, borrow::Cow, sync::Arc};

use zarrs::{
    array::{
        ArrayBytesRaw, ArrayToBytesCodecTraits, BytesRepresentation, BytesToBytesCodecTraits, CodecChain, CodecError,
        CodecMetadataOptions, CodecOptions, CodecTraits, RecommendedConcurrency,
        codec::{
            BloscCodec, BytesCodec, Bz2Codec, GzipCodec, PackBitsCodec, ShardingCodec, ZlibCodec, ZstdCodec,
            api::{PartialDecoderCapability, PartialEncoderCapability},
        },
    },
    metadata::Configuration,
    metadata_ext::codec::sharding::ShardingCodecConfigurationV1,
    plugin::{ExtensionName, ZarrVersion},
};

use crate::{
    codecs::{Failure, read_stream, too_long},
    limits,
};

/// Where the header of a Blosc buffer gives its unpacked size.
const BLOSC_SIZE: std::ops::Range<usize> = 4..8;

pub fn bounded(chain: &CodecChain) -> Result<CodecChain, Failure> {
    let (before, after) = (chain.array_to_array_codecs(), chain.bytes_to_bytes_codecs());
    limits::ZARR_CODECS.check(before.len() + 1 + after.len())?;
    let after = after.iter().map(|codec| Arc::new(Bounded(codec.clone())) as _).collect();
    Ok(CodecChain::new(before.into(), bounded_within(chain.array_to_bytes_codec())?, after))
}

fn bounded_within(codec: &Arc<dyn ArrayToBytesCodecTraits>) -> Result<Arc<dyn ArrayToBytesCodecTraits>, Failure> {
    let kind = codec.as_any();
    if kind.is::<BytesCodec>() || kind.is::<PackBitsCodec>() {
        return Ok(codec.clone());
    }
    let unsupported = || format!("the codec {} is not supported", codec.name_v3().unwrap_or_default());
    let given = codec.configuration_v3(&CodecMetadataOptions::default()).filter(|_| kind.is::<ShardingCodec>());
    let sharding: ShardingCodecConfigurationV1 = given.ok_or_else(unsupported)?.to_typed()?;
    let chain = |listed| bounded(&CodecChain::from_metadata(listed)?).map(Arc::new);
    let (chunks, index) = (chain(&sharding.codecs)?, chain(&sharding.index_codecs)?);
    Ok(Arc::new(ShardingCodec::new(sharding.chunk_shape, chunks, index, sharding.index_location)))
}

#[derive(Debug)]
struct Bounded(Arc<dyn BytesToBytesCodecTraits>);

impl BytesToBytesCodecTraits for Bounded {
    fn decode<'a>(
        &self,
        packed: ArrayBytesRaw<'a>,
        decoded: &BytesRepresentation,
        options: &CodecOptions,
    ) -> Result<ArrayBytesRaw<'a>, CodecError> {
        let most = match *decoded {
            BytesRepresentation::FixedSize(size) => size.min(limits::CHUNK_BYTES.most),
            // Another writer's shard may have gaps, and its streams longer headers.
            BytesRepresentation::BoundedSize(size) => {
                size.saturating_add(limits::SURPLUS_BYTES.most).min(limits::CHUNK_BYTES.most)
            }
            BytesRepresentation::UnboundedSize => limits::CHUNK_BYTES.most,
        };
        let (kind, stream) = (self.0.as_any(), &packed[..]);
        let stated = |size: &[u8]| u64::from(crate::ByteOrder::Little.number::<u32>(size, 0));
        Ok(Cow::Owned(if kind.is::<GzipCodec>() {
            read_stream(flate2::bufread::GzDecoder::new(stream), most, 0)?
        } else if kind.is::<ZlibCodec>() {
            read_stream(flate2::bufread::ZlibDecoder::new(stream), most, 0)?
        } else if kind.is::<Bz2Codec>() {
            read_stream(bzip2::bufread::BzDecoder::new(stream), most, 0)?
        } else if kind.is::<ZstdCodec>() {
            zstd::bulk::decompress(stream, most as usize)?
        } else if kind.is::<BloscCodec>() && stream.get(BLOSC_SIZE).is_some_and(|size| stated(size) > most) {
            return Err(too_long(most).into());
        } else {
            return self.0.decode(packed, decoded, options);
        }))
    }

    fn encode<'a>(&self, bytes: ArrayBytesRaw<'a>, options: &CodecOptions) -> Result<ArrayBytesRaw<'a>, CodecError> {
        self.0.encode(bytes, options)
    }

    fn encoded_representation(&self, decoded: &BytesRepresentation) -> BytesRepresentation {
        self.0.encoded_representation(decoded)
    }

    fn recommended_concurrency(&self, decoded: &BytesRepresentation) -> Result<RecommendedConcurrency, CodecError> {
        self.0.recommended_concurrency(decoded)
    }

    fn into_dyn(self: Arc<Self>) -> Arc<dyn BytesToBytesCodecTraits> {
        self
    }
}

impl CodecTraits for Bounded {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn configuration(&self, version: ZarrVersion, options: &CodecMetadataOptions) -> Option<Configuration> {
        self.0.configuration(version, options)
    }

    fn partial_decoder_capability(&self) -> PartialDecoderCapability {
        self.0.partial_decoder_capability()
    }

    fn partial_encoder_capability(&self) -> PartialEncoderCapability {
        self.0.partial_encoder_capability()
    }
}

impl ExtensionName for Bounded {
    fn name(&self, version: ZarrVersion) -> Option<Cow<'static, str>> {
        self.0.name(version)
    }
}
