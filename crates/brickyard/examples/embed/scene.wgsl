// The host's own shaders: boxes, and a pass that lays the volume over what is there.

struct Host {
    clip_from_world: mat4x4f,
    // The tangents of half the angles of view, and the near plane.
    lens: vec4f,
}

@group(0) @binding(0) var<uniform> host: Host;
@group(0) @binding(1) var volume_color: texture_2d<f32>;
@group(0) @binding(2) var volume_distance: texture_2d<f32>;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
}

// Each instance is a bar through the middle of the volume, along one axis.
@vertex
fn bar(@builtin(vertex_index) vertex: u32, @builtin(instance_index) along: u32) -> Corner {
    let face = vertex / 6;
    var corner: vec3f;
    corner[face % 3] = f32(face / 3);
    corner[(face + 1) % 3] = f32((0x32u >> (vertex % 6)) & 1);
    corner[(face + 2) % 3] = f32((0x2cu >> (vertex % 6)) & 1);
    var size = vec3f(16.0);
    size[along] = 330.0;
    var color = vec3f(0.0);
    color[along] = 1.0 - 0.15 * f32(face % 3);
    return Corner(host.clip_from_world * vec4f(128.0 + (corner - 0.5) * size, 1.0), color);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    return vec4f(corner.color, 1.0);
}

@vertex
fn whole_screen(@builtin(vertex_index) vertex: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(vertex & 1, vertex >> 1)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn volume_light(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return textureLoad(volume_color, vec2u(pixel.xy), 0);
}

struct Overlay {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// The volume's surface goes into the depth buffer, so that it hides what is drawn later.
@fragment
fn volume_depth(@builtin(position) pixel: vec4f) -> Overlay {
    let across = (2.0 * pixel.xy / vec2f(textureDimensions(volume_color)) - 1.0) * host.lens.xy;
    let distance = textureLoad(volume_distance, vec2u(pixel.xy), 0).r;
    return Overlay(vec4f(0.0), host.lens.z * length(vec3f(across, 1.0)) / distance);
}
