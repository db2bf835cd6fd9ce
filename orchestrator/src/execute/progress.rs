//! Progress on stderr: a bar for each target on a terminal, and plain lines elsewhere.

use std::collections::HashMap;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

pub struct Progress {
    bars: HashMap<String, ProgressBar>,
    group: MultiProgress,
}

impl Progress {
    pub fn new<'a>(names: impl Iterator<Item = &'a String> + Clone) -> Self {
        let group = MultiProgress::new();
        let width = names.clone().map(|name| name.chars().count()).max().unwrap_or(0).min(40);
        let template =
            format!("{{spinner}} {{prefix:{width}!}} {{bar:30.cyan/dim}} {{human_pos}}/{{human_len}} {{msg}}");
        let style = ProgressStyle::with_template(&template).expect("the template is valid");
        let bars = names.map(|name| {
            let bar = group.add(ProgressBar::new(0).with_style(style.clone()).with_prefix(name.clone()));
            if !group.is_hidden() {
                bar.enable_steady_tick(Duration::from_millis(100));
            }
            (name.clone(), bar)
        });
        Self { bars: bars.collect(), group }
    }

    /// Says what a target is doing, for work that takes a while.
    pub fn status(&self, name: &str, doing: &str) {
        match self.group.is_hidden() {
            true => note!("{name}: {doing}"),
            false => self.bars[name].set_message(doing.to_owned()),
        }
    }

    pub fn begin(&self, name: &str, length: usize) {
        let bar = &self.bars[name];
        bar.set_message("");
        bar.set_position(0);
        bar.set_length(length as u64);
    }

    /// Starts a stage in which every target takes part.
    pub fn begin_all(&self, stage: &str, length: usize) {
        if self.group.is_hidden() && length > 0 {
            note!("{stage}…");
        }
        for (name, bar) in &self.bars {
            self.begin(name, length);
            bar.set_message(stage.to_owned());
        }
    }

    pub fn advance(&self, name: &str, done: usize) {
        self.bars[name].inc(done as u64);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bars.values().for_each(ProgressBar::finish_and_clear);
    }
}
