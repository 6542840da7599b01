//! Tables with lines of dashes, as Markdown and tabulate draw them.

use super::{assert_reads, assert_refuses, totals};

const CLEAN: &str = "[[50,10,70],[20,80,30]]";

#[test]
fn rules_above_and_below_the_rows_are_dropped() {
    for table in [
        "--  --  --\n50  10  70\n20  80  30\n--  --  --\n",
        "```\n--  --  --\n50  10  70\n20  80  30\n--  --  --\n```\n",
        "a   b   c\n--  --  --\n50  10  70\n20  80  30\n",
        "===  ===  ===\n  a    b    c\n===  ===  ===\n 50   10   70\n 20   80   30\n===  ===  ===\n",
        "| a | b | c |\n|--|--|--|\n| 50 | 10 | 70 |\n| 20 | 80 | 30 |\n",
        "a|b|c\n--|--|--\n50|10|70\n20|80|30\n",
        "| 2020 | 2021 | 2022 |\n|:--|--:|:-:|\n|50|10|70|\n|20|80|30|\n",
        "|    | 0 | 1 | 2 |\n|---:|--:|--:|--:|\n|  0 | 50 | 10 | 70 |\n|  1 | 20 | 80 | 30 |\n",
        "+----+----+----+\n| 50 | 10 | 70 |\n| 20 | 80 | 30 |\n+----+----+----+\n",
    ] {
        assert_reads(table, "", CLEAN);
        assert_eq!(totals(table, ""), "150 30");
    }
    assert_reads("+-+-+\n|5|1|\n+-+-+\n|2|8|\n+-+-+\n|7|3|\n+-+-+\n", "", "[[5,1],[2,8],[7,3]]");
    assert_reads("-  -\n5  1\n2  8\n-  -\n", "", "[[5,1],[2,8]]");
}

#[test]
fn numbers_above_a_rule_need_a_flag() {
    let table = "  1    2    3\n---  ---  ---\n 50   10   70\n 20   80   30\n";
    assert_refuses(table, "", &["line 1", "--header"]);
    assert_reads(table, "--header", CLEAN);
}

#[test]
fn two_dashes_among_the_rows_are_still_walls() {
    for (table, clean) in [
        ("5 1\n-- --\n2 8\n", "[[5,1],[x,x],[2,8]]"),
        ("-- --\n5 1\n", "[[x,x],[5,1]]"),
        ("5 1\n-- --\n", "[[5,1],[x,x]]"),
        ("--,--\n5,1\n--,--\n", "[[x,x],[5,1],[x,x]]"),
    ] {
        let walls = super::solve(table, "--transpose");
        assert_eq!(walls.answer(), super::solve(clean, "--transpose").answer(), "{table:?}");
    }
}

#[test]
fn a_rule_among_the_rows_is_refused_since_totals_may_follow() {
    assert_refuses("5 1\n2 8\n--- ---\n7 9\n", "", &["line 3", "totals"]);
    assert_refuses("5 1\n2 8\n-----\n=====\n7 9\n", "", &["line 4", "totals"]);
}

#[test]
fn dashes_under_the_names_may_be_a_rule_or_walls() {
    assert_refuses("a,b\n--,--\n5,1\n", "", &["line 2", "ruled line", "row of walls"]);
}
