use super::{assert_reads, assert_refuses, totals};
use crate::workdir::Workdir;

const CLEAN: &str = "[[1,2],[3,4]]";

#[test]
fn a_nested_list_is_read_as_any_language_writes_it() {
    assert_eq!(totals(CLEAN, ""), "6 4");
    for list in [
        "grid = [[1,2],[3,4]]",
        "Input: grid = [[1,2],[3,4]]\n",
        "# a comment\ngrid = [\r\n  [1, 2,],\r\n  [3, 4],\r\n]\r\n",
        "{{1,2},{3,4}}",
        "```json\n[[\"1\",\"2\"],['3','4']]\n```",
        "int[][] grid = new int[][] {{1, 2}, {3, 4}};",
        "int grid[2][2] =\n{\n  {1, 2},\n  {3, 4},\n}; // C",
        "const grid = [[1, 2], [3, 4]];",
        "[[1,2],[3,4]] # max = 6",
    ] {
        assert!(assert_reads(list, "", CLEAN).is_empty());
    }
}

#[test]
fn what_numpy_prints_is_read() {
    for printed in [
        "[[1 2]\n [3 4]]\n",
        "[[1. 2.]\n [3. 4.]]\n",
        "array([[1, 2], [3, 4]], dtype=int8)",
        "array([[1, 2],\n       [3, 4]])",
        "array([[1., 2.],\n       [3., 4.]], shape=(2, 2), dtype=float32)",
        "grid = np.array([[1, 2], [3, 4]], dtype=np.uint8)",
        "[[1.e+00\n  2.e+00]\n [3.e+00\n  4.e+00]]",
    ] {
        assert_reads(printed, "", CLEAN);
    }
    assert_reads("[[ True False]\n [False  True]]", "", "[[1,0],[0,1]]");
    assert_reads("[[1 --]\n [nan 4]]", "", "[[1,x],[x,4]]");
    assert_reads("[1 2 3]", "", "[[1,2,3]]");
}

#[test]
fn a_print_that_numpy_shortened_is_refused() {
    assert_refuses(
        "[[1 2 ... 8 9]\n [1 2 ... 8 9]]",
        "",
        &["line 1, column 7", "left out", "numpy.save"],
    );
    assert_refuses(
        "array([[1, 2],\n       ...,\n       [3, 4]])",
        "",
        &["line 2, column 8", "left out"],
    );
}

#[test]
fn a_broken_list_is_refused_with_its_place() {
    assert_refuses("[[1,2],\n [3]]", "", &["line 2, column 2", "expected 2 cells"]);
    assert_refuses("[[1,,2]]", "", &["line 1, column 5", "expected a number"]);
    assert_refuses("[[1,2],[3,4]", "", &["expected \"]\""]);
    assert_refuses("[[[1]]]", "", &["nested too deeply"]);
    assert_refuses("[[1,2]]\n[[3,4]]", "", &["line 2", "nothing after the list"]);
    assert_refuses("array([[1,2]], mask=[[0,1]])", "", &["expected \")\""]);
}

#[test]
fn whole_numbers_keep_exact_totals_beside_walls() {
    assert_eq!(totals("[[9007199254740993,null],[x,2]]", ""), "9007199254740995 9007199254740995");
    assert_eq!(totals("[[9223372036854775807,5]]", "--wall 9223372036854775807"), "5 5");
}

#[test]
fn whole_numbers_past_i64_are_never_summed_with_rounding() {
    let grid = "[[100000000000000000001,1],[1,x]]";
    Workdir::new().pipe(grid, "descent").assert_says(1, &["overflow"]);
    assert_eq!(Workdir::new().pipe("[[1e20,x,0]]", "booster --judge").answer(), "1\n");
}
