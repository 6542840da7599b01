//! Tables that can be read in two ways. None may be read in silence.

use super::{assert_notes, assert_reads, assert_refuses, totals};

const CLEAN: &str = "[[7,8],[9,6]]";

#[test]
fn a_row_of_empty_cells_is_noted_wherever_it_stands() {
    for (table, line) in [
        (",\n7,8\n9,6\n", 1),
        ("7,8\n,\n9,6\n", 2),
        ("7,8\n9,6\n,\n", 3),
        ("a\tb\n\t\n7\t8\n9\t6\n", 2),
        ("7 8\n9 6\n\"\" \"\"\n", 3),
    ] {
        assert_notes(table, "", CLEAN, &format!("line {line}: dropped a row of empty cells"));
    }
    assert_notes("1.0\n\"\"\n3.0\n", "", "[[1],[3]]", "line 2: dropped a row of empty cells");
}

#[test]
fn many_empty_rows_are_counted_in_one_note() {
    assert_notes(",\n7,8\n9,6\n,\n", "", CLEAN, "and another on line 4");
    assert_eq!(
        assert_reads(format!("7,8\n9,6\n{}", ",\n".repeat(100)), "", CLEAN),
        [
            "line 3: dropped a row of empty cells, and 99 more on lines 4, 5, 6, 7, 8, 9, 10, 11, ..."
        ]
    );
}

#[test]
fn a_comment_that_looks_like_cells_is_noted() {
    for (table, line) in [
        ("7;8\n#NV;4\n9;6\n", 2),
        ("7;8\n9;6\n#NV;#NV\n", 3),
        ("####,4\n7,8\n9,6\n", 1),
        ("7 8\n# 1\n9 6\n", 2),
        ("7 8 #\n9 6 #\n", 1),
        ("7 8 # 1\n9 6 # 1\n", 1),
    ] {
        assert_notes(table, "", CLEAN, &format!("line {line}: dropped the comment"));
    }
    assert_notes("7\n#NV\n9\n", "", "[[7],[9]]", "line 2: dropped the comment \"#NV\"");
    assert_refuses("7,8\n#ERROR!,4\n", "", &["line 2, column 1", "#ERROR!"]);
    for table in ["# a,b\n7,8\n9,6\n", "# run 5\n7 8 # row 1\n9 6\n"] {
        assert_eq!(assert_reads(table, "", CLEAN), [""; 0], "{table:?}");
    }
}

#[test]
fn pandas_with_spaces_is_read_or_noted() {
    assert_notes("0 1\n7 8\n9 6\n", "", "[[0,1],[7,8],[9,6]]", "--header drops it");
    assert_reads("0 1\n7 8\n9 6\n", "--header", CLEAN);
    assert_eq!(assert_reads("0 1\n7 8\n", "--no-header", "[[0,1],[7,8]]"), [""; 0]);
    for table in [" a b\n10 7 8\n20 9 6\n", " 0 1\n0 7 8\n1 9 6\n"] {
        assert_notes(table, "", CLEAN, "dropped the first column");
    }
}

#[test]
fn a_header_that_is_one_name_short_points_to_an_index() {
    let printed = "    a  b\n10  7  8\n20  9  6\n";
    assert_refuses(printed, "", &["line 1", "--index", "--no-index"]);
    assert_reads(printed, "--index", CLEAN);
    assert_notes("a,b\n10,7,8\n20,9,6\n", "", "[[10,7,8],[20,9,6]]", "--index drops it");
    assert_reads("a,b\n10,7,8\n20,9,6\n", "--header --index", CLEAN);
}

#[test]
fn every_index_column_is_dropped() {
    for table in [
        ",Unnamed: 0,a,b\n0,0,7,8\n1,1,9,6\n",
        "Unnamed: 0.1,Unnamed: 0,a,b\n0,0,7,8\n1,1,9,6\n",
        ",index,a,b\n0,4,7,8\n1,5,9,6\n",
        ",,a,b\n2020,1,7,8\n2020,2,9,6\n",
    ] {
        for flags in ["", "--index"] {
            assert_notes(table, flags, CLEAN, "dropped the first 2 columns");
        }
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
    assert_notes(
        "west bank east bank\n7 8\n9 6\n",
        "--header",
        CLEAN,
        "line 2: read \"7 8\" as a row",
    );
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
fn one_column_with_thousands_is_noted() {
    for (table, clean) in [
        ("1,000\n2,500\n12,250\n", "[[1,0],[2,500],[12,250]]"),
        ("1 234,5\n2 345,5\n", "[[1,234.5],[2,345.5]]"),
        ("1,234.5\n2,345.5\n", "[[1,234.5],[2,345.5]]"),
        ("1.234,5\n2.345,5\n", "[[1.234,5],[2.345,5]]"),
    ] {
        assert_notes(table, "", clean, "thousands");
    }
    assert_eq!(assert_reads("1,500\n2,50\n", "", "[[1,500],[2,50]]"), [""; 0]);
}
