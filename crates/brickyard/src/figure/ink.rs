//! Lines and text over a picture, with a rim that keeps them legible on anything.

use ab_glyph::{Font, FontRef, OutlineCurve};
use glam::{Vec2, Vec3};
use tiny_skia::{FillRule, LineCap, LineJoin, Mask, Path, PathBuilder, Rect, Stroke, Transform};

use crate::{Error, Picture};

pub(super) struct Ink<'a> {
    picture: &'a mut Picture,
    font: FontRef<'static>,
    color: Vec3,
    /// The height of text in pixels, from which all other sizes follow.
    pub(super) em: f32,
}

impl<'a> Ink<'a> {
    pub(super) fn new(picture: &'a mut Picture, [red, green, blue, alpha]: [f32; 4]) -> Result<Self, Error> {
        let font = FontRef::try_from_slice(epaint_default_fonts::UBUNTU_LIGHT)
            .map_err(|error| Error::Machine(error.to_string()))?;
        // A transparent figure mostly ends up on paper.
        let is_light = alpha < 0.5 || Vec3::new(red, green, blue).dot(Vec3::new(0.21, 0.72, 0.07)) > 0.5;
        let em = (picture.size.min_element() as f32 / 36.0).max(10.0);
        Ok(Self { picture, font, color: Vec3::splat(if is_light { 0.05 } else { 1.0 }), em })
    }

    pub(super) fn size(&self) -> Vec2 {
        self.picture.size.as_vec2()
    }

    /// `anchor` is the point of the text that lies `at`, from 0 to 1 across and down.
    pub(super) fn text(&mut self, text: &str, at: Vec2, anchor: Vec2, scale: f32) {
        let (mut path, mut pen, mut last) = (PathBuilder::new(), 0.0, None);
        for glyph in
            text.chars().filter(|letter| !letter.is_control()).take(60).map(|letter| self.font.glyph_id(letter))
        {
            for curve in self.font.outline(glyph).map(|outline| outline.curves).unwrap_or_default() {
                let (OutlineCurve::Line(start, end)
                | OutlineCurve::Quad(start, _, end)
                | OutlineCurve::Cubic(start, _, _, end)) = curve;
                if last.replace((pen + end.x, end.y)) != Some((pen + start.x, start.y)) {
                    path.move_to(pen + start.x, start.y);
                }
                match curve {
                    OutlineCurve::Line(..) => path.line_to(pen + end.x, end.y),
                    OutlineCurve::Quad(_, a, _) => path.quad_to(pen + a.x, a.y, pen + end.x, end.y),
                    OutlineCurve::Cubic(_, a, b, _) => {
                        path.cubic_to(pen + a.x, a.y, pen + b.x, b.y, pen + end.x, end.y)
                    }
                }
            }
            pen += self.font.h_advance_unscaled(glyph);
        }
        let units = self.font.units_per_em().unwrap_or(1000.0);
        let (factor, capitals) = (scale * self.em / units, 0.7 * scale * self.em);
        let start = at + Vec2::new(-anchor.x * pen * factor, (1.0 - anchor.y) * capitals);
        let placed = path
            .finish()
            .and_then(|path| path.transform(Transform::from_row(factor, 0.0, 0.0, -factor, start.x, start.y)));
        // The face is light, and a figure is often shown small.
        self.shape(placed, 0.035 * scale * self.em);
    }

    pub(super) fn line(&mut self, from: Vec2, to: Vec2) {
        let mut path = PathBuilder::new();
        path.move_to(from.x, from.y);
        path.line_to(to.x, to.y);
        self.shape(path.finish(), 0.08 * self.em);
    }

    pub(super) fn rectangle(&mut self, low: Vec2, high: Vec2) {
        self.shape(Rect::from_ltrb(low.x, low.y, high.x, high.y).map(PathBuilder::from_rect), 0.0);
    }

    /// A rectangle whose colour follows the fraction of the way across it.
    pub(super) fn ramp(&mut self, low: Vec2, high: Vec2, color: impl Fn(f32) -> [f32; 3]) {
        let (low, high, frame) = (low.round(), high.round(), (0.04 * self.em).round().max(1.0));
        self.rectangle(low - frame, high + frame);
        if let Some(rectangle) = Rect::from_ltrb(low.x, low.y, high.x, high.y) {
            self.fill(&PathBuilder::from_rect(rectangle), 1.0, |x| color((x + 0.5 - low.x) / (high.x - low.x)).into());
        }
    }

    fn shape(&mut self, path: Option<Path>, width: f32) {
        let (Some(path), color) = (path, self.color) else { return };
        let stroked = |width| {
            path.stroke(
                &Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() },
                1.0,
            )
        };
        stroked(width + 0.16 * self.em).inspect(|rim| self.fill(rim, 0.55, |_| (1.0 - color).round()));
        stroked(width).inspect(|weight| self.fill(weight, 1.0, |_| color));
        self.fill(&path, 1.0, |_| color);
    }

    fn fill(&mut self, path: &Path, opacity: f32, color: impl Fn(f32) -> Vec3) {
        let bounds = path.bounds();
        let low = Vec2::new(bounds.left(), bounds.top()).floor().as_uvec2().min(self.picture.size);
        let size =
            Vec2::new(bounds.right(), bounds.bottom()).ceil().as_uvec2().min(self.picture.size).saturating_sub(low);
        let Some(mut mask) = Mask::new(size.x, size.y).filter(|_| bounds.width() * bounds.height() > 0.0) else {
            return;
        };
        mask.fill_path(path, FillRule::Winding, true, Transform::from_translate(-(low.x as f32), -(low.y as f32)));
        for (&cover, at) in mask.data().iter().zip(0..).filter(|(cover, _)| **cover > 0) {
            let (x, y) = (low.x + at % size.x, low.y + at / size.x);
            let pixel =
                &mut self.picture.rgba.as_chunks_mut::<4>().0[y as usize * self.picture.size.x as usize + x as usize];
            let [red, green, blue, alpha] = pixel.map(|part| f32::from(part) / 255.0);
            let cover = f32::from(cover) / 255.0 * opacity;
            let together = cover + alpha * (1.0 - cover);
            let mixed = Vec3::new(red, green, blue).lerp(color(x as f32), cover / together);
            *pixel = mixed.extend(together).to_array().map(|part| (part * 255.0).round() as u8);
        }
    }
}
