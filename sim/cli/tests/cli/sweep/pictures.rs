//! The plots and the report, as files.

use super::SWEEP;
use crate::Folder;

const TWO_AXES: &str = "[axes]\ncores = [1, 4]\nl2.latency = [5, 50]";

#[test]
fn names_stay_text_in_every_file() {
    let name = "=1+1 <script>\"$(x)&";
    let folder = Folder::with_sweep(&format!(
        "[[workload]]\nname = '{name}'\ninput = 'wide.json'\n{TWO_AXES}"
    ));
    folder.expect(SWEEP, 0, "Wrote");
    assert!(folder.text("out/results.csv").contains("\n\"'=1+1 <script>"));
    assert_eq!(folder.column("workload"), [name; 4]);
    let plots = ["speedup", "cycles", "traffic", "sensitivity-l2-latency", "heatmap"];
    for plot in plots {
        let svg = folder.text(&format!("out/{plot}.svg"));
        assert!(svg.contains("=1+1") && !svg.contains("<scr"), "{svg}");
        assert!(folder.read(&format!("out/{plot}.png")).starts_with(b"\x89PNG"));
    }
    let page = folder.text("out/report.html");
    assert!(page.contains("=1+1 &lt;script&gt;") && !page.contains("<script"));
    assert!(
        page.matches("<svg").count() == plots.len()
            && !page.contains("src=")
            && !page.contains("href=")
    );
}

#[test]
fn plot_redraws_from_the_table_alone() {
    let folder = Folder::with_sweep(&format!("{}{TWO_AXES}", super::GRAPH_WORKLOAD));
    folder.expect(SWEEP, 0, "Wrote");
    folder.write(
        "copy.csv",
        format!("\u{feff}{}", folder.text("out/results.csv").replace('\n', "\r\n")),
    );
    folder.expect("plot copy.csv", 0, "speedup.png");
    assert_eq!(folder.read("speedup.svg"), folder.read("out/speedup.svg"));
    assert_eq!(folder.read("speedup.png"), folder.read("out/speedup.png"));

    folder.expect(
        "plot out -o one.svg --kind sensitivity --measure cycles --where cores=1",
        0,
        "one.svg",
    );
    assert!(folder.text("one.svg").contains("With cores = 1.") && !folder.path("one.png").exists());
    for (options, message) in [
        ("-x l3", "the axes are cores, l2.latency"),
        ("--where cores=9", "its values are 1, 4"),
        ("--measure speed", "no column of numbers called `speed`"),
        ("--measure status", "no column of numbers called `status`"),
        ("--kind heatmap --where cores=4", "two axes that vary"),
        ("--width 0", "inches wide"),
        ("-o figure.pdf", "SVG or PNG"),
    ] {
        folder.expect(&format!("plot out {options}"), 2, message);
    }
    let run = folder.expect("plot out -o absent/plot", 125, "cannot write absent/plot.svg");
    assert!(!run.error.contains(".swarmsim-"), "{run:?}");
}
