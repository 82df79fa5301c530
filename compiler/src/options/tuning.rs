//! What `--print-tuning-options` prints. `docs/compiling.md` describes it.

use serde_json::{Value, json};

use super::table::{Group, LOOP_FORMS, RANGES, SWITCHES};

pub const FLAG: &str = "--print-tuning-options";

fn option(name: &str, kind: &str, default: Value, settings: Vec<(Value, String)>) -> Value {
    let setting = |(value, flag)| json!({"value": value, "flags": [flag]});
    json!({
        "name": name,
        "kind": kind,
        "group": Group::of(name),
        "needs_profile": Group::of(name) == Group::Profile,
        "default": default,
        "settings": settings.into_iter().map(setting).collect::<Vec<_>>(),
    })
}

pub fn list() -> Value {
    let switches = SWITCHES.iter().map(|switch| {
        let name = switch.name;
        let [on, off] = ["-ft4", "-fno-t4"].map(|start| format!("{start}-{name}"));
        option(name, "switch", switch.is_on.into(), vec![(true.into(), on), (false.into(), off)])
    });
    let forms = LOOP_FORMS.map(|form| (form.into(), format!("-ft4-loops={form}")));
    let choice = option("loop-form", "choice", LOOP_FORMS[0].into(), forms.into());
    let ranges = RANGES.iter().map(|range| {
        let prefix = format!("-ft4-{}=", range.name);
        let trials = range.trials.iter().map(|&it| (it.into(), format!("{prefix}{it}")));
        let mut option = option(range.name, "range", range.usual.into(), trials.collect());
        option["min"] = json!(range.trials.first());
        option["max"] = json!(range.trials.last());
        option["prefix"] = prefix.into();
        option
    });
    switches.chain([choice]).chain(ranges).collect()
}
