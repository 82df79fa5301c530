//! One line on a terminal that shows a long run to be alive.

use std::cell::Cell;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use swarmsim_machine::Progress;

/// A short run shows nothing.
const FIRST_DELAY: Duration = Duration::from_secs(1);
const PERIOD: Duration = Duration::from_millis(200);

/// Draws only if standard error is a terminal, and erases itself when dropped.
#[derive(Debug)]
pub struct ProgressLine {
    line: ProgressBar,
    next_draw: Cell<Instant>,
}

impl ProgressLine {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed_precise} {wide_msg}")
            .expect("the template is valid");
        Self {
            line: ProgressBar::new_spinner()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
            next_draw: Cell::new(Instant::now() + FIRST_DELAY),
        }
    }

    pub fn show(&self, message: impl FnOnce() -> String) {
        let now = Instant::now();
        if now >= self.next_draw.get() {
            self.next_draw.set(now + PERIOD);
            self.line.set_message(message());
            self.line.tick();
        }
    }

    pub fn show_run(&self, progress: Progress) {
        self.show(|| {
            let instructions = HumanCount(progress.instructions);
            let (cycles, tasks) =
                (HumanCount(progress.cycles), HumanCount(progress.tasks_committed));
            if progress.timed {
                format!("{cycles} cycles, {tasks} tasks committed, {instructions} instructions")
            } else {
                format!("untimed, {instructions} instructions")
            }
        });
    }
}
