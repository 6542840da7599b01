//! First rows and columns that may say where the cells are, and the flags that pick the cells.

use super::{assert_reads, assert_refuses, totals};

/// `/` stands for the end of a line.
fn lines(table: &str) -> String {
    table.replace('/', "\n") + "\n"
}

#[test]
fn an_axis_is_refused_with_the_flag_that_gives_the_right_totals() {
    for (table, flags, answer) in [
        ("0,5,6/1,7,8/2,9,9/3,5,5", "--index", "28 26"),
        ("0.0,-80,-75/0.5,-82,-72/1.0,-81,-60/1.5,-70,-90", "--index", "-277 -333"),
        ("Zeit,a,b/0.0,-80,-75/0.5,-82,-72/1.0,-81,-60", "--index", "-207 -243"),
        (",time,a,b/0,0.00,-5,-1/1,0.02,-2,-8/2,0.04,-6,-4", "--columns 2-", "-7 -19"),
        ("100,200,300,400/5,1,7,2/2,8,3,4", "--header", "15 3"),
        (
            "0,100,200,300,400/0.5,5,1,7,2/1.0,2,8,3,4/1.5,6,2,9,1/2.0,3,7,1,5",
            "--header --index",
            "31 6",
        ),
        ("0,1/7,8/9,6", "--header", "17 13"),
        ("0 1/7 8/9 6", "--header", "17 13"),
        ("0,0,5/0,1,1/0,2,7/1,0,2/1,1,8/1,2,3", "--no-index", "26 2"),
        ("Survey 2024/0.5 5 1 7/1.0 2 8 3/1.5 6 2 9/2.0 3 7 1", "--index", "31 6"),
        ("t;a/0,500;8/1,000;2/1,500;6", "--index", "16 16"),
        ("1,5/2,1/4,1/8,1/16,1/32,1/64,1/128,1", "--index", "12 12"),
        ("id,a/17,5/3,1", "--index", "6 6"),
        ("\"a\" \"b\"/\"7\" 5 1/\"3\" 2 8", "--index", "13 3"),
        ("site,2020,2021/north,5,1/south,2,8", "--header", "13 3"),
    ] {
        assert_refuses(lines(table), "", &["line ", flags]);
        assert_eq!(totals(lines(table), flags), answer, "{table}");
    }
}

#[test]
fn the_other_flag_keeps_it() {
    assert_reads("0,5\n1,7\n", "--no-index", "[[0,5],[1,7]]");
    assert_reads("0,1\n7,8\n", "--no-header", "[[0,1],[7,8]]");
    assert_reads(",t,a\n0,0,5\n1,1,7\n", "--columns 1-", "[[0,5],[1,7]]");
}

#[test]
fn a_wall_value_does_not_hide_an_index() {
    assert_refuses(lines("0,5/1,7/2,9/3,5"), "--wall 2", &["--index"]);
}

#[test]
fn what_is_too_short_or_like_all_the_rest_is_no_axis() {
    for (table, answer) in [
        ("1 2 3 4/5 6 7 8/9 10 11 12/13 14 15 16", "40 28"),
        ("0.5,8/1,2/1.5,6", "16 3"),
        ("time,a/5,8/9,2/7,6", "24 13"),
        ("4 2/0 9/1 2/2 7/3 1", "21 4"),
        ("0/1/2", "3 3"),
        (",5,1/,2,8", "13 3"),
        ("north,5,1/south,2,8", "13 3"),
    ] {
        let flags = if table.starts_with("4 2") { "--header" } else { "" };
        assert_eq!(totals(lines(table), flags), answer, "{table}");
    }
    assert_eq!(totals("[[0,1],[1,8],[2,3]]", ""), "12 3");
}

#[test]
fn one_cell_a_line_is_no_grid() {
    for table in [
        "0,0,5/0,1,1/0,2,7/1,0,2/1,1,8/1,2,3",
        "x y z/10.5 7 5/11.5 7 1/10.5 6 2/11.5 6 8",
        ",row,col,value/0,1,1,5/1,1,2,1/2,2,1,2/3,2,2,8",
        "1 2 5/1 7 1/2 1 2/3 3 8/3 4 1/3 9 5/4 2 2/7 1 3",
    ] {
        assert_refuses(lines(table), "", &["row, column and value"]);
    }
}

#[test]
fn columns_of_other_things_are_left_out_by_columns_alone() {
    let rtl_power = "2024-01-05, 12:00:00, 88000000, 88500000, 250000.00, 16, -5.5, -1/\
                     2024-01-05, 12:00:10, 88000000, 88500000, 250000.00, 16, -2, -8";
    for (table, columns, answer) in [
        ("a,b,Remarks/5,1,fine/2,8,", "0-1", "13 3"),
        ("a,b,Remarks/5,1,\"fine, #2\"/2,8", "0,1", "13 3"),
        ("2,3/5,1,see 7/2,8,ok", "0-1", "16 5"),
        ("5,left,1/2,right,8", "0,2", "13 3"),
        (rtl_power, "6-", "-3 -13.5"),
    ] {
        super::solve(lines(table), "").assert_says(1, &[]);
        assert_eq!(totals(lines(table), &format!("--columns {columns}")), answer, "{table}");
    }
    assert_refuses(lines("a,b,Remarks/5,1,fine/2,8,"), "", &["line 2, column 2", "--columns"]);
    assert_refuses(lines(rtl_power), "", &["--columns"]);
    assert_refuses("5,1\n2,8\n", "--columns 1-2", &["expected 3 cells as --columns says"]);
    assert_refuses("t,100,200\n1,5,1\n2,2,8\n", "--columns 1-", &["--header"]);
    assert_refuses("Gain,5\nt,10,70\n1,5,1\n2,2,8\n", "--columns 1-", &["--skip-rows 2"]);
    assert_refuses("t,10,70\n1,5,1\nlast,2,8\n", "--index", &["--header"]);
    assert_reads("517\n283\n", "--digits --columns 1-", "[[1,7],[8,3]]");
}

#[test]
fn skip_rows_leaves_out_lines_whatever_they_hold() {
    let preamble = "Model,X100\n\n1024\n\"open\nscale_factor 2\n".repeat(20);
    let table = format!("{preamble}5,1\n2,8\n");
    super::solve(&table, "").assert_says(1, &[]);
    assert_reads(&table, "--skip-rows 100", "[[5,1],[2,8]]");
    assert_refuses(table + "3\n", "--skip-rows 100", &["line 103"]);
    assert_reads("junk\n[[5,1]]", "--skip-rows 1", "[[5,1]]");
}

#[test]
fn a_flag_that_would_pick_nothing_is_refused() {
    let array = crate::npy_file::npy("|u1", "C", "(2, 1)", &[1, 2]);
    assert_refuses("[[5,1]]", "--columns 1", &["--columns is for tables"]);
    assert_refuses(&array, "--columns 0", &["--columns is for tables"]);
    assert_refuses(&array, "--skip-rows 1", &["--skip-rows is for text"]);
}
