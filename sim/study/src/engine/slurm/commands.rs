//! Slurm's commands, and what they print.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Options;

/// The states, of those in `man squeue`, from which a job does not go on.
const FINAL_STATES: [&str; 11] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "SPECIAL_EXIT",
    "TIMEOUT",
];

pub fn is_final(state: &str) -> bool {
    FINAL_STATES.contains(&state)
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output().with_context(|| {
        format!(
            "cannot start {name}; --slurm needs a host that can submit jobs (Debian's slurm-client)"
        )
    })?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed: {}", complaint.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The most tasks that the cluster allows in one array, counting from index 0.
pub fn array_limit() -> Result<usize> {
    parse_array_limit(&output(Command::new("scontrol").args(["show", "config"]))?)
}

fn parse_array_limit(config: &str) -> Result<usize> {
    let settings = config.lines().filter_map(|line| line.split_once('='));
    let setting = |name| settings.clone().find(|(key, _)| key.trim() == name).map(|it| it.1.trim());
    let size = setting("MaxArraySize").and_then(|size| size.parse::<usize>().ok());
    let size = size.context("`scontrol show config` gives no MaxArraySize")?;
    let mut parameters = setting("SchedulerParameters").unwrap_or_default().split(',');
    let tasks = parameters.find_map(|it| it.strip_prefix("max_array_tasks=")?.parse().ok());
    let limit = tasks.map_or(size, |tasks| size.min(tasks));
    ensure!(limit > 0, "this cluster allows no job arrays (its MaxArraySize is 0)");
    Ok(limit)
}

/// Submits `script` of `folder` as an array, with `folder` as its argument, and returns the job's id.
pub fn submit(
    options: &Options,
    name: &str,
    tasks: usize,
    folder: &Path,
    script: &str,
) -> Result<String> {
    let mut command = Command::new("sbatch");
    command.current_dir(folder).args(["--ntasks=1", "--cpus-per-task=1"]);
    let named =
        [("partition", &options.partition), ("time", &options.time), ("mem", &options.memory)];
    for (option, value) in named {
        command.args(value.as_ref().map(|value| format!("--{option}={value}")));
    }
    // The last of two options wins, and the sweep relies on these.
    command.args(&options.extra).args(["--parsable", "--output=/dev/null"]);
    command.arg(format!("--job-name={name}")).arg(format!("--array=0-{}", tasks - 1));
    let answer = output(command.arg(script).arg(folder))?;
    Ok(answer.trim().split(';').next().unwrap_or_default().to_owned())
}

/// The state of each task, by job name and index. Slurm forgets a task some time after it ends.
pub type States = HashMap<(String, usize), String>;

/// Asks by name, since Slurm reuses ids and takes a forgotten one for an error.
pub fn states<'a>(names: impl Iterator<Item = &'a str>) -> Result<States> {
    let mut command = Command::new("squeue");
    // A user's defaults could hide jobs.
    for (variable, _) in std::env::vars_os() {
        if variable.as_encoded_bytes().starts_with(b"SQUEUE_") {
            command.env_remove(variable);
        }
    }
    command.args(["--noheader", "--all", "--array", "--states=all", "--format=%j %K %T"]);
    let listing = output(command.arg(format!("--name={}", names.collect::<Vec<_>>().join(","))))?;
    Ok(listing.lines().filter_map(parse_state).collect())
}

/// Tasks that were cancelled before they started may share a line, with no index.
fn parse_state(line: &str) -> Option<((String, usize), String)> {
    let [name, index, state] = line.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
    Some(((name.to_owned(), index.parse().ok()?), state.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_two_array_limits_holds() {
        let size = "MaxArraySize            = 1001\nMaxJobCount             = 10000\n";
        assert_eq!(parse_array_limit(size).unwrap(), 1001);
        let both = format!("{size}SchedulerParameters     = defer,max_array_tasks=50\n");
        assert_eq!(parse_array_limit(&both).unwrap(), 50);
        assert!(
            parse_array_limit("MaxArraySize = 0")
                .unwrap_err()
                .to_string()
                .contains("no job arrays")
        );
    }
}
