// What a finished ray writes: its pixel, or the parts from which `resolve.wgsl` makes that.

import package::constants::{CHANNELS, VOLUMES};
import package::volume::blend::over_background;
import package::volume::gathered::Gathered;
@if(EXTREME || MEAN) import package::volume::project::projected;
import package::volume::ray::{FAR, Ray, meets};
import package::volume::view::view;

@if(!DEFERRED)
@group(1) @binding(1) var picture: texture_storage_2d<rgba8unorm, write>;
// Its alpha is the light that gets through.
@if(DEFERRED)
@group(1) @binding(1) var picture: texture_storage_2d<rgba16float, write>;
// A normal and a distance, which is negative where the pixel is mostly clear.
@if(SURFACE)
@group(1) @binding(3) var surfaces: texture_storage_2d<rgba32float, write>;
@if(PRESENTATION)
@group(1) @binding(4) var sunlight: texture_storage_2d<rgba16float, write>;

fn store(pixel: vec2u, ray: Ray, gathered: Gathered) {
    var color = gathered.glow;
    var clear = gathered.clear;
    @if(PLAIN)
    for (var c = 0u; c < CHANNELS; c++) {
        color += view.channels[c].color * gathered.channels[c];
    }
    // A projection has no depth, so labels lie over it.
    @if(EXTREME || MEAN) {
        let projection = projected(gathered, ray);
        color += projection.rgb * clear;
        clear *= projection.a;
    }
    @if(!DEFERRED)
    textureStore(picture, pixel, over_background(color, clear, view.background));
    @if(DEFERRED)
    textureStore(picture, pixel, vec4f(color, clear));
    @if(PRESENTATION)
    textureStore(sunlight, pixel, vec4f(gathered.sunlit, 0.0));
    @if(SURFACE) {
        var distance = select(-gathered.distance, gathered.distance, clear <= 0.5);
        @if(SLICE)
        for (var v = 0u; v < VOLUMES; v++) {
            distance = select(distance, ray.slab.x, meets(ray, v));
        }
        textureStore(surfaces, pixel, vec4f(gathered.normal, distance));
    }
}
