//! What MATLAB, Octave and Fortran write.

use super::{assert_notes, assert_reads, assert_refuses, totals};

const CLEAN: &str = "[[5,1,7],[2,8,3]]";

#[test]
fn a_matrix_has_a_row_for_each_line_or_semicolon() {
    for matrix in [
        "A = [\n5 1 7\n2 8 3\n];",
        "[5 1 7; 2 8 3]",
        "5 1 7;\n2 8 3;\n",
        "5,1,7;\r\n2,8,3\r\n",
        "[5, 1, 7; 2, 8, 3;]",
        "[5 1 7\n2 8 3]",
        "A = [5 1 7\n     2 8 3];",
        "A = [5, 1, 7\n 2, 8, 3];",
        "% depths\nA = [ % in m\n  5 1 7; % first [row]\n  2 8 3;\n]; % end",
        "A = [ ...\n 5 1 ...\n 7; 2 8 3];",
        "single([5 1 7;2 8 3])",
    ] {
        assert_eq!(assert_reads(matrix, "", CLEAN), [""; 0], "{matrix:?}");
        assert_eq!(totals(matrix, ""), "15 3");
    }
    assert_reads("[5; 1; 7]", "", "[[5],[1],[7]]");
    assert_refuses("A = [5 1 7\n 2 8];", "", &["line 2", "expected 3 cells"]);
    assert_refuses("[5 1; 2 8]'", "", &["nothing after the list"]);
    assert_refuses("[5 1; 2 8", "", &["expected \"]\""]);
}

#[test]
fn one_row_that_python_wrapped_stays_one_row() {
    for list in ["[5, 1,\n 7, 2]", "[\n  5,\n  1,\n  7,\n  2\n]", "a = [5, 1,\n7, 2];"] {
        assert_reads(list, "", "[[5,1,7,2]]");
    }
}

#[test]
fn lines_that_may_be_rows_or_one_wrapped_row_are_never_read_in_silence() {
    for list in ["[5 1 7\n 2 8 3]", "[5 1 7\n 2]", "A = [5 1 7\n     2 8 3]"] {
        assert_refuses(list, "", &["one wrapped row", "\";\""]);
    }
}

#[test]
fn a_scale_line_is_refused_under_any_flag() {
    for file in ["1.0e+03 *\n0.5 0.1\n0.2 0.8\n", "A =\n\n   1.0e-04 *\n\n   0.5 0.1 0.3\n"] {
        for flags in ["", "--header", "--no-header"] {
            assert_refuses(file, flags, &["scale factor", "writematrix"]);
        }
    }
}

fn octave(name: &str, kind: &str, rest: &str) -> String {
    format!("# name: {name}\n# type: {kind}\n{rest}\n\n\n")
}

#[test]
fn an_octave_matrix_is_held_to_its_header() {
    let matrix = |cells| octave("A", "matrix", &format!("# rows: 3\n# columns: 2\n{cells}"));
    assert_eq!(assert_reads(matrix(" 2 2\n 7 8\n 9 6"), "", "[[2,2],[7,8],[9,6]]"), [""; 0]);
    assert_refuses(matrix(" 7 8\n 9 6"), "", &["\"3\" rows", "has 2"]);
    assert_reads("# name: west bank\n# type: survey\n5 1 7\n2 8 3\n", "", CLEAN);
}

#[test]
fn octave_variables_that_are_not_one_full_matrix_are_refused() {
    let sparse = octave("A", "sparse matrix", "# nnz: 2\n# rows: 2\n# columns: 2\n1 1 5\n2 2 8");
    assert_refuses(sparse, "", &["Octave", "sparse matrix", "full("]);
    assert_refuses("# type: sparse matrix\n1 1 5\n2 2 8\n", "", &["sparse matrix"]);
    assert_refuses(octave("A", "diagonal matrix", "5\n8"), "", &["diagonal matrix"]);
    assert_refuses(octave("A", "double_range", "1 5 1"), "", &["range"]);
    assert_refuses(octave("A", "matrix", "# ndims: 3\n 1 1 2\n 5\n 8"), "", &["column by column"]);
    let two = octave("A", "matrix", " 5 1 7") + &octave("B", "matrix", " 2 8 3");
    assert_refuses(two, "", &["line 6", "second Octave variable", "a file of its own"]);
}

#[test]
fn fortran_exponents_are_read() {
    assert_reads("0.5D+01 0.1D+01 7.d0\n.2D1 80D-1 3\n", "", CLEAN);
    assert_reads("1d2,2d6,3D\n5,1,7\n2,8,3\n", "--header", CLEAN);
    assert_refuses("5 2\n3 2d6\n", "", &["\"2d6\" is not a number"]);
}

#[test]
fn a_percent_sign_starts_a_comment_unless_it_is_a_unit() {
    for table in [
        "% depth in m\n5 1 7\n2 8 3\n",
        "% 2024 7 1 12\n5 1 7\n  % depth in m\n2 8 3\n%end",
        "5,1,7 % depth in m\n2,8,3 %last\n",
    ] {
        assert_eq!(assert_reads(table, "", CLEAN), [""; 0], "{table:?}");
    }
    assert_refuses("5 1\n2 % 8 %\n", "", &["line 2", "\"%\" is not a number"]);
    assert_notes("sand %,clay % dry,c\n5,1,7\n2,8,3\n", "", CLEAN, "dropped the header");
    assert_reads("%sand,%clay,%silt\n5,1,7\n2,8,3\n", "--header", CLEAN);
    assert_refuses("%sand %clay %silt\n5 1 7\n2 8 3\n", "--header", &["--skip-rows 1 or"]);
    assert_reads("% depths\n2020 2021 2022\n5 1 7\n2 8 3\n", "--header", CLEAN);
    assert_refuses("%time,a\n10,5\n20,1\n30,7\n", "", &["--index"]);
}
