// Triangles with a paged base colour. Positions are in the camera's axes: right, up and forward.

import package::textures::sample::sample_uv;

const KEY = vec3f(-0.45, 0.65, -0.612);
const FILL = vec3f(0.8, -0.15, -0.581);

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

// `Instance` in `mesh/instances.rs`.
struct Instance {
    @location(4) x_row: vec4f,
    @location(5) y_row: vec4f,
    @location(6) z_row: vec4f,
    // The scale and shift of x and y, and then z and w as functions of depth.
    @location(7) lens: vec4f,
    @location(8) depths: vec4f,
    @location(9) color: vec4f,
    // The texture or -1, the alpha below which there is a hole, whether alpha blends, and how much light counts.
    @location(10) material: vec4f,
    @location(11) double_sided: f32,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) @interpolate(flat) material: vec4f,
    // Whether it is mirrored, double-sided, and in perspective.
    @location(5) @interpolate(flat) sides: vec3u,
}

@vertex
fn place(vertex: Vertex, part: Instance) -> Fragment {
    let position = vec4f(vertex.position, 1.0) * mat3x4f(part.x_row, part.y_row, part.z_row);
    let cofactors = mat3x3f(cross(part.y_row.xyz, part.z_row.xyz), cross(part.z_row.xyz, part.x_row.xyz), cross(part.x_row.xyz, part.y_row.xyz));
    // The camera's own axes are left-handed.
    let handedness = dot(cofactors[0], part.x_row.xyz);
    let zw = part.depths.xy * position.z + part.depths.zw;
    let clip = vec4f(position.xy * part.lens.xy + part.lens.zw * zw.y, zw);
    let sides = vec3u(vec3(handedness > 0.0, part.double_sided > 0.0, part.depths.y > 0.0));
    return Fragment(clip, position, vertex.normal * cofactors * sign(handedness), vertex.uv, vertex.color * part.color, part.material, sides);
}

// Premultiplied.
fn base_color(fragment: Fragment, is_front: bool) -> vec4f {
    let ddx = dpdx(fragment.uv);
    let ddy = dpdy(fragment.uv);
    // Before any sampling, so that what is never seen asks for no page.
    if is_front == (fragment.sides.x == 1) && fragment.sides.y == 0 {
        return vec4f(0.0);
    }
    var texel = vec4f(1.0);
    if fragment.material.x >= 0.0 {
        texel = sample_uv(u32(fragment.material.x), fragment.uv, ddx, ddy);
    }
    let alpha = texel.a * fragment.color.a;
    let opacity = select(f32(alpha >= fragment.material.y), alpha, fragment.material.z > 0.0);
    return vec4f(saturate(texel.rgb / max(texel.a, 1e-4)) * fragment.color.rgb, 1.0) * opacity;
}

@fragment
fn light(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let facet = cross(dpdx(fragment.position), dpdy(fragment.position));
    let color = base_color(fragment, is_front);
    if color.a <= 0.0 {
        discard;
    }
    let given = fragment.normal * select(1.0, -1.0, is_front == (fragment.sides.x == 1));
    let outward = select(facet, given, any(given != vec3f(0.0)));
    let normal = normalize(outward / max(max(abs(outward.x), abs(outward.y)), max(abs(outward.z), 1e-30)) - vec3f(0.0, 0.0, 1e-6));
    let lamps = 0.16 + 0.84 * max(dot(normal, KEY), 0.0) + 0.2 * max(dot(normal, FILL), 0.0);
    return vec4f(color.rgb * mix(1.0, lamps, fragment.material.w), color.a);
}

@fragment
fn distance_along_ray(fragment: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    if base_color(fragment, is_front).a < 0.5 {
        discard;
    }
    return vec4f(select(fragment.position.z, length(fragment.position), fragment.sides.z == 1));
}
