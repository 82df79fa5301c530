//! Tells the report about calls, and about everything that the other passes left alone.

use super::Program;
use super::sites::{Placement, Target};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{TASK_BEGIN, TASK_END, calls};
use crate::analysis::judge::judge_loops;
use crate::analysis::summary::Worth;
use crate::llvm::{Function, Value};
use crate::options::Technique;
use crate::report::{Obstacle, Remark};

impl Program<'_> {
    pub fn remark_on_call(&mut self, call: Value, callee: Function, form: &'static str) {
        self.report.add(Remark::on_call(call, callee).with_form(form));
    }

    pub fn remark_on_site(&mut self, site: Value, target: Target, form: &'static str) {
        if let Some(callee) = self.summaries.original_callee(site) {
            let is_hinted = matches!(target.placement, Placement::Address(..))
                && self.options.uses(Technique::Hints);
            let hint = is_hinted.then_some("the line that it stores to");
            self.report.add(Remark { hint, ..Remark::on_call(site, callee).with_form(form) });
        }
    }
}

/// Gives a reason for each loop and call that has no remark yet.
pub fn explain_the_rest(program: &mut Program, originals: &[Function]) {
    let Program { summaries, options, report, .. } = program;
    for &function in originals {
        let cfg = Cfg::new(function);
        let fixed = summaries.of(function).and_then(|summary| summary.fixed);
        for (of, verdict) in cfg.loops.iter().zip(judge_loops(&cfg, summaries, options)) {
            let obstacle = fixed.or(verdict.plan.err()).unwrap_or(Obstacle::InSerialCode);
            report.add_if_new(Remark::on_loop(of).with_obstacle(obstacle));
        }
        for call in cfg.order.iter().flat_map(|block| block.instructions()) {
            let Some(callee) = call.callee().filter(|it| !it.is_intrinsic()) else { continue };
            if calls(call, TASK_BEGIN) {
                report.add_if_new(Remark::on_task(call).with_obstacle(Obstacle::InSerialCode));
            }
            let obstacle = match summaries.of(callee) {
                None if calls(call, TASK_BEGIN) || calls(call, TASK_END) => continue,
                None => Obstacle::Library,
                Some(_) if !options.uses(Technique::Calls) => Obstacle::TurnedOff,
                Some(summary) if summaries.worth(call) == Worth::Nothing => {
                    let slight = if summary.is_unprofitable {
                        Obstacle::Profiled
                    } else {
                        Obstacle::TooSmall
                    };
                    summary.fixed.unwrap_or(slight)
                }
                Some(_) if callee.signature().is_variadic() => Obstacle::Variadic,
                Some(_) => Obstacle::InSerialCode,
            };
            report
                .add_if_new(Remark::on_call(call, callee).with_obstacle(fixed.unwrap_or(obstacle)));
        }
    }
}
