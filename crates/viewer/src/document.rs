//! An open input, and the scene that the user is making of it.

use std::collections::HashMap;

use brickyard::{Gpu, Histogram, Scene, glam::DAffine3, scene::SceneCamera, source::Metadata};
use eframe::egui;

use crate::{
    choices,
    engine::{Alive, Engine, Order, Report},
    opening::{Facts, Opened},
    task::Task,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Volume,
    Image,
    Mesh,
    World,
}

impl Kind {
    fn of(facts: &Facts, scene: &Scene) -> Self {
        match facts.datasets.first() {
            Some(first) if scene.is_flat(first) => Self::Image,
            Some(_) => Self::Volume,
            None if facts.palette.is_some() => Self::World,
            None => Self::Mesh,
        }
    }
}

/// A dataset, and a channel of it.
pub type ChannelId = (usize, u32);

pub struct Document {
    ctx: egui::Context,
    pub facts: Facts,
    pub scene: Scene,
    kind: Kind,
    pub engine: Engine,
    /// The engine's, as of this frame.
    pub report: Report,
    /// That of the main pane, which framing depends on.
    pub size: [u32; 2],
    /// The scene that was last measured, and what it became.
    measured: [Scene; 2],
    /// What is to be measured once this frame has laid out the panes, since framing depends on their size.
    unasked: Option<Scene>,
    measuring: Option<Task<Scene>>,
    /// What is being measured, and the scene at that moment.
    asking: [Scene; 2],
    /// The last scene that left nothing open, while the present one does.
    stand_in: Option<Scene>,
    histograms: HashMap<ChannelId, (Option<Task<Histogram>>, Option<Histogram>)>,
    /// The edits that have been sent to the engine.
    edits: u64,
}

impl Document {
    pub fn new(ctx: &egui::Context, opened: Opened, size: [u32; 2], alive: Alive) -> Self {
        let Opened { stage, creatures, facts, asked, answered } = opened;
        Self {
            ctx: ctx.clone(),
            engine: Engine::start(ctx, stage, creatures, alive),
            report: Report::default(),
            kind: Kind::of(&facts, &answered),
            facts,
            scene: answered.clone(),
            size,
            measured: [asked.clone(), answered.clone()],
            unasked: Some(asked),
            measuring: None,
            asking: Default::default(),
            stand_in: None,
            histograms: HashMap::new(),
            edits: 0,
        }
    }

    pub fn move_to(&mut self, ctx: &egui::Context, gpu: &Gpu) {
        self.ctx = ctx.clone();
        self.engine.move_to(ctx, gpu);
        self.report = self.engine.report();
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn metadata(&self) -> Vec<&Metadata> {
        self.facts.datasets.iter().collect()
    }

    pub fn time_points(&self) -> u32 {
        Metadata::common_times(&self.facts.datasets)
    }

    /// That of the input, where the scene puts it.
    pub fn world_from_voxel(&self) -> DAffine3 {
        self.shown().transform.map_or(DAffine3::IDENTITY, |transform| transform.0)
            * self.facts.datasets[0].world_from_voxel
    }

    /// The scene that can be drawn now.
    pub fn shown(&self) -> &Scene {
        self.stand_in.as_ref().unwrap_or(&self.scene)
    }

    /// The camera of that, which stays when the scene that is being measured takes over.
    pub fn steer(&mut self, camera: SceneCamera) {
        self.stand_in.iter_mut().for_each(|scene| scene.camera = camera.clone());
        self.scene.camera = camera;
    }

    /// Makes a change that leaves choices open. They are measured, and so is all else that the user has not set.
    pub fn remeasure(&mut self, change: impl FnOnce(&mut Scene)) {
        self.stand_in.get_or_insert_with(|| self.scene.clone());
        let [asked, answered] = &self.measured;
        let mut open = choices::merge(answered, &self.scene, asked);
        (open.camera, open.mode) = (self.scene.camera.clone(), self.scene.mode);
        // The interface goes on showing these, whether they are listed or not.
        for (list, shown) in open.channel_lists().zip(self.scene.channel_lists()).filter(|(list, _)| list.is_none()) {
            *list = shown.as_ref().map(|shown| shown.iter().map(crate::controls::bare).collect());
        }
        let before = open.clone();
        change(&mut open);
        self.scene = choices::merge(&before, &open, &self.scene);
        (self.unasked, self.measuring) = (Some(open), None);
    }

    /// Takes another scene of the same datasets.
    pub fn replace_scene(&mut self, scene: Scene) {
        self.stand_in.get_or_insert_with(|| self.scene.clone());
        (self.unasked, self.measuring) = (Some(scene), None);
    }

    pub fn start_measuring(&mut self) {
        let Some(asked) = self.unasked.take() else { return };
        let (scene, size) = (asked.clone(), self.size);
        self.asking = [asked, self.scene.clone()];
        self.measuring = Some(match self.facts.surveyor.clone() {
            Some(surveyor) => Task::spawn(&self.ctx, async move || surveyor.complete(&scene, size, false).await),
            None => self.engine.ask(|reply| Order::Complete(scene.into(), size, reply)),
        });
    }

    /// Takes in what has arrived since the last frame.
    pub fn poll(&mut self) -> Result<(), String> {
        self.report = self.engine.report();
        for (task, histogram) in self.histograms.values_mut() {
            // What keeps it from being read keeps the picture from being drawn too, and is reported there.
            Task::take(task).into_iter().for_each(|measured| *histogram = measured.ok());
        }
        let Some(answer) = Task::take(&mut self.measuring) else { return Ok(()) };
        let ([asked, then], stand_in) = (std::mem::take(&mut self.asking), self.stand_in.take());
        let answer = answer.inspect_err(|_| stand_in.into_iter().for_each(|before| self.scene = before))?;
        let answered = choices::adopt(&asked, answer);
        self.scene = choices::merge(&then, &self.scene, &answered);
        (self.kind, self.measured) = (Kind::of(&self.facts, &self.scene), [asked, answered]);
        Ok(())
    }

    pub fn is_measuring(&self) -> bool {
        self.measuring.is_some() || self.unasked.is_some()
    }

    /// Whether a measurement or an edit is on its way.
    pub fn is_busy(&self) -> bool {
        self.is_measuring()
            || self.report.edits < self.edits
            || self.histograms.values().any(|(task, _)| task.is_some())
    }

    /// It is measured when it is first asked for.
    pub fn histogram(&mut self, (volume, channel): ChannelId) -> Option<&Histogram> {
        let (surveyor, time) =
            (self.facts.surveyor.as_ref()?, self.scene.time.min(self.facts.datasets[volume].times - 1));
        let (_, histogram) = self.histograms.entry((volume, channel)).or_insert_with(|| {
            let surveyor = surveyor.clone();
            (Some(Task::spawn(&self.ctx, async move || surveyor.histogram(volume, time, channel).await)), None)
        });
        histogram.as_ref()
    }

    pub fn forget_histogram(&mut self, channel: ChannelId) {
        self.histograms.remove(&channel);
    }

    pub fn edit(&mut self, edit: crate::engine::Edit) {
        self.edits += 1;
        self.engine.send(Order::Edit(edit));
    }

    /// An edit that is still on its way counts.
    pub fn is_unsaved(&self) -> bool {
        self.report.is_unsaved || self.report.edits < self.edits
    }
}
