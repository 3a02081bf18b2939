// Isosurfaces. For each channel a ray knows its side: -1 below, 1 above, and 0 before its first sample.
// A page's border holds the sample before its first, so a crossing between two pages is found like any other.

import package::constants::{CHANNELS, LANES};
import package::paging::table::TRANSPARENT;
import package::volume::gathered::{Gathered, add_surface, tinted};
import package::volume::ray::{FAR, enters_by_cut};
import package::volume::run::{GROUP, all_groups};
import package::volume::shade::{gradient_at, light_on, no_light};
import package::volume::track::{Passage, Track, distance_to, lane_of, read_group, texel_at};
import package::volume::view::{view, volume_of};

// Sets a side that is not known yet, and gives the groups in which the channel may cross.
fn groups_to_search(gathered: ptr<function, Gathered>, passage: Passage, c: u32) -> u32 {
    let found = passage.tracks[c / LANES].run.found;
    let level = view.channels[c].threshold;
    if found.kind == TRANSPARENT {
        return 0;
    }
    if gathered.channels[c] == 0.0 {
        // Starting below, the ray meets a cap where a clip plane cuts a solid.
        let is_above = lane_of(texel_at(passage.tracks[c / LANES], 0.0), c) > level && !enters_by_cut(passage.ray, volume_of(c / LANES));
        gathered.channels[c] = select(-1.0, 1.0, is_above);
    }
    return select(passage.groups[c / LANES], select(all_groups(passage.count), 0u, lane_of(found.lowest, c) > level), gathered.channels[c] > 0.0);
}

struct Crossing {
    // The first sample on the other side, or the passage's count.
    sample: f32,
    // A bit for each channel that has crossed there.
    channels: u32,
}

fn next_crossing(gathered: Gathered, passage: Passage, groups: u32) -> Crossing {
    var left = groups;
    var crossing = Crossing(passage.count, 0);
    while left != 0 && crossing.channels == 0 {
        let group = firstTrailingBit(left);
        left &= left - 1;
        let texels = read_group(passage, group);
        for (var back = 0u; back < GROUP; back++) {
            let i = GROUP - 1 - back;
            var crossed = 0u;
            for (var c = 0u; c < CHANNELS; c++) {
                let differs = (texels[i][c] > view.channels[c].threshold) != (gathered.channels[c] > 0.0);
                crossed |= u32(differs && ((passage.groups[c / LANES] >> group) & 1) == 1) << c;
            }
            if crossed != 0 {
                crossing = Crossing(f32(group * GROUP + i), crossed);
            }
        }
    }
    return crossing;
}

// Where between a sample and the one before it the surface lies, by false position.
fn refine(passage: Passage, track: Track, sample: f32, c: u32) -> f32 {
    let level = view.channels[c].threshold;
    let entry = passage.ray.spans[volume_of(c / LANES)].x / passage.samples.step - passage.samples.phase - passage.first;
    var at = vec2f(max(sample - 1.0, entry), sample);
    var excess = vec2f(lane_of(texel_at(track, at.x), c), lane_of(texel_at(track, at.y), c)) - level;
    // So it is at a cap, and where another level takes over.
    if (excess.x > 0.0) == (excess.y > 0.0) {
        return at.x;
    }
    for (var pass_number = 0u; pass_number < 2; pass_number++) {
        let middle = mix(at.x, at.y, clamp(excess.x / (excess.x - excess.y), 0.05, 0.95));
        let between = lane_of(texel_at(track, middle), c) - level;
        let replaces = (excess > vec2f(0.0)) == vec2(between > 0.0);
        at = select(at, vec2f(middle), replaces);
        excess = select(excess, vec2f(between), replaces);
    }
    return mix(at.x, at.y, saturate(excess.x / (excess.x - excess.y)));
}

// Takes the ray through the nearest of the surfaces.
fn pass_through(gathered: ptr<function, Gathered>, passage: Passage, crossing: Crossing) {
    var nearest = FAR;
    var channel = 0u;
    var track = passage.tracks[0];
    for (var c = 0u; c < CHANNELS; c++) {
        if CHANNELS == 1 || ((crossing.channels >> c) & 1) == 1 {
            let at = refine(passage, passage.tracks[c / LANES], crossing.sample, c);
            if !(at >= nearest) {
                nearest = at;
                channel = c;
                track = passage.tracks[c / LANES];
            }
        }
    }
    for (var c = 0u; c < CHANNELS; c++) {
        gathered.channels[c] *= select(1.0, -1.0, c == channel);
    }
    @if(SHADED) let light = light_on(passage, track, channel / LANES, nearest, gradient_at(track, nearest, channel), 1.0);
    @if(!SHADED) let light = no_light(passage);
    let color = vec4f(tinted(*gathered, view.channels[channel].color), view.channels[channel].density);
    add_surface(gathered, passage.ray, color, light, distance_to(passage, nearest));
}
