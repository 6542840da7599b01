//! Tables that can be read in two ways. None may be read in silence.

use super::{assert_notes, assert_reads, assert_refuses, totals};

const CLEAN: &str = "[[7,8],[9,6]]";

#[test]
fn rows_of_empty_cells_make_no_difference_at_the_edge_and_are_refused_within() {
    for table in [
        ",\n7,8\n9,6\n,\n,\n",
        "a\tb\n\t\n7\t8\n9\t6\n",
        "7 8\n9 6\n\"\" \"\"\n",
        "Title,,,\n,,,\n,a,b,\n,7,8,\n,9,6,\n",
    ] {
        assert_reads(table, "", CLEAN);
    }
    for table in ["7,8\n,\n9,6\n", "1.0\n\"\"\n3.0\n"] {
        assert_refuses(table, "", &["line 2", "blank line", "row of NaN"]);
    }
}

#[test]
fn a_comment_that_could_be_cells_is_refused_and_no_flag_is_offered_that_would_drop_it() {
    for (table, line) in [
        ("a,b\n#DIV/0!,9\n2,8\n", 2),
        ("7;8\n#NV;4\n9;6\n", 2),
        ("7;8\n9;6\n#NV;#NV\n", 3),
        ("####,4\n7,8\n9,6\n", 1),
        ("7 8\n# 1\n9 6\n", 2),
        ("7 8 #\n9 6 #\n", 1),
        ("7\n#NV\n9\n", 2),
        ("7,8,a\n#REF!,4,b\n", 2),
    ] {
        for flags in ["", "--header", "--columns 0"] {
            let ran = super::solve(table, flags);
            assert_eq!((ran.status, &ran.stdout[..]), (1, ""), "{table:?} {flags}");
        }
        let ran = super::solve(table, "--columns 0");
        ran.assert_says(1, &[&format!("line {line},"), "may be a comment"]);
        assert!(!ran.stderr.contains("--"), "{ran:?}");
    }
    for table in ["# a,b\n7,8\n9,6\n", "# 100,200\n7,8\n9,6\n", "# run 5\n#\n7 8 # row 1\n9 6\n"] {
        assert_eq!(assert_reads(table, "", CLEAN), [""; 0], "{table:?}");
    }
}

#[test]
fn a_faulty_row_under_a_header_is_not_offered_as_another_header() {
    for table in ["a,b\noops,9\n2,8\n", "a,b,Remarks\n5,1,fine\n2,8\n"] {
        let ran = super::solve(table, "");
        ran.assert_says(1, &["line 2", "is not a number"]);
        assert!(!ran.stderr.contains("--header"), "{ran:?}");
    }
}

#[test]
fn a_header_that_is_certain_does_not_take_a_faulty_row_with_it() {
    let markdown = "| a | b |\n|--|--|\n| oops | 9 |\n| 2 | 8 |\n";
    assert_refuses(markdown, "", &["line 3", "\"oops\" is not a number"]);
    for table in ["a,b\noops,9\n2,8\n", "depth,2020\noops,9\n2,8\n"] {
        assert_refuses(table, "--header", &["line 2", "\"oops\" is not a number"]);
    }
}

#[test]
fn a_header_that_is_one_name_short_points_to_an_index() {
    for table in ["    a  b\n10  7  8\n20  9  6\n", "a,b\n10,7,8\n20,9,6\n"] {
        assert_refuses(table, "", &["line 2", "--index", "--no-index"]);
        assert_reads(table, "--index", CLEAN);
        assert_reads(table, "--header --index", CLEAN);
    }
}

#[test]
fn every_column_of_pandas_index_is_dropped() {
    for table in [
        ",Unnamed: 0,a,b\n0,0,7,8\n1,1,9,6\n",
        "Unnamed: 0.1,Unnamed: 0,a,b\n0,0,7,8\n1,1,9,6\n",
        ",,a,b\n2020,1,7,8\n2020,2,9,6\n",
    ] {
        for flags in ["", "--index"] {
            assert_notes(table, flags, CLEAN, "dropped the index, which is left of column 2");
        }
    }
    for table in [" a b\n0 7 8\n1 9 6\n", " 0 1\n0 7 8\n1 9 6\n"] {
        assert_reads(table, "", CLEAN);
    }
    assert_reads(",,a\n1,2,3\n4,5,6\n", "--no-index", "[[1,2,3],[4,5,6]]");
}

#[test]
fn header_flags_mean_the_line_after_a_title() {
    assert_reads("Title\n0,1\n7,8\n", "--no-header", "[[0,1],[7,8]]");
    assert_reads("Survey\n2020,2021\n7,8\n9,6\n", "--header", CLEAN);
    assert_reads("Survey\na,b\n7,8\n9,6\n", "--header", CLEAN);
    let sized = "Title\n2 2\n7 8\n9 6\n";
    assert_refuses(sized, "", &["line 2", "--judge", "--header", "--no-header"]);
    assert_eq!(totals(sized, "--judge"), "17 13\n");
    assert_reads(sized, "--header", CLEAN);
    assert_reads(sized, "--no-header", "[[2,2],[7,8],[9,6]]");
}

#[test]
fn a_title_that_could_be_the_header_costs_no_row() {
    let table = "west bank east bank\n7 8\n9 6\n";
    assert_refuses(table, "--header", &["--skip-rows 1 or --skip-rows 2"]);
    assert_reads(table, "--skip-rows 1", CLEAN);
}

#[test]
fn header_does_not_hide_a_wrong_size() {
    for table in ["3 3\n1 2 3\n4 5 6\n", "3\n1 2 3\n4 5 6\n", "Title\n3 3\n1 2 3\n4 5 6\n"] {
        assert_refuses(table, "--header", &["expected 3 rows", "found 2"]);
    }
    assert_refuses("1 5\n1 2 3 4\n", "--header", &["expected 5 cells as the size says"]);
    assert_reads("1 2\n7 8\n9 6\n", "--header", CLEAN);
}

#[test]
fn one_column_with_thousands_is_refused_where_a_group_is_no_cell() {
    for table in ["1,000\n2,500\n", "1 034,5\n2 345,5\n", "12,050.5\n2,345.5\n"] {
        assert_refuses(table, "", &["thousands", "--columns 0-"]);
    }
    assert_reads("1,000\n2,500\n", "--columns 0-", "[[1,0],[2,500]]");
    assert_reads("1,500\n2,250\n", "", "[[1,500],[2,250]]");
}

#[test]
fn a_title_that_is_one_field_short_does_not_settle_the_first_row() {
    let table = "Run,A,B,C\n0,100,200,300,400\n0.5,5,1,7,2\n1,2,8,3,4\n1.5,6,2,9,1\n2,3,7,1,5\n";
    for flags in ["", "--index", "--header --index"] {
        assert_refuses(table, flags, &["--skip-rows 2"]);
    }
    assert_eq!(totals(table, "--skip-rows 2 --index"), "31 6");
    assert_refuses("a b\n0 5 1\n1 2 8\n", "--header", &["--skip-rows 1 or --skip-rows 2"]);
}

#[test]
fn of_a_header_and_its_units_the_header_tells_the_index() {
    assert_reads("a,b\n,dB\n7,8\n9,6\n", "", CLEAN);
    assert_reads(",a,b\nunit,ms,dB\n17,7,8\n4,9,6\n", "", CLEAN);
}

#[test]
fn a_labelled_row_is_never_taken_for_a_title_or_a_second_header() {
    for table in ["a,5,1\nb,2,8\nTotal,7,9,16\n", "a,5\nb,2\nTotal,7,7\n", "a,5,1,\nb,2,8,4\n"] {
        assert_refuses(table, "", &[]);
    }
    let walled = super::solve("n,a,b\nEU,x,x\nAS,4,9\nNA,5,1\n", "--index");
    assert!(walled.answer().contains("no path"), "{walled:?}");
}

#[test]
fn judge_passes_over_any_title() {
    assert_eq!(totals("Case 1\n2 2\n7 8\n9 6\n", "--judge"), "17 13\n");
}

#[test]
fn spaces_within_the_fields_of_a_tab_separated_table_separate_nothing() {
    assert_reads("Lot 4\t7\t8\nLot 9\t9\t6\n", "--no-header", CLEAN);
    for table in ["site\ta\tb\nnorth\tabout 7\t8\nsouth\t9\t6\n", "n a b\nN about 7 8\nS 9 6\n"] {
        assert_refuses(table, "", &["line 2", "about"]);
    }
}

#[test]
fn a_labelled_last_row_of_sums_may_be_totals() {
    let table = "site,a,b\nnorth,7.5,8\nsouth,9,6\nSumme,16.5,14\n";
    assert_refuses(table, "", &["line 4", "totals", "--index"]);
    assert_reads(table, "--index", "[[7.5,8],[9,6],[16.5,14]]");
    assert_reads("7,8\n9,6\n16,14\n", "", "[[7,8],[9,6],[16,14]]");
}
