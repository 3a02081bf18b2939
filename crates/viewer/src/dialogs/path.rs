//! A path that is typed, or chosen in the system's dialog. Some machines have no such dialog.

use eframe::egui::{self, Key, Response, Ui};

use crate::{
    platform::{self, Choice},
    task::Task,
};

#[derive(Default)]
pub struct PathField {
    pub text: String,
    choosing: Option<Task<Option<String>>>,
    has_been_shown: bool,
}

impl PathField {
    pub fn with(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Also gives whether the system's dialog has just filled it in.
    pub fn field(&mut self, ui: &mut Ui, hint: &str, width: f32) -> (Response, bool) {
        let chosen = Task::take(&mut self.choosing).and_then(Result::ok).flatten().map(|path| self.text = path);
        let field = ui.add(egui::TextEdit::singleline(&mut self.text).hint_text(hint).desired_width(width));
        ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Path"));
        if !std::mem::replace(&mut self.has_been_shown, true) {
            field.request_focus();
        }
        (field, chosen.is_some())
    }

    pub fn browse(&mut self, ui: &mut Ui, name: &str, choice: Choice) {
        if ui.button(name).clicked() {
            self.choosing = Some(platform::choose(ui.ctx(), choice));
        }
    }

    /// As it was typed or pasted. File managers put quotes round what they copy.
    pub fn path(&self) -> String {
        platform::expand(self.text.trim().trim_matches('"'))
    }

    /// Gives the path once the user settles on it.
    pub fn open_row(&mut self, ui: &mut Ui, verb: &str) -> Option<String> {
        let row = ui.horizontal(|ui| {
            let (field, is_chosen) = self.field(ui, platform::PATH_HINT, ui.available_width() - 196.0);
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            let is_clicked = ui.add_enabled(!self.text.trim().is_empty(), egui::Button::new(verb)).clicked();
            self.browse(ui, "File…", Choice::File);
            self.browse(ui, "Folder…", Choice::Folder);
            is_chosen || is_entered || is_clicked
        });
        Some(self.path()).filter(|path| row.inner && !path.is_empty())
    }
}
