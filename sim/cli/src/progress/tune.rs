//! What the tuner is doing: a line on a terminal, and a line now and then in a log.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use swarmsim_study::engine::Event;

use super::LOG_PERIOD;
use crate::exit;

#[derive(Debug)]
pub struct TuneProgress {
    line: ProgressBar,
    activity: RefCell<String>,
    last_logged: Cell<Instant>,
}

impl TuneProgress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{elapsed_precise} {wide_msg}");
        let line = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        let line = line.with_finish(ProgressFinish::AndClear);
        line.enable_steady_tick(Duration::from_millis(500));
        Self { line, activity: RefCell::default(), last_logged: Cell::new(Instant::now()) }
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Began { .. } => return,
            Event::Note(note) => return self.warn(note),
            Event::Activity(activity) => _ = self.activity.replace(activity.to_owned()),
            Event::Ended { .. } => self.line.inc(1),
        }
        let message =
            format!("{} ({} builds and runs done)", self.activity.borrow(), self.line.position());
        if self.line.is_hidden() && self.last_logged.get().elapsed() >= LOG_PERIOD {
            self.last_logged.set(Instant::now());
            exit::tell(&message);
        }
        self.line.set_message(message);
    }

    pub fn warn(&self, message: &str) {
        self.line.suspend(|| exit::tell(message));
    }

    /// To standard output. Hours of tuning are not lost if that is closed, as the files have it all.
    pub fn print(&self, result: impl Display) {
        let _ = self.line.suspend(|| write!(io::stdout(), "{result}"));
    }
}
