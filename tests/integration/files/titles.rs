//! A line is dropped only if it is clearly not data, and does not say how to read the data.

use super::{assert_notes, assert_reads, assert_refuses};

const CLEAN: &str = "[[5,1,7],[2,8,3]]";

#[test]
fn words_with_numbers_among_them_are_a_title() {
    for title in ["Survey 2024 tile 7", "2024 survey", "测量 2024", "Run of 2024-01-05 at noon"] {
        assert_notes(&format!("{title}\n5 1 7\n2 8 3\n"), "", CLEAN, "dropped the title");
    }
    assert_reads("Heights, in metres\n5,1,7\n2,8,3\n", "", CLEAN);
    assert_reads(",2024-01,2024-02,2024-03\n0,5,1,7\n1,2,8,3\n", "", CLEAN);
}

#[test]
fn cells_that_have_run_together_are_refused() {
    for (table, place) in [
        ("  5.00-10.00  7.00\n  2.00  8.00  3.00\n", "line 1, column 0"),
        ("-5.00-10.00-17.00\n  2.00  8.00  3.00\n", "line 1, column 0"),
        (" 0.5E+01-0.1E+02   NaN\n 2 8 3\n", "line 1, column 0"),
        ("  2.00  8.00  3.00\n  7.00  5.00-10.00\n", "line 2, column 1"),
        ("  5.00-10.00\n  2.00-18.00\n", "line 1, column 0"),
    ] {
        assert_refuses(table, "", &[place, "run together", "put a space"]);
    }
}

#[test]
fn a_line_of_numbers_and_signs_is_dropped_only_on_request() {
    for line in [
        "5-10 7",
        "****** 7.00",
        "$5 $1 $7",
        "1/2 1/3",
        "2024-01-05",
        "* 1000",
        "***** ***** *****",
        "? ? ?",
    ] {
        let table = format!("{line}\n5 1 7\n2 8 3\n");
        assert_refuses(&table, "", &["line 1", "--header"]);
        assert_reads(&table, "--header", CLEAN);
    }
}

#[test]
fn a_missing_value_in_a_title_or_a_comment_is_not_ignored() {
    for line in [
        "NODATA_value -9999",
        "# ncols 3\n# nrows 2\n# NODATA_value -9999",
        "% Missing values: -9999",
        "Heights in metres (no data = -9999.0)",
        "# _FillValue = -9999 ;",
        "# missing_value: -32768\n# _FillValue: -9999",
        "# elev:_FillValue = -9999.f ;",
        "# elev:_FillValue = -9999s ;",
        "# null: -9999",
    ] {
        let table = format!("{line}\n5 -9999 7\n2 8 3\n");
        assert_refuses(&table, "", &["missing", "--wall=-9999 "]);
        assert_reads(&table, "--wall=-9999", "[[5,x,7],[2,8,3]]");
        assert_reads(format!("{line}\n5 1 7\n2 8 3\n"), "", CLEAN);
    }
}

#[test]
fn a_scale_in_a_title_or_a_comment_is_not_ignored() {
    for line in [
        "scale_factor 0.01",
        "# add_offset = 273.15",
        "# elev:scale_factor = 0.1f ;",
        "# scale_factor=1, add_offset=5",
        "multiplier : 10",
    ] {
        assert_refuses(format!("{line}\n5 1 7\n2 8 3\n"), "", &["line 1", "scaled"]);
    }
    assert_refuses("1.0000e+03 *\n5 1\n2 8\n", "--header", &["scale factor"]);
    assert_reads("# scale_factor: 1.0\n5 1 7\n2 8 3\n", "", CLEAN);
}

#[test]
fn rows_in_a_block_comment_are_not_read_as_cells() {
    for file in ["A = [1 2\n%{\n9 9\n%}\n3 4];", "1 2\n%{\n9 9\n%}\n3 4\n"] {
        assert_refuses(file, "", &["line 3", "block comment"]);
    }
}
