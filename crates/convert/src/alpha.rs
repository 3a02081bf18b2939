//! Halves pictures that have an alpha channel, so that the colour of what is transparent does not bleed.

use brickyard_pyramid::{Reduction, downsample, srgb};
use glam::{BVec3, UVec3};

/// `size.z` planes, of which the last is alpha. Colours are averaged in linear light, each weighted by its alpha.
pub fn halve(planes: &[u8], size: UVec3, axes: BVec3, is_premultiplied: bool) -> Vec<u8> {
    let (plane, [width, height]) = (size.with_z(1), [size.x as usize, size.y as usize]);
    let (colors, alpha) = planes.split_at(planes.len() - width * height);
    let pairs = |len: usize, halve: bool| {
        (0..len).step_by(1 + usize::from(halve)).map(move |at| [at, (at + usize::from(halve)).min(len - 1)])
    };
    let (coarse_alpha, mut halved) = (downsample(alpha, plane, axes, Reduction::Mean), Vec::new());
    let is_opaque = alpha.iter().fold(u8::MAX, |all, alpha| all & alpha) == u8::MAX;
    for color in colors.chunks(width * height) {
        if is_opaque {
            halved.extend(downsample(color, plane, axes, Reduction::SrgbMean));
            continue;
        }
        let mut coarse_alpha = coarse_alpha.iter().copied();
        for [top, bottom] in pairs(height, axes.y) {
            halved.extend(pairs(width, axes.x).zip(&mut coarse_alpha).map(|([left, right], coarse_alpha)| {
                let four = [top * width + left, top * width + right, bottom * width + left, bottom * width + right];
                let four = four.map(|at| (color[at], alpha[at]));
                // Files multiply the encoded values, not the light.
                match is_premultiplied {
                    true => scaled(
                        mean(four.map(|(value, alpha)| (scaled(value, u8::MAX, alpha), alpha))),
                        coarse_alpha,
                        u8::MAX,
                    ),
                    false => mean(four),
                }
            }));
        }
    }
    halved.extend(coarse_alpha);
    halved
}

/// Of values with their alphas. Where nothing shows, they count alike.
fn mean(four: [(u8, u8); 4]) -> u8 {
    let is_clear = four.iter().all(|&(_, alpha)| alpha == 0);
    let weighted = four.map(|(value, alpha)| (srgb::light_of(value), u32::from(alpha) + u32::from(is_clear)));
    let (light, weights) =
        weighted.into_iter().fold((0, 0), |(sum, weights), (light, weight)| (sum + light * weight, weights + weight));
    srgb::value_of((light + weights / 2) / weights)
}

fn scaled(value: u8, times: u8, over: u8) -> u8 {
    ((u32::from(value) * u32::from(times) + u32::from(over / 2)) / u32::from(over.max(1))).min(255) as u8
}
