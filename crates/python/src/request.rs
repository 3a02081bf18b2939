//! From a call's arguments to a scene and its input.

use brickyard::{Input, Scene, formats::OpenOptions};
use brickyard_cli::Look;
use pyo3::prelude::*;

use crate::{
    error::{OrRaise, invalid, keywords},
    source::Source,
};

/// A scene and the keyword arguments to lay over it, each as JSON.
#[derive(Clone, PartialEq, FromPyObject)]
pub struct Request(String, String);

impl Request {
    /// The scene still lacks the choices for its channels.
    pub fn parse(&self) -> PyResult<(Scene, Look)> {
        let mut scene = Scene::from_json(&self.0).map_err(|error| invalid(format_args!("scene: {error}")))?;
        let look: Look = keywords(&self.1)?;
        look.apply(&mut scene).map_err(of_keyword)?;
        Ok((scene, look))
    }
}

pub fn choose_channels(look: &Look, scene: &mut Scene, input: &Input) -> PyResult<()> {
    if input.datasets().is_empty() {
        Ok(())
    } else {
        look.apply_to_channels(scene, &input.metadata()).map_err(of_keyword)
    }
}

fn of_keyword(problem: impl ToString) -> PyErr {
    invalid(problem.to_string().replace("--", ""))
}

/// Opens a scene's input, which is the first of `sources`. The others stand in for what the scene names.
pub async fn open(sources: &[Source], scene: &mut Scene) -> PyResult<Input> {
    let Source { input, options, dataset, .. } = &sources[0];
    if dataset.is_none() {
        return Input::open_paged(input, scene, &options.remote).await.or_raise();
    }
    let open = |input: String, options: OpenOptions| async move {
        match sources.iter().find(|source| source.input == input) {
            Some(source) => source.open(&options).await,
            None => brickyard::open_with(&input, &options).await,
        }
    };
    scene.open_using(input, &options.remote, open).await.map(Input::Pixels).or_raise()
}

/// Whether opening either gives the same, and leaves its labels in the same place.
pub fn open_alike(one: &Scene, other: &Scene) -> bool {
    let place = |scene: &Scene| scene.labels.as_ref().map(|labels| (labels.transform, scene.transform));
    one.has_same_inputs(other) && place(one) == place(other)
}
