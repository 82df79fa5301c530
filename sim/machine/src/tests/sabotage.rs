//! Faults injected into the machine, to show that the checks would notice them.

/// Each field counts down the chances to commit its fault; the one that reaches zero is taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sabotage {
    pub dropped_check: u32,
    pub skipped_rollback: u32,
    pub lost_acknowledgement: u32,
}

fn strikes(countdown: &mut u32) -> bool {
    std::mem::replace(countdown, countdown.saturating_sub(1)) == 1
}

impl Sabotage {
    pub fn drops_check(&mut self) -> bool {
        strikes(&mut self.dropped_check)
    }

    pub fn maybe_skip_rollback<T>(&mut self, undo_log: &mut Vec<T>) {
        if !undo_log.is_empty() && strikes(&mut self.skipped_rollback) {
            undo_log.clear();
        }
    }

    pub fn loses_acknowledgement(&mut self) -> bool {
        strikes(&mut self.lost_acknowledgement)
    }
}
