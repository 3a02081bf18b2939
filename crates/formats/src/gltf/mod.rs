//! glTF 2.0: the triangles of a file's scene, in their rest pose, and their base colours.

mod geometry;
mod resources;
mod scene;

use std::collections::{HashMap, hash_map::Entry};

use ::gltf::{Document, Gltf, material::AlphaMode, texture::WrappingMode};
use brickyard_pyramid::mesh::{Alpha, Material, Mesh, Part, Wrap};

use self::{
    resources::Resources,
    scene::{Placed, placed_meshes},
};
use crate::{
    RemoteOptions, Result, limits,
    store::{Location, display_name},
};

/// Whether an input is named as a glTF file is.
pub fn is_mesh(input: &str) -> bool {
    [".glb", ".gltf"].iter().any(|extension| display_name(input).to_lowercase().ends_with(extension))
}

/// Reads a `.glb` or `.gltf` file's geometry, and opens its base-colour textures.
///
/// # Errors
/// If it or a file that it names is missing, damaged or needs an extension that is not supported.
pub async fn open_mesh(input: &str, remote: &RemoteOptions) -> Result<Mesh> {
    let location = Location::parse(input, remote)?;
    location.contain(Box::pin(read_mesh(&location))).await
}

async fn read_mesh(location: &Location) -> Result<Mesh> {
    let file = location.open().await?;
    let bytes = file.read_all(limits::MESH_BYTES).await?;
    let refuse = |cause: String| location.error(format_args!("it is not usable glTF: {cause}"));
    let Gltf { document, blob } = parse(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).map_err(refuse)?;
    drop(bytes);
    let placed = placed_meshes(&document).map_err(refuse)?;
    let resources = Resources::load(file, &document, blob).await?;
    let (mut mesh, textures) = read_parts(&placed, &resources.buffers).map_err(refuse)?;
    for (image, wrap) in textures {
        mesh.textures.push((resources.image(&document, image).await?, wrap));
    }
    Ok(mesh)
}

fn parse(bytes: &[u8]) -> Result<Gltf, String> {
    // The library subtracts its header from the stated length without looking.
    if bytes.starts_with(b"glTF") && bytes.get(8..12).is_none_or(|length| length[0] < 20 && length[1..] == [0; 3]) {
        return Err("its header is damaged".into());
    }
    let Gltf { document, blob } = Gltf::from_slice_without_validation(bytes).map_err(|error| error.to_string())?;
    let is_known = |name: &&str| ["KHR_materials_unlit", "KHR_texture_transform"].contains(name);
    if let Some(name) = document.extensions_required().find(|name| !is_known(name)) {
        return Err(format!("it needs the extension {name}, which is not supported"));
    }
    // The library's validation looks these up before it checks them.
    let json = document.as_json();
    let mut attributes =
        json.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|primitive| primitive.attributes.values());
    if attributes.any(|accessor| accessor.value() >= json.accessors.len()) {
        return Err("a part names an accessor that does not exist".into());
    }
    Ok(Gltf { document: Document::from_json(document.into_json()).map_err(|error| error.to_string())?, blob })
}

/// The index of an image, and how it wraps.
type Texture = (usize, [Wrap; 2]);

fn read_parts(placed: &[Placed<'_>], buffers: &[Vec<u8>]) -> Result<(Mesh, Vec<Texture>), String> {
    let (mut mesh, mut textures, mut read) = (Mesh::default(), Vec::new(), HashMap::new());
    for (own, transform) in placed {
        for primitive in own.primitives() {
            let (indices, material) = match read.entry((own.index(), primitive.index())) {
                Entry::Occupied(known) => Clone::clone(known.get()),
                Entry::Vacant(new) => {
                    let indices = geometry::append(&mut mesh, &primitive, buffers)?;
                    let material = (!indices.is_empty()).then(|| material(&primitive.material(), &mut textures));
                    limits::TEXTURES.check(textures.len())?;
                    new.insert((indices, material)).clone()
                }
            };
            mesh.parts.extend(material.map(|material| Part { indices, transform: *transform, material }));
        }
    }
    if mesh.parts.is_empty() { Err("its scene has no triangles".into()) } else { Ok((mesh, textures)) }
}

fn material(material: &::gltf::Material<'_>, textures: &mut Vec<Texture>) -> Material {
    let wrap = |mode| match mode {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    };
    let texture = material.pbr_metallic_roughness().base_color_texture().map(|info| {
        let sampler = info.texture().sampler();
        let texture = (info.texture().source().index(), [sampler.wrap_s(), sampler.wrap_t()].map(wrap));
        textures.iter().position(|known| *known == texture).unwrap_or_else(|| {
            textures.push(texture);
            textures.len() - 1
        })
    });
    let alpha = match material.alpha_mode() {
        AlphaMode::Opaque => Alpha::Opaque,
        AlphaMode::Mask => Alpha::Mask(material.alpha_cutoff().unwrap_or(0.5)),
        AlphaMode::Blend => Alpha::Blend,
    };
    let color = material.pbr_metallic_roughness().base_color_factor();
    Material { color, texture, alpha, double_sided: material.double_sided(), unlit: material.unlit() }
}
