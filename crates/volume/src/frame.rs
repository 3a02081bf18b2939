//! An interactive frame: one ray a pixel, from the pages that are there.

use brickyard_paging::{CacheStatus, check_target};
use glam::UVec2;
use wgpu::TextureView;

use crate::{
    DEPTH_FORMAT, Lighting, TARGET_FORMAT, View, VolumeError, VolumeRenderer,
    canvas::{Canvas, ResolveUniform},
    renderer::{Outputs, Prepared},
    uniform::Shot,
    variant::{Pass, Variant},
};

/// A page is many pixels wide, so one ray in this many each way finds nearly all that a later time will need.
const SCOUT_SPACING: u32 = 4;

/// The textures of a frame. Each is at least as large as the view.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// A [`TARGET_FORMAT`] storage texture. It receives display values, premultiplied by alpha.
    pub color: &'a TextureView,
    /// A [`DEPTH_FORMAT`] storage texture. It receives the physical distance along each ray to the first surface,
    /// or infinity where the pixel is mostly clear.
    pub depth: Option<&'a TextureView>,
    /// What the host has drawn already, at which rays stop.
    pub host_depth: Option<HostDepth<'a>>,
}

/// A host's depth buffer, drawn with the view's camera.
#[derive(Clone, Copy)]
pub struct HostDepth<'a> {
    /// A single-sampled depth or float texture with `TEXTURE_BINDING` usage.
    pub texture: &'a TextureView,
    /// The physical depths in front of the eye that 0 and 1 stand for. Under perspective, one may be infinite.
    pub range: [f64; 2],
}

impl<'a> From<&'a TextureView> for Target<'a> {
    fn from(color: &'a TextureView) -> Self {
        Self { color, depth: None, host_depth: None }
    }
}

/// A frame's part in a picture that builds up.
#[derive(Clone, Copy)]
pub(crate) struct Blend {
    pub(crate) rays: UVec2,
    pub(crate) sample: u32,
    pub(crate) weight: f32,
    pub(crate) follow: f32,
    pub(crate) shadows: bool,
    pub(crate) jitter: bool,
}

/// One of a frame's views that is drawn.
pub(crate) struct Pane<'a> {
    pub(crate) index: usize,
    pub(crate) target: Target<'a>,
    pub(crate) canvas: &'a mut Option<Canvas>,
    pub(crate) blend: Option<Blend>,
}

impl Target<'_> {
    fn check(&self, view: &View, limits: &wgpu::Limits) -> Result<(), String> {
        let check = |name, given, format| check_target(name, given, format, view.size);
        check("target", self.color, Some(TARGET_FORMAT))?;
        self.depth.map_or(Ok(()), |depth| check("depth target", depth, Some(DEPTH_FORMAT)))?;
        self.host_depth.map_or(Ok(()), |host| check("host's depth", host.texture, None))?;
        let most = limits.max_texture_dimension_2d / 2;
        (!view.has_shadows() || view.size.y <= most)
            .then_some(())
            .ok_or_else(|| format!("a frame with shadows is at most {most} pixels high"))
    }
}

impl VolumeRenderer {
    /// Encodes a frame from the pages that are there, and asks for those that are not. It never waits.
    /// Submit the encoder before the next call.
    ///
    /// # Errors
    /// If the view is invalid, a page cannot be read, or the budget or the device falls short.
    pub fn draw(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        view: &View,
        target: Target<'_>,
    ) -> Result<CacheStatus, VolumeError> {
        let mut canvas = self.canvas.take();
        let drawn =
            self.draw_panes(encoder, &[view], vec![Pane { index: 0, target, canvas: &mut canvas, blend: None }]);
        self.canvas = canvas;
        drawn
    }

    /// Compiles what [`Self::draw`] needs for views like this one, so that their first frame need not.
    ///
    /// # Errors
    /// As for [`Self::draw`].
    pub fn compile(&mut self, view: &View) -> Result<(), VolumeError> {
        let pass = Pass { lockstep: self.lockstep, ..Pass::default() };
        self.compile_pass(view, |_| pass)
    }

    /// The cache keeps the layers of all `views`, whether they are drawn or not.
    pub(crate) fn draw_panes(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        views: &[&View],
        panes: Vec<Pane<'_>>,
    ) -> Result<CacheStatus, VolumeError> {
        let (limits, lockstep) = (self.gpu.device.limits(), self.lockstep);
        panes.iter().try_for_each(|pane| pane.target.check(views[pane.index], &limits)).map_err(VolumeError::View)?;
        let (gpu, paged) = self.prepare_panes(views)?;
        paged.cache.stream()?;
        paged.cache.begin_frame()?;
        for pane in panes {
            paged.pane(gpu, pane.index).draw(encoder, pane, lockstep)?;
        }
        paged.cache.end_frame(encoder);
        Ok(paged.cache.status())
    }
}

impl Prepared<'_> {
    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, pane: Pane<'_>, lockstep: bool) -> Result<(), VolumeError> {
        let (view, Pane { target, canvas, blend, .. }) = (&self.layers.view, pane);
        let presentation = view.has_shadows() && blend.is_none_or(|blend| blend.shadows);
        let surface = presentation || target.depth.is_some();
        let pass = Pass {
            lockstep,
            jitter: blend.is_some_and(|blend| blend.jitter),
            by_hand: self.gpu.is_software() && self.layers.spans_few_values(),
            host_depth: target.host_depth.is_some(),
            deferred: surface || blend.is_some(),
            surface,
            presentation,
            ..Pass::default()
        };
        let variant = Variant::new(view, self.layers.lanes, pass);
        let shot = Shot {
            sample: blend.map_or(0, |blend| blend.sample),
            coarsening: self.cache.status().coarsening,
            host_depths: target.host_depth.map_or([1.0; 2], |host| host.range),
            ..Shot::whole(blend.map_or(view.size, |blend| blend.rays))
        };
        self.aim(&shot, 0)?;
        let given = target.host_depth.map(|host| host.texture);
        if pass.deferred {
            let canvas = Canvas::fit(canvas, self.gpu, view.size, pass);
            for variant in [Some(variant.clone()), presentation.then(|| variant.secondary())].iter().flatten() {
                self.march(encoder, (variant, 0), (&canvas.outputs(variant.pass, given), None), shot.size)?;
            }
            let mut settings = ResolveUniform::new(self, shot.size, view.size);
            (settings.weight, settings.follow) = blend.map_or((1.0, 1.0), |blend| (blend.weight, blend.follow));
            canvas.resolve(
                self,
                encoder,
                (pass, settings),
                (target.color, target.depth.filter(|_| shot.sample == 0)),
            )?;
        } else {
            self.march(encoder, (&variant, 0), (&Outputs { given, ..Outputs::new(target.color) }, None), shot.size)?;
        }
        scout(self, encoder, pass.lockstep, shot.coarsening)
    }
}

/// Sends a few rays through each of the following time points, only so that they ask for its pages.
fn scout(
    prepared: &mut Prepared<'_>,
    encoder: &mut wgpu::CommandEncoder,
    lockstep: bool,
    coarsening: f32,
) -> Result<(), VolumeError> {
    if prepared.layers.ids.len() == 1 {
        return Ok(());
    }
    let unlit = View { lighting: Lighting::None, ..prepared.layers.view.clone() };
    let variant = Variant::new(&unlit, prepared.layers.lanes, Pass { lockstep, ..Pass::default() });
    let shot = Shot { coarsening, ..Shot::whole((unlit.size - 1) / SCOUT_SPACING + 1) };
    let unseen = prepared.gpu.texture("scouts", shot.size, TARGET_FORMAT).create_view(&Default::default());
    (1..prepared.layers.ids.len()).try_for_each(|ahead| {
        prepared.aim(&shot, ahead)?;
        prepared.march(encoder, (&variant, ahead), (&Outputs::new(&unseen), None), shot.size)
    })
}
