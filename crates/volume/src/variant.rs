//! What is decided when the marching shader is compiled, so that what is off costs nothing.

use brickyard_paging::{Shader, modules};

use crate::{
    LabelStyle, MAX_CHANNELS, MAX_PLANES, MAX_VOLUMES, Mode, Projection, View,
    stretches::BLEND,
    transfer::TRANSFER_SIZE,
    uniform::{MAX_LAYERS, MAX_LEVELS},
};

/// What a pass does beyond drawing a view's pixels in one go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pass {
    pub(crate) exact: bool,
    /// Whether rays wait for their neighbours, which pays on a GPU and not on a CPU.
    pub(crate) lockstep: bool,
    /// Whether it filters in the shader, since the software driver's own filter depends a little on the slot.
    pub(crate) by_hand: bool,
    /// Whether it gives that filter exact positions instead, which is far faster but needs a padded atlas.
    pub(crate) snapped: bool,
    pub(crate) jitter: bool,
    pub(crate) host_depth: bool,
    /// Whether it leaves the pixel to `resolve.wgsl`.
    pub(crate) deferred: bool,
    /// Whether it keeps each pixel's surface.
    pub(crate) surface: bool,
    /// Whether it keeps apart the light that shadows can take away.
    pub(crate) presentation: bool,
    /// Whether its rays go from those surfaces toward the lights.
    pub(crate) secondary: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) pass: Pass,
    mode: Mode,
    projection: Option<Projection>,
    shaded: bool,
    pub(crate) transfer: bool,
    orthographic: bool,
    clipped: bool,
    labels: Option<LabelStyle>,
    dilated: bool,
    channels: usize,
    pub(crate) lanes: usize,
    /// For each layer, which of the volumes that are shown it is in.
    volume_of: Vec<usize>,
}

impl Variant {
    pub(crate) fn new(view: &View, lanes: usize, pass: Pass) -> Self {
        let volumes = crate::layers::shown_volumes(view);
        Self {
            pass,
            mode: view.mode,
            projection: view.projection(),
            shaded: view.is_shaded(),
            transfer: view.mode != Mode::Iso && view.channels.iter().any(|channel| channel.needs_transfer()),
            orthographic: view.camera.height.is_some(),
            clipped: !view.clip.is_empty(),
            labels: view.labels.as_ref().map(|labels| labels.style),
            dilated: crate::layers::is_dilated(view),
            channels: view.channels.len(),
            lanes,
            volume_of: view
                .layer_volumes()
                .step_by(lanes)
                .map(|volume| volumes.partition_point(|&other| other < volume))
                .collect(),
        }
    }

    /// The pass that follows this one under presentation lighting. Its rays scatter, and only measure what they meet.
    pub(crate) fn secondary(&self) -> Self {
        let pass = Pass {
            exact: self.pass.exact,
            by_hand: self.pass.by_hand,
            snapped: self.pass.snapped,
            jitter: self.pass.jitter,
            deferred: true,
            secondary: true,
            ..Pass::default()
        };
        let labels = self.labels.map(|style| if style == LabelStyle::Outline { LabelStyle::Tint } else { style });
        Self { pass, shaded: false, labels, ..self.clone() }
    }

    pub(crate) fn layers(&self) -> usize {
        self.volume_of.len()
    }

    pub(crate) fn root(&self) -> &'static str {
        if self.pass.exact { "volume::exact" } else { "volume::frame" }
    }

    pub(crate) fn shader(&self, paging: Shader) -> Shader {
        let (pass, tint) = (self.pass, self.labels == Some(LabelStyle::Tint));
        let volume_of: Vec<_> = self.volume_of.iter().map(|volume| format!("{volume}u")).collect();
        with_modules(if pass.by_hand { paging.flag("FILTERED", false) } else { paging })
            .constant("MAX_CHANNELS", MAX_CHANNELS)
            .constant("MAX_LAYERS", MAX_LAYERS)
            .constant("MAX_LEVELS", MAX_LEVELS)
            .constant("MAX_PLANES", MAX_PLANES)
            .constant("MAX_VOLUMES", MAX_VOLUMES)
            .constant("BLEND", BLEND)
            .constant("TRANSFER_SIZE", format!("{TRANSFER_SIZE}.0"))
            .count("CHANNELS", self.channels)
            .count("LAYERS", self.layers())
            .count("VALUE_LAYERS", self.layers() - usize::from(self.labels.is_some()))
            .count("SLOTS", self.layers() * self.lanes)
            .count("VOLUMES", self.volume_of.iter().fold(0, |most, &volume| volume.max(most)) + 1)
            .constant("VOLUME_OF", format!("array({})", volume_of.join(", ")))
            .flag("SNAPPED", pass.snapped)
            .flag("EXACT", pass.exact)
            .flag("LOCKSTEP", pass.lockstep)
            .flag("JITTER", pass.jitter)
            .flag("HOST_DEPTH", pass.host_depth)
            .flag("DEFERRED", pass.deferred)
            .flag("SURFACE", pass.surface)
            .flag("PRESENTATION", pass.presentation)
            .flag("SECONDARY", pass.secondary)
            .flag("ORTHOGRAPHIC", self.orthographic)
            .flag("CLIPPED", self.clipped)
            .flag("SHADED", self.shaded)
            .flag("TRANSFER", self.transfer)
            .flag("PLAIN", self.mode == Mode::Dvr && !(self.shaded || self.transfer || tint))
            .flag("DILATED", self.dilated)
            .flag("PAGES", self.mode == Mode::Pages)
            .flag("ISO", self.mode == Mode::Iso)
            .flag("SLICE", self.mode == Mode::Slice)
            .flag("EXTREME", matches!(self.projection, Some(Projection::Max | Projection::Min)))
            .flag("MINIMUM", self.projection == Some(Projection::Min))
            .flag("MEAN", self.projection == Some(Projection::Mean))
            .flag("LABELS", self.labels.is_some())
            .flag("LABEL_TINT", tint)
            .flag("LABEL_OUTLINE", self.labels == Some(LabelStyle::Outline))
            .flag(
                "LABEL_OVERLAY",
                self.labels.is_some() && (self.mode == Mode::Slice || (tint && self.projection.is_some())),
            )
    }
}

pub(crate) fn with_modules(paging: Shader) -> Shader {
    modules!(
        paging,
        "volume",
        [
            "absorb", "blend", "camera", "exact", "frame", "gather", "gathered", "iso", "labels", "march", "output",
            "project", "ray", "resolve", "run", "shade", "track", "transfer", "view"
        ]
    )
}
