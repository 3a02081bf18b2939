//! Lets egui paint the engine's textures.

use eframe::{egui::TextureId, egui_wgpu::RenderState, wgpu};

pub struct Textures {
    state: RenderState,
    known: Vec<Option<(wgpu::TextureView, TextureId)>>,
}

impl Textures {
    pub fn new(state: &RenderState) -> Self {
        Self { state: state.clone(), known: Vec::new() }
    }

    /// A frame with shadows needs textures twice its height.
    pub fn most_side(&self) -> u32 {
        self.state.device.limits().max_texture_dimension_2d / 2
    }

    /// The texture takes the place of the last one with this number.
    pub fn id(&mut self, number: usize, texture: &wgpu::TextureView) -> TextureId {
        self.known.resize(self.known.len().max(number + 1), None);
        let (device, filter) = (&self.state.device, wgpu::FilterMode::Linear);
        match &mut self.known[number] {
            Some((known, id)) if known == texture => *id,
            Some((known, id)) => {
                self.state.renderer.write().update_egui_texture_from_wgpu_texture(device, texture, filter, *id);
                known.clone_from(texture);
                *id
            }
            none => {
                none.insert((
                    texture.clone(),
                    self.state.renderer.write().register_native_texture(device, texture, filter),
                ))
                .1
            }
        }
    }
}

impl Drop for Textures {
    fn drop(&mut self) {
        self.known.iter().flatten().for_each(|(_, id)| self.state.renderer.write().free_texture(id));
    }
}
