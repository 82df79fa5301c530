//! How far a sweep has got: a bar on a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use swarmsim_study::engine::{Event, Stage};

use super::LOG_PERIOD;
use crate::exit;

#[derive(Debug)]
pub struct SweepProgress {
    bar: ProgressBar,
    failed: u64,
    last_logged: Instant,
}

impl SweepProgress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{elapsed_precise} [{bar:30}] {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(500));
        Self { bar, failed: 0, last_logged: Instant::now() }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Began { to_do: 0, stored: 0, .. } => {}
            Event::Began { stage, to_do, stored } => {
                let work = if stage == Stage::Building { "Builds" } else { "Simulations" };
                self.note(&format!("{work}: {to_do} to do, {stored} stored"));
                self.bar.reset();
                self.bar.set_length(to_do as u64);
                self.bar.set_message(format!("0 of {to_do} done"));
                (self.failed, self.last_logged) = (0, Instant::now());
            }
            Event::Ended { failed } => {
                self.failed += u64::from(failed);
                self.bar.inc(1);
                self.bar.set_message(self.summary());
                if self.bar.is_hidden() && self.last_logged.elapsed() >= LOG_PERIOD {
                    self.last_logged = Instant::now();
                    exit::tell(self.summary());
                }
            }
            Event::Note(note) | Event::Activity(note) => self.note(note),
        }
    }

    fn note(&self, note: &str) {
        self.bar.suspend(|| exit::tell(note));
    }

    /// Runs differ too much in length for the recent rate to be a better guide than the whole.
    fn summary(&self) -> String {
        let (done, all) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let left = self.bar.elapsed().mul_f64(all.saturating_sub(done) as f64 / done as f64);
        let failed =
            if self.failed > 0 { format!(" ({} failed)", self.failed) } else { String::new() };
        format!("{done} of {all} done{failed}, about {} left", HumanDuration(left))
    }
}
