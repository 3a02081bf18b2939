// One sample of a pixel is a path: `advance` takes in what a ray hit, and sets up the next ray.
// All of its state is in the path, so an exact picture can put it aside at any ray.

import package::paging::srgb::light_of;
import package::world::frame::{
    ENDLESS, FINISHED, FROM_EYE, Hit, MIRRORED, Ray, THROUGH_GLASS, TO_LAMP, TO_SKY, TO_SUN, frame, quads,
};
import package::world::material::material_at;

const TAU = 6.2831853;
// A surface after this many mirrors and panes is drawn as matte.
const MOST_BOUNCES = 4u;

struct Path {
    ray: Ray,
    // What has reached the eye so far.
    light: vec3f,
    // Of the first surface.
    distance: f32,
    // The share of what arrives along the ray that reaches the eye.
    weight: vec3f,
    random: u32,
    // What is added if the ray hits nothing.
    pending: vec3f,
    bounces: u32,
    normal: vec3f,
}

fn scramble(seed: u32) -> u32 {
    var bits = (seed ^ (seed >> 16)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
    return bits ^ (bits >> 16);
}

fn random(path: ptr<function, Path>) -> f32 {
    (*path).random += 0x9e3779b9u;
    return f32(scramble((*path).random) >> 8) / 16777216;
}

fn on_sphere(path: ptr<function, Path>) -> vec3f {
    let y = 2 * random(path) - 1;
    let angle = TAU * random(path);
    let radius = sqrt(max(1 - y * y, 0));
    return vec3f(radius * cos(angle), y, radius * sin(angle));
}

fn sky(direction: vec3f) -> vec3f {
    let toward_sun = max(dot(direction, frame.sun), 0);
    let squared = toward_sun * toward_sun;
    let haze = mix(frame.horizon, frame.zenith, sqrt(max(direction.y, 0))) * (1 + 0.5 * min(direction.y, 0));
    return haze + 0.12 * frame.sun_color * squared * squared * squared;
}

// The light of the sky on a surface that nothing shades.
fn open_sky(normal: vec3f) -> vec3f {
    return mix(frame.horizon, frame.zenith, 0.35) * (0.5 + dot(normal, vec3f(0.06, 0.2, -0.02)));
}

fn see_nothing(path: ptr<function, Path>) {
    let direction = (*path).ray.direction;
    @if(LIT) let disc = 20 * f32(dot(direction, frame.sun) > cos(max(frame.sun_radius, 0.01)));
    @if(!LIT) let disc = 0.0;
    let is_sky = ((*path).ray.kind != FROM_EYE) | (frame.background.a < 0);
    (*path).light += f32(is_sky) * (*path).weight * (sky(direction) + disc * frame.sun_color);
    (*path).ray.kind = FINISHED;
}

// Moves the path through the fog to just off a surface, and returns the surface's colour.
fn arrive(path: ptr<function, Path>, hit: Hit) -> vec3f {
    let ray = (*path).ray;
    let material = material_at(hit.material);
    let albedo = light_of(material.color);
    let clear = exp(-frame.fog * hit.distance);
    (*path).light += (*path).weight * mix(frame.horizon, albedo * material.emission, clear);
    (*path).weight *= clear;
    (*path).distance = min((*path).distance, select(ENDLESS, hit.distance, ray.kind == FROM_EYE));
    let lift = (0.01 + 1e-6 * hit.distance) * f32(1u << hit.level);
    let origin = ray.origin + ray.direction * hit.distance + hit.normal * lift;
    // Later rays start out narrow, or they would run into a coarser copy of this surface.
    (*path).ray = Ray(origin, ENDLESS, ray.direction, ray.kind, hit.level, 0);
    return albedo;
}

@if(!LIT)
fn advance(path: ptr<function, Path>, hit: Hit) {
    if hit.distance == ENDLESS {
        see_nothing(path);
        return;
    }
    (*path).light = light_of(material_at(hit.material).color);
    (*path).distance = hit.distance;
    (*path).ray.kind = FINISHED;
}

@if(LIT && !FULL)
fn advance(path: ptr<function, Path>, hit: Hit) {
    if (*path).ray.kind == TO_SUN {
        (*path).light += (*path).pending * f32(hit.distance == ENDLESS);
        (*path).ray.kind = FINISHED;
    } else if hit.distance == ENDLESS {
        see_nothing(path);
    } else {
        let albedo = arrive(path, hit);
        let facing = dot(hit.normal, frame.sun);
        (*path).light += (*path).weight * albedo * open_sky(hit.normal);
        (*path).pending = (*path).weight * albedo * frame.sun_color * facing;
        (*path).ray.direction = frame.sun;
        (*path).ray.kind = select(FINISHED, TO_SUN, facing > 0);
    }
}

fn aim_at_sky(path: ptr<function, Path>) {
    (*path).ray.direction = normalize((*path).normal + 0.999 * on_sphere(path));
    (*path).ray.far = frame.ambient_reach;
    (*path).ray.kind = TO_SKY;
}

// One lamp is asked for all, each being chosen in proportion to what it would give.
fn aim_at_lamp(path: ptr<function, Path>) {
    let origin = (*path).ray.origin;
    var total = 0.0;
    for (var lamp = 0u; lamp < frame.lamp_count; lamp++) {
        let place = bitcast<vec4f>(quads[frame.lamps + 2 * lamp]);
        let way = place.xyz + place.w * on_sphere(path) - origin;
        let far = max(length(way), 1e-3);
        let color = bitcast<vec3f>(quads[frame.lamps + 2 * lamp + 1].xyz);
        let given = color * max(dot(way, (*path).normal), 0) / (far * max(far * far, 0.25));
        let share = given.r + given.g + given.b;
        total += share;
        if random(path) * total < share {
            (*path).pending = given / share;
            (*path).ray.direction = way / far;
            (*path).ray.far = far;
        }
    }
    (*path).pending *= (*path).weight * total;
    (*path).ray.kind = TO_LAMP;
    if !(total > 0) {
        aim_at_sky(path);
    }
}

// Returns whether the path goes on by reflection or through glass.
fn bounce(path: ptr<function, Path>, hit: Hit, albedo: vec3f) -> bool {
    let material = material_at(hit.material);
    let direction = (*path).ray.direction;
    let choice = random(path);
    if choice >= material.glass + material.metal * (1 - material.glass) || (*path).bounces == MOST_BOUNCES {
        return false;
    }
    (*path).bounces++;
    let grazing = pow(clamp(1 + dot(direction, hit.normal), 1e-6, 1), 5);
    if choice >= material.glass {
        (*path).weight *= mix(albedo, vec3f(1), grazing);
    } else if random(path) > mix(0.04, 1, grazing) {
        (*path).weight *= mix(albedo, vec3f(1), 0.5 * material.glass);
        (*path).ray.kind = THROUGH_GLASS;
        return true;
    }
    let blur = 0.999 * material.roughness * material.roughness;
    let blurred = normalize(reflect(direction, hit.normal) + blur * on_sphere(path));
    (*path).ray.direction = blurred - 2 * min(dot(blurred, hit.normal), 0) * hit.normal;
    (*path).ray.kind = MIRRORED;
    return true;
}

@if(FULL)
fn advance(path: ptr<function, Path>, hit: Hit) {
    let kind = (*path).ray.kind;
    let is_clear = hit.distance == ENDLESS;
    if kind == TO_SKY {
        var arriving = sky((*path).ray.direction);
        if !is_clear {
            // The path ends here, so the light on what is in the way is a guess: half shaded.
            let material = material_at(hit.material);
            let guess = 0.5 * (open_sky(hit.normal) + frame.sun_color * max(dot(hit.normal, frame.sun), 0));
            arriving = light_of(material.color) * (material.emission + guess);
        }
        (*path).light += (*path).weight * arriving;
        (*path).ray.kind = FINISHED;
        return;
    }
    if kind >= TO_SUN {
        (*path).light += (*path).pending * f32(is_clear);
    } else if is_clear {
        see_nothing(path);
        return;
    } else {
        let albedo = arrive(path, hit);
        if bounce(path, hit, albedo) {
            return;
        }
        (*path).weight *= albedo;
        (*path).normal = hit.normal;
        (*path).ray.direction = normalize(frame.sun + frame.sun_radius * on_sphere(path));
        let facing = dot(hit.normal, (*path).ray.direction);
        if facing > 0 {
            (*path).pending = (*path).weight * frame.sun_color * facing;
            (*path).ray.kind = TO_SUN;
            return;
        }
    }
    if kind == TO_LAMP {
        aim_at_sky(path);
    } else {
        aim_at_lamp(path);
    }
}
