//! Keeps the view in the page's address, and the page informed of the viewer's state.

use brickyard::Scene;
use eframe::egui;
use wasm_bindgen::prelude::*;

use super::served;
use crate::{Opening, document::Document, panes::Layout, style::short_name};

#[wasm_bindgen(raw_module = "./host.js")]
extern "C" {
    #[wasm_bindgen(js_name = onNews)]
    fn on_news(wake: &JsValue);
    #[wasm_bindgen(js_name = takeDropped)]
    fn take_dropped() -> Option<String>;
    #[wasm_bindgen(js_name = takeLink)]
    fn take_link() -> Option<String>;
    #[wasm_bindgen(js_name = setLink)]
    fn set_link(fragment: &str, name: &str);
    #[wasm_bindgen(js_name = setState)]
    fn set_state(is_idle: bool, is_unsaved: bool, error: &str);
}

/// The page round the interface.
pub struct Place {
    /// What the address says. The one that the page came with stays until something opens.
    linked: Option<(String, Scene, Layout)>,
}

impl Place {
    pub fn new(ctx: &egui::Context) -> Self {
        let mut place = Self { linked: None };
        place.move_to(ctx);
        place
    }

    pub fn move_to(&mut self, ctx: &egui::Context) {
        let ctx = ctx.clone();
        on_news(&Closure::<dyn Fn()>::new(move || ctx.request_repaint()).into_js_value());
    }

    pub fn dropped(&mut self, _: &egui::Context) -> Result<Option<String>, String> {
        Ok(take_dropped())
    }

    pub fn followed_link(&mut self) -> Result<Option<(Opening, Layout)>, String> {
        let Some(fragment) = take_link() else { return Ok(None) };
        let part = |name| {
            form_urlencoded::parse(fragment.as_bytes())
                .find(|(key, _)| key == name)
                .map(|(_, value)| value.into_owned())
        };
        let Some(input) = part("input").or_else(served) else { return Ok(None) };
        let damaged = |error: &dyn std::fmt::Display| format!("the view in this link is damaged or cut off: {error}");
        let scene = part("scene").map(|scene| Scene::from_json(&scene)).transpose().map_err(|error| damaged(&error))?;
        let layout =
            part("panes").map(|panes| serde_json::from_str(&panes)).transpose().map_err(|error| damaged(&error))?;
        Ok(Some((Opening { input, scene: scene.unwrap_or_default(), adjust: None }, layout.unwrap_or_default())))
    }

    pub fn follow(&mut self, _: &egui::Context, open: Option<(&Document, Layout)>, is_idle: bool, error: Option<&str>) {
        let error = error.or(open.and_then(|(document, _)| document.report.error.as_deref()));
        let now = open.map(|(document, layout)| (document.facts.input.clone(), document.shown().clone(), layout));
        if now != self.linked {
            let mut fragment = form_urlencoded::Serializer::new(String::new());
            if let Some((input, scene, layout)) = &now {
                let panes = serde_json::to_string(layout).ok().filter(|_| *layout != Layout::default());
                let parts = [
                    ("input", Some(input.clone()).filter(|input| Some(input) != served().as_ref())),
                    ("scene", Some(scene.to_compact_json())),
                    ("panes", panes),
                ];
                fragment.extend_pairs(parts.into_iter().filter_map(|(key, value)| Some((key, value?))));
            }
            set_link(&fragment.finish(), &now.as_ref().map(|(input, ..)| short_name(input)).unwrap_or_default());
            self.linked = now;
        }
        set_state(is_idle, open.is_some_and(|(document, _)| document.is_unsaved()), error.unwrap_or_default());
    }
}
