//! Grids in which each character is a cell.

use super::{assert_reads, assert_refuses, totals};

const CLEAN: &str = "[[5,1,7],[2,8,3]]";

#[test]
fn digits_makes_each_character_a_cell() {
    assert_eq!(totals("517\n283\n", "--digits"), "15 3");
    for file in [
        "517\n283",
        "\u{feff}517\r\n\r\n283\r\n",
        "```\n# a comment\n517\n283\n```\n",
        "Day 15\n517\n283\n",
        "2 3\n517\n283\n",
        "2\n517\n283\n",
        "5 1 7\n2 8 3\n",
    ] {
        assert_reads(file, "--digits", CLEAN);
    }
    assert_reads("012\n517\n283\n", "--digits --header", CLEAN);
    assert_reads("0x7\n283\n", "--digits --wall 8", "[[0,x,7],[2,x,3]]");
    assert_eq!(totals("2 3\n517\n283\n", "--digits --judge"), "15 3\n");
}

#[test]
fn a_faulty_row_of_digits_is_refused_with_its_place() {
    assert_refuses("5O7\n283\n", "--digits", &["line 1, column 2", "expected a digit"]);
    assert_refuses("517\n#8#\n", "--digits", &["line 2, column 1", "x for a wall"]);
    assert_refuses("517\n28\n", "--digits", &["line 2", "expected 3 cells"]);
    assert_refuses("3 3\n517\n283\n", "--digits", &["expected 3 rows", "found 2"]);
    assert_refuses("2 4\n517\n283\n", "--digits", &["expected 4 columns", "found 3"]);
    assert_refuses("Title\n", "--digits", &["expected rows of digits"]);
}

#[test]
fn lines_that_differ_in_length_are_numbers() {
    assert_eq!(assert_reads("517\n283\n", "--no-digits", "[[517],[283]]"), [""; 0]);
    for (file, clean) in [("51\n283\n", "[[51],[283]]"), ("5\n0\n", "[[5],[0]]")] {
        assert_eq!(assert_reads(file, "", clean), [""; 0]);
    }
}

#[test]
fn lines_of_one_length_need_a_flag() {
    for file in ["517\n283\n", "1234567890\n1000000000\n", "517\n083\n", "Day 15 input\n017\n283\n"]
    {
        assert_refuses(file, "", &["--digits", "--no-digits"]);
    }
    assert_eq!(totals("1234567890\n1000000000\n", "--no-digits"), "2234567890 2234567890");
    assert_eq!(totals("517\n083\n", "--no-digits"), "600 600");
}

#[test]
fn digits_that_fail_as_a_table_point_to_the_flag() {
    for file in ["2 3\n517\n283\n", "517\n2x3\n", &format!("{0}\n{0}\n", "7".repeat(600))] {
        assert_refuses(file, "", &["pass --digits"]);
    }
}
