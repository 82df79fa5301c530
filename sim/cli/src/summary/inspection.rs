//! What `swarmsim inspect` prints.

use std::fmt;

use swarmsim_trace::inspect::{Dependence, Distribution, Inspection, PathPart};

use super::source::place;
use super::table::Table;
use super::{MOST_FUNCTIONS, count, percent, plural, printable};

const MOST_PATH_PARTS: usize = 10;

#[derive(Debug)]
pub struct InspectionSummary<'a>(pub &'a Inspection);

impl fmt::Display for InspectionSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inspection = self.0;
        let Inspection { tasks, instructions, main_instructions, .. } = *inspection;
        write!(out, "{} and {}", plural(tasks, "task"), plural(instructions, "instruction"))?;
        if main_instructions > 0 {
            write!(out, ", {} of them outside tasks", percent(main_instructions, instructions))?;
        }
        writeln!(out)?;
        if tasks == 0 {
            return Ok(());
        }
        write!(out, "{}{}{}", sizes(inspection), functions(inspection), parallelism(inspection))?;

        let (path, span) = (&inspection.critical_path, inspection.parallelism[0].span);
        let tasks = plural(path.iter().map(|part| part.tasks).sum(), "task");
        writeln!(out, "\nCritical path: {} in {tasks}", plural(span, "instruction"))?;
        let (shown, rest) = path.split_at(path.len().min(MOST_PATH_PARTS));
        for PathPart { function, waits_for, tasks, instructions } in shown {
            let (share, function) = (percent(*instructions, span), printable(function));
            writeln!(out, "  {share:>6}  {} × {function}{}", count(*tasks), reason(waits_for))?;
        }
        if !rest.is_empty() {
            let share = percent(rest.iter().map(|part| part.instructions).sum(), span);
            writeln!(
                out,
                "  {share:>6}  {}, which --json lists",
                plural(rest.len() as u64, "other")
            )?;
        }
        Ok(())
    }
}

fn sizes(inspection: &Inspection) -> Table<6> {
    let rows = [
        ("instructions", inspection.task_instructions),
        ("words read", inspection.words_read),
        ("words written", inspection.words_written),
        ("lines read", inspection.lines_read),
        ("lines written", inspection.lines_written),
    ];
    let row = |(name, Distribution { mean, median, p90, p99, max, .. }): (&str, _)| {
        [name.to_owned(), format!("{mean:.1}"), count(median), count(p90), count(p99), count(max)]
    };
    Table::new(["A task's", "mean", "median", "90%", "99%", "max"], rows.map(row))
}

fn functions(inspection: &Inspection) -> Table<6> {
    let rows = inspection.functions.iter().take(MOST_FUNCTIONS).map(|function| {
        let mean = |total: u64| format!("{:.1}", total as f64 / function.tasks as f64);
        [
            printable(&function.name),
            count(function.tasks),
            percent(function.instructions, inspection.instructions),
            mean(function.instructions),
            mean(function.lines_read),
            mean(function.lines_written),
        ]
    });
    let headings = ["Task functions", "tasks", "share", "instr./task", "lines read", "written"];
    Table::new(headings, rows)
}

fn parallelism(inspection: &Inspection) -> Table<3> {
    let rows = inspection.parallelism.map(|limit| {
        let window = |tasks| format!("window of {}", plural(tasks as u64, "task"));
        let name = limit.window.map_or("unlimited".to_owned(), window);
        [name, format!("{:.1}", limit.parallelism), count(limit.span)]
    });
    Table::new(["Ideal parallelism", "", "span"], rows)
}

fn reason(dependence: &Dependence) -> String {
    match dependence {
        Dependence::Nothing => String::new(),
        Dependence::Spawn { parent } => format!(", spawned by {}", printable(parent)),
        Dependence::Serial { after } => format!(", serialised after {}", printable(after)),
        Dependence::Data { writer, location, variable, address } => {
            let data = match (variable, address) {
                (Some(variable), _) => printable(variable),
                (None, Some(address)) => format!("{address:#x}"),
                (None, None) => "a heap block".to_owned(),
            };
            let at = location.as_ref().map_or(String::new(), |at| format!(" at {}", place(at)));
            format!(", reading {data}{at} from {}", printable(writer))
        }
    }
}
