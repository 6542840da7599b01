//! First columns that say where each row was measured.

use super::{assert_notes, assert_reads, assert_refuses, totals};

const WITH_AXIS: &str = "[[0.5,8,7],[1,2,9],[1.5,6,4]]";

fn named(name: &str) -> String {
    format!("{name},a,b\n0.5,8,7\n1.0,2,9\n1.5,6,4\n")
}

#[test]
fn an_axis_that_rises_evenly_needs_a_flag() {
    let spectrogram = "Time,100Hz,500Hz\n0.0,-80,-75\n0.5,-82,-72\n1.0,-81,-60\n";
    assert_refuses(spectrogram, "", &["\"Time\"", "--index", "--no-index"]);
    assert_eq!(totals(spectrogram, "--index"), "-207 -243");
    for name in ["t", "t[ms]", "Time (s)", "elapsed_time", "freqHz", "FREQUENCY", "depth/m", "x"] {
        assert_refuses(named(name), "", &["--index"]);
        assert_eq!(assert_reads(named(name), "--no-index", WITH_AXIS).len(), 1);
    }
    for table in [
        "time,a\n0.023,8\n0.046,2\n0.070,6\n0.093,1\n",
        "time;a\n0,500;8\n1,000;2\n1,500;6\n",
        "frame,a\n1,8\n2,2\n3,6\n",
    ] {
        assert_refuses(table, "", &["--index"]);
    }
}

#[test]
fn another_column_that_rises_evenly_is_read_with_a_note() {
    assert_notes(&named("load"), "", WITH_AXIS, "--index");
    for names in ["t0,t1,t2", "x,y,z", "# time,a,b", "Depth survey"] {
        let table = named("load").replace("load,a,b", names);
        assert_notes(&table, "", WITH_AXIS, "--index");
    }
}

#[test]
fn an_axis_that_is_uneven_or_falls_is_read_with_a_note() {
    assert_notes("freq,a\n10,8\n20,2\n40,6\n", "", "[[10,8],[20,2],[40,6]]", "--index");
    assert_notes("depth,a\n30,8\n20,2\n10,6\n", "", "[[30,8],[20,2],[10,6]]", "--index");
}

#[test]
fn a_first_column_without_a_trend_or_a_name_is_plain_data() {
    assert_eq!(assert_reads("time,a\n5,8\n9,2\n7,6\n", "", "[[5,8],[9,2],[7,6]]").len(), 1);
    assert_eq!(assert_reads("0.5,8,7\n1.0,2,9\n1.5,6,4\n", "", WITH_AXIS), [""; 0]);
}
