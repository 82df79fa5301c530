//! The timeline in Chrome's trace-event format, which Perfetto opens. A cycle is a microsecond.
//!
//! One process has a thread for each core and for each tile's aborts: Perfetto keeps threads in
//! order, but would shuffle a process for each tile by how busy it is. It colours a slice by its
//! name, so each is named for its fate and holds another that is named for its code.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Abort, Point, Sample, Slice, Timeline};
use crate::execution::{Execution, Fate};
use crate::names::label;

/// An arrow binds to the slice that encloses its end, so ends lie this far inside their slices.
const INSET: f64 = 0.25;
/// Perfetto rounds to nanoseconds, and drops a slice that then overlaps another. So a cycle has
/// room for only so many abort marks side by side, and each leaves a gap after it.
const MOST_MARKS: usize = 100;
const MARK_FILL: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Track {
    pid: usize,
    tid: usize,
}

/// Holds the counters. No id is 0, which Perfetto takes for the idle thread.
const CHIP: Track = Track { pid: 1, tid: 1 };
const CORES: Track = Track { pid: 2, tid: 2 };

#[derive(Debug, Default, Serialize)]
struct Event<'a> {
    ph: char,
    name: &'a str,
    #[serde(flatten)]
    track: Track,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cat: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bp: Option<char>,
    #[serde(skip_serializing_if = "Value::is_null")]
    args: Value,
}

struct Writer<'a, Out: Write> {
    timeline: &'a Timeline,
    out: BufWriter<Out>,
    separator: &'static str,
    arrows: u64,
}

impl Timeline {
    pub fn write_perfetto(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        let about = json!({"from_cycle": self.cycles.start, "to_cycle": self.cycles.end});
        write!(out, r#"{{"otherData":{about},"traceEvents":["#)?;
        let mut writer = Writer { timeline: self, out, separator: "\n", arrows: 0 };
        writer.name_tracks()?;
        self.slices.iter().try_for_each(|slice| writer.slice(slice))?;
        for aborts in self.aborts.chunk_by(|left, right| left.cycle == right.cycle) {
            // Those of one cycle share it, so that each can be picked.
            let marks = aborts.len().min(MOST_MARKS);
            for (index, abort) in aborts.iter().enumerate() {
                let start = (index * marks / aborts.len()) as f64 / marks as f64;
                writer.abort(abort, abort.cycle as f64 + start, MARK_FILL / marks as f64)?;
            }
        }
        self.samples.iter().try_for_each(|sample| writer.sample(sample))?;
        writeln!(writer.out, "\n]}}")?;
        writer.out.flush()
    }

    /// Ids rise down the page. They follow the process's own, which would mean its main thread.
    fn core_track(&self, core: usize) -> Track {
        Track { tid: CORES.tid + 2 + self.tile_of_core[core] + core, ..CORES }
    }

    /// That of the core's tile, just above its first core.
    fn abort_track(&self, core: usize) -> Track {
        let first = self.tile_of_core.partition_point(|tile| *tile < self.tile_of_core[core]);
        Track { tid: self.core_track(first).tid - 1, ..CORES }
    }
}

impl<Out: Write> Writer<'_, Out> {
    fn event(&mut self, event: Event<'_>) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.out, &event)?)
    }

    fn name(&mut self, what: &str, track: Track, name: &str) -> io::Result<()> {
        let args = json!({ "name": name });
        self.event(Event { ph: 'M', name: what, track, args, ..Event::default() })
    }

    fn name_tracks(&mut self) -> io::Result<()> {
        let timeline = self.timeline;
        // Tracks are sorted by name, so numbers are padded.
        let digits = (timeline.tile_of_core.len() - 1).to_string().len();
        self.name("process_name", CHIP, "chip")?;
        self.name("process_name", CORES, "cores")?;
        for (core, &tile) in timeline.tile_of_core.iter().enumerate() {
            if core == 0 || timeline.tile_of_core[core - 1] != tile {
                let track = timeline.abort_track(core);
                self.name("thread_name", track, &format!("tile {tile:0digits$} aborts"))?;
            }
            let name = format!("tile {tile:0digits$} core {core:0digits$}");
            self.name("thread_name", timeline.core_track(core), &name)?;
        }
        Ok(())
    }

    fn slice(&mut self, Slice { stretch, spawned }: &Slice) -> io::Result<()> {
        let timeline = self.timeline;
        let (track, ts) = (timeline.core_track(stretch.core), stretch.start as f64);
        let dur = Some((stretch.end - stretch.start) as f64);
        let slice = |name, args| Event { ph: 'X', name, track, ts, dur, args, ..Event::default() };
        self.event(slice(stretch.fate.name(), Value::Null))?;
        match (&stretch.execution, stretch.fate) {
            (Some(execution), fate) => {
                let mut args = describe(execution);
                if let Fate::Aborted(cause) = fate {
                    args["cause"] = label(cause).into();
                }
                self.event(slice(&timeline.functions[&execution.function], args))?;
            }
            (None, Fate::Flush) => self.event(slice("(flush)", Value::Null))?,
            (None, Fate::Spill) => self.event(slice("(spiller)", Value::Null))?,
            (None, Fate::Requeue) => self.event(slice("(requeuer)", Value::Null))?,
            (None, _) => {}
        }
        self.arrow("spawn", *spawned, track, ts + INSET)
    }

    fn abort(&mut self, abort: &Abort, ts: f64, width: f64) -> io::Result<()> {
        let track = self.timeline.abort_track(abort.victim.core);
        let mut args = describe(&abort.victim);
        args["function"] = self.timeline.functions[&abort.victim.function].as_str().into();
        if let Some(line) = abort.line {
            args["line"] = format!("{line:#x}").into();
        }
        let (name, dur) = (&label(abort.cause), Some(width));
        self.event(Event { ph: 'X', name, track, ts, dur, args, ..Event::default() })?;
        self.arrow("abort", abort.culprit, track, ts + width * INSET)?;
        self.arrow("victim", abort.victim_end, track, ts + width * INSET)
    }

    fn arrow(&mut self, name: &str, from: Option<Point>, to: Track, ts: f64) -> io::Result<()> {
        let Some(from) = from else { return Ok(()) };
        self.arrows += 1;
        let end = Event { name, cat: Some(name), id: Some(self.arrows), ..Event::default() };
        let track = self.timeline.core_track(from.core);
        self.event(Event {
            ph: 's',
            track,
            ts: from.cycle as f64 - INSET,
            args: Value::Null,
            ..end
        })?;
        self.event(Event { ph: 'f', track: to, ts, bp: Some('e'), ..end })
    }

    fn sample(&mut self, &Sample { cycle, gvt, total, fullest }: &Sample) -> io::Result<()> {
        let entries = |total, fullest| json!({"all tiles": total, "fullest tile": fullest});
        let counters = [
            ("GVT", json!({ "timestamp": gvt })),
            ("task queue", entries(total.task_queue, fullest.task_queue)),
            ("commit queue", entries(total.commit_queue, fullest.commit_queue)),
            ("send buffer", entries(total.send_buffer, fullest.send_buffer)),
        ];
        counters.into_iter().try_for_each(|(name, args)| {
            let ts = cycle as f64;
            self.event(Event { ph: 'C', name, track: CHIP, ts, args, ..Event::default() })
        })
    }
}

fn describe(execution: &Execution) -> Value {
    json!({"task": execution.task.0, "timestamp": execution.timestamp, "depth": execution.depth})
}
