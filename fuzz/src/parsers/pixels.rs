//! Volumes, images and meshes, opened and read as the engine does.

use brickyard::{
    Dataset, Options, Scene, Survey,
    formats::{self, OpenOptions},
    glam::UVec3,
    native::block_on,
    source::{Read, Region, Source},
    texture,
};

use super::{EXECUTOR, Outcome, RAM, files::Files, samples};

/// Larger chunks are within the limits, but slow the search down.
const MOST_CHUNK_BYTES: u64 = 1 << 20;

pub fn image(bytes: &[u8]) -> Outcome {
    open(&Files::unpack(bytes))
}

fn open(files: &Files) -> Outcome {
    let folder = tempfile::tempdir()?;
    let input = files.write(folder.path())?;
    let outcome = block_on(async {
        examine(&brickyard::open(&input).await?).await?;
        let names = formats::list_images(&input, &OpenOptions::default()).await?;
        if let [_, .., last] = &names[..] {
            let options = OpenOptions { image: Some(last.clone()), ..Default::default() };
            examine(&brickyard::open_with(&input, &options).await?).await?;
        }
        Ok(())
    });
    if let Err(brickyard::Error::Input(error)) = &outcome {
        assert!(error.place.starts_with(&*folder.path().to_string_lossy()), "this does not name its file: {error}");
    }
    Ok(outcome?)
}

async fn examine(dataset: &Dataset) -> Result<(), brickyard::Error> {
    // These plan levels, budgets and a camera from the metadata.
    Survey::new(std::slice::from_ref(dataset), &Options::new(0, RAM, EXECUTOR.clone()))?;
    dataset.slow_level_bytes();
    Scene::default().unmeasured_view(&[dataset.metadata()], [64, 48]).ok();
    read_corners(dataset.source()).await
}

/// The first and the last chunk of each level.
async fn read_corners(source: &dyn Source) -> Result<(), brickyard::Error> {
    let metadata = source.metadata();
    let (last_time, last_channel) = (metadata.times - 1, metadata.channels.len() as u32 - 1);
    for (index, stored) in
        metadata.levels.iter().enumerate().filter(|&(index, _)| metadata.chunk_bytes(index) <= MOST_CHUNK_BYTES)
    {
        let chunk = stored.chunk.expect("a file has chunks");
        let last = Region::whole(stored.extent).tiles(chunk).end - 1;
        let twin = metadata.max_level(index).unwrap_or(index);
        for (level, time, channel, tile) in [(index, 0, 0, UVec3::ZERO), (twin, last_time, last_channel, last)] {
            let region = Region::tile(tile, chunk, stored.extent);
            let read = Read { level, time, channels: metadata.channel_group(channel), region };
            source.fetch_bounds(read.clone()).await?;
            let samples = source.read(read.clone()).await?;
            assert_eq!(samples.sample_type(), metadata.sample_type);
            assert_eq!(samples.len(), region.count() as usize * read.channels.len());
        }
    }
    Ok(())
}

/// Each line is the name of a slice.
pub fn slice_names(bytes: &[u8]) -> Outcome {
    let picture = std::fs::read(samples::fixtures().join("deep.png"))?;
    let files = String::from_utf8_lossy(bytes).lines().map(|name| (format!("a/{name}.png"), picture.clone())).collect();
    open(&Files { input: "a".into(), files })
}

pub fn slice_name_seeds() -> Vec<Vec<u8>> {
    [
        "s1\ns2\ns3\npreview",
        "t0_c1_z02\nt0_c1_z04\nt1_c1_z02\nt1_c1_z04",
        "dapi/1\ndapi/2\ngfp/1\ngfp/2",
        "w1/a 7-0\nw2/a 8-0",
    ]
    .map(Vec::from)
    .into()
}

pub fn mesh(bytes: &[u8]) -> Outcome {
    let folder = tempfile::tempdir()?;
    let mesh = block_on(texture::open_mesh(&Files::unpack(bytes).write(folder.path())?, &Default::default()))?;
    // Shaders trust all of this.
    assert!(mesh.indices.iter().all(|&index| (index as usize) < mesh.vertices.len()));
    for part in &mesh.parts {
        assert!(part.indices.end as usize <= mesh.indices.len() && part.indices.len() % 3 == 0);
        assert!(part.material.texture.is_none_or(|texture| texture < mesh.textures.len()));
    }
    Ok(mesh.textures.iter().try_for_each(|(source, _)| block_on(read_corners(&**source)))?)
}
