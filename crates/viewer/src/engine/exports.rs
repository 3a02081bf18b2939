//! What the viewer writes.

use brickyard::{Error, Scene, Stage, figure};

use crate::platform;

/// Each has the name of its file. A browser downloads that.
pub enum Export {
    Scene { scene: Scene, name: String },
    Figure { scene: Scene, size: [u32; 2], name: String },
    Film { scene: Scene, size: [u32; 2], name: String },
    World { name: String },
}

impl Export {
    pub(super) async fn run(&self, stage: &mut Stage, progress: impl FnMut(f64)) -> Result<String, Error> {
        stage.ration(None);
        let inputs: Vec<_> = stage.input().datasets().iter().map(|dataset| dataset.name().to_string()).collect();
        let inputs: Vec<_> = inputs.iter().map(String::as_str).collect();
        let name = match self {
            Self::Scene { scene, name } => {
                platform::write(name, "json", &inputs, |file| writeln!(file, "{}", scene.to_json()))?;
                name
            }
            Self::Figure { scene, size, name } => {
                let view = stage.view(scene, *size).await?;
                let rendered = stage.render(scene, &view, false, progress).await?;
                let scene = rendered.scene.to_json();
                platform::write(name, "png", &inputs, |file| figure::write_png(file, &rendered.picture, Some(&scene)))?;
                name
            }
            Self::Film { scene, size, name } => {
                platform::film(stage, scene, *size, name, progress).await.map(|()| name)?
            }
            Self::World { name } => {
                stage.world().map_or(Ok(()), |world| platform::save_world(world, name)).map(|()| name)?
            }
        };
        Ok(format!("Saved {name}"))
    }
}
