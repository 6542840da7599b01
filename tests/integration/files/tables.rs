use super::{assert_reads, assert_refuses, totals};
use crate::workdir::Workdir;

const CLEAN: &str = "[[5,2,3],[4,1,6]]";

#[test]
fn plain_tables_are_read_without_a_note() {
    for table in [
        "5 2 3\n4 1 6\n",
        "  5   2\t3\n\n\t4 1 6",
        "5,2,3\r\n4,1,6\r\n",
        "5,2,3\r4,1,6\r",
        "\u{feff}5, 2, 3\n\n4, 1, 6\n\n",
        "5\t2\t3\t\n4\t1\t6\t\n",
        "5,2,3,\n4,1,6,\n",
        "5;2;3\n4;1;6\n\x1a",
        "5|2|3\n4|1|6\n",
        "```csv\n5,2,3\n4,1,6\n```\n",
        "\"5\",\"2\",\"3\"\r\n\"4\", \"1\",6\r\n",
        "# made by \"savetxt\n5 2 3 # first\n# between\n4 1 6\n",
        "\u{a0}5,+2,3.0\n4,1,06\n",
    ] {
        assert_eq!(assert_reads(table, "", CLEAN), [""; 0], "{table:?}");
    }
}

#[test]
fn utf16_is_read_in_either_byte_order_if_it_has_its_mark() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(to_bytes));
        assert_reads(utf16("\u{feff}Höhe\tb\tc\r\n5\t2\t3\r\n4\t1\t6\r\n"), "", CLEAN);
        assert_refuses(utf16("5,2,3\n4,1,6"), "", &["byte order mark", "UTF-8"]);
    }
}

#[test]
fn a_title_and_a_header_are_dropped_with_a_note() {
    let notes = assert_reads("Survey 12,,\n\n\"a, b\",\"c\n(m)\",x\n5,2,3\n4,1,6\n", "", CLEAN);
    assert_eq!(
        notes,
        [
            "line 1: dropped the title \"Survey 12,,\"",
            "line 3: dropped the header \"\\\"a, b\\\",\\\"c\\n(m)\\\",x\""
        ]
    );
    for table in [
        &b"Results of run 5, in metres\n5 2 3\n4 1 6"[..],
        b"[m];[m];[m]\n5;2;3\n4;1;6",
        b"H\xf6he,b,c\n5,2,3\n4,1,6",
        b"sep=;\n5;2;3\n4;1;6",
    ] {
        assert_eq!(assert_reads(table, "", CLEAN).len(), 1);
    }
    assert_refuses(
        "a,b,c\n5,2,3\n4,1,6",
        "--no-header",
        &["line 1, column 0", "\"a\" is not a number"],
    );
}

#[test]
fn a_first_row_with_a_typo_is_not_taken_for_a_header() {
    assert_refuses(
        "5,2O,3\n4,1,6\n",
        "",
        &["line 1, column 1", "\"2O\" is not a number", "--header"],
    );
    assert_refuses("about 5\t2\t3\n4\t1\t6\n", "", &["line 1, column 0", "--header"]);
    assert_refuses("1O\n4\n5\n", "", &["line 1, column 0", "--header"]);
    assert_refuses("#DIV/0!,2,3\n4,1,6\n", "", &["line 1, column 0", "#DIV/0!"]);
    assert_reads("depth,2020,2021\n5,2,3\n4,1,6\n", "--header", CLEAN);
}

#[test]
fn a_size_line_is_dropped_and_checked() {
    assert_eq!(
        assert_reads("2 3\n5 2 3\n4 1 6\n", "", CLEAN),
        ["line 1: dropped the size \"2 3\""]
    );
    assert_reads("2\n5 2 3\n4 1 6\n", "", CLEAN);
    assert_reads("2 3\n5,2,3\n4,1,6\n", "", CLEAN);
    assert_refuses("3 3\n5,2,3\n4,1,6\n", "", &["line 1", "expected 3 rows", "found 2"]);
    assert_refuses("3 3\n5 2 3\n4 1 6\n", "", &["line 1", "expected 3 rows", "found 2"]);
    assert_refuses("2 4\n5 2 3\n4 1 6\n", "", &["line 2", "expected 2 cells"]);
}

#[test]
fn a_size_that_could_be_a_row_needs_a_flag() {
    let table = "2 2\n1 2\n3 4\n";
    assert_refuses(table, "", &["line 1", "--judge", "--header", "--no-header"]);
    assert_reads(table, "--header", "[[1,2],[3,4]]");
    assert_reads(table, "--no-header", "[[2,2],[1,2],[3,4]]");
    assert_eq!(Workdir::new().pipe(table, "descent --judge").answer(), "6 4\n");
    assert_refuses("2\n7\n8\n", "", &["line 1", "--judge"]);
    assert_reads("3 2\n1 2\n3 4\n", "", "[[3,2],[1,2],[3,4]]");
}

#[test]
fn judge_holds_a_table_to_its_size() {
    let judge = |table| Workdir::new().pipe(table, "booster --judge");
    judge("2 2\n1 1 1\n1 1 1\n").assert_says(1, &["line 2", "expected 2 cells as the size says"]);
    judge("2 2\n1 1\n").assert_says(1, &["expected 2 rows", "found 1"]);
    judge("1 1 1\n1 1 1\n").assert_says(1, &["expected the size", "--no-header"]);
    judge("2 2\n").assert_says(1, &["expected rows"]);
    judge("4000000000 4000000000\n1\n").assert_says(1, &["line 1", "limit of 1000000000 cells"]);
}

#[test]
fn savetxt_floats_that_are_whole_suit_booster() {
    let (one, two) = ("1.000000000000000000e+00", "2.000000000000000000e+00");
    let table = format!("# jumps\n{two} {one} {one}\n{one} {one} {one}\n");
    assert_eq!(Workdir::new().pipe(&table, "booster").answer(), "stdin: 2 jumps (T)\n");
    assert_eq!(
        Workdir::new().pipe(&table, "descent --json").results()[0]["descent"]["max"]["exactTotal"],
        "3"
    );
}

#[test]
fn decimal_commas_are_read() {
    assert_eq!(totals("1,5;2,5\n3,5;4,5\n", ""), "7 5");
    for table in ["1,5;2\n3;4,5\n", "1,5\t2\n3\t4,5\n", "\"1,5\",2\n3,\"4,5\"\n"] {
        assert_reads(table, "", "[[1.5,2],[3,4.5]]");
    }
    assert_reads("1,5\n2,5\n", "--decimal comma", "[[1.5],[2.5]]");
    assert_reads("1.5;2\n", "", "[[1.5,2]]");
    assert_refuses("1,5;2.5\n", "", &["line 1, column 1", "--decimal point"]);
}

#[test]
fn thousands_are_read_only_where_the_decimal_mark_is_certain() {
    assert_reads("1.234;5,5\n", "", "[[1234,5.5]]");
    assert_reads("\"1,234\",5.5\n", "", "[[1234,5.5]]");
    for table in ["7;1,234\n", "7;1.234\n", "7,\"1,234\"\n"] {
        assert_refuses(table, "", &["line 1, column 1", "--decimal point or --decimal comma"]);
    }
    for space in ["\u{a0}".as_bytes(), "\u{202f}".as_bytes(), b"\xa0"] {
        assert_eq!(totals([b"1", space, b"234,5;2\n3;4\n"].concat(), ""), "1238.5 5");
    }
    assert_reads("7;1,234\n", "--decimal comma", "[[7,1.234]]");
    assert_reads("7;1,234\n", "--decimal point", "[[7,1234]]");
    assert_refuses("1 234\t5 678\n2 345\t6 789\n", "", &["line 1, column 0", "not a number"]);
}

#[test]
fn an_index_column_is_dropped_with_a_note() {
    for table in [
        ",0,1,2\n0,5,2,3\n1,4,1,6\n",
        "\"\",\"a\",\"b\",\"c\"\n\"1\",5,2,3\n\"2\",4,1,6\n",
        "\t0\t1\t2\nfirst\t5\t2\t3\nsecond\t4\t1\t6\n",
        "Unnamed: 0,a,b,c\n0,5,2,3\n1,4,1,6\n",
        "site,a,b,c\nnorth,5,2,3\nsouth,4,1,6\n",
    ] {
        let notes = assert_reads(table, "", CLEAN);
        assert!(
            matches!(&notes[..], [header, index] if header.contains("header") && index.contains("index")),
            "{notes:?}"
        );
    }
    assert_reads("7,5,2,3\n8,4,1,6\n", "--index", CLEAN);
    assert_reads("id,a,b\n5,2,3\n4,1,6\n", "--no-index", CLEAN);
}

#[test]
fn a_column_that_may_be_an_index_is_never_read_in_silence() {
    for table in ["time,a,b\n0,7,8\n1,9,6\n2,5,4\n", "a,b\n1,7,8\n2,9,6\n3,5,4\n"] {
        assert_refuses(table, "", &["line 2, column 0", "--index", "--no-index"]);
        assert_reads(table, "--index", "[[7,8],[9,6],[5,4]]");
    }
    assert_refuses(",10,20\n0,7,8\n1,9,6\n", "", &["line 1", "--header"]);
    assert_reads(",10,20\n0,7,8\n1,9,6\n", "--header", "[[7,8],[9,6]]");
    assert_refuses(
        "site,2020,2021\nnorth,7,8\nsouth,9,6\n",
        "",
        &["line 1", "--header", "--no-header"],
    );
    assert_reads("north,7,8\nsouth,9,6\n", "--no-header", "[[7,8],[9,6]]");
    assert_refuses("a,b\n1,2\noops,4\n", "", &["line 3, column 0", "\"oops\""]);
}

#[test]
fn column_numbers_that_could_be_a_row_need_a_flag() {
    let table = "0,1\n7,8\n9,6\n";
    assert_refuses(table, "", &["line 1", "--header", "--no-header"]);
    assert_eq!(totals(table, "--header"), "17 13");
    assert_eq!(totals(table, "--no-header"), "18 13");
}

#[test]
fn every_spelling_of_a_wall_is_one() {
    for wall in [
        "nan",
        "NaN",
        "inf",
        "-inf",
        "null",
        "NA",
        "x",
        "X",
        "#N/A",
        "None",
        "-nan(ind)",
        "-1.#IND",
        "1.#QNAN",
        "-1.#J",
        "1.#INF00",
    ] {
        assert_reads(format!("{wall},2\n3,{wall}\n"), "", "[[x,2],[3,x]]");
    }
    assert_eq!(totals("-nan(ind),1,7\n2,8,3\n", ""), "15 3");
    assert_reads("-9999.9 2\n3 4\n", "--wall -9999.9", "[[x,2],[3,4]]");
}

#[test]
fn a_wall_value_that_was_once_float32_is_refused_with_the_exact_one() {
    assert_refuses("-9.999900390625e+03 2\n", "--wall -9999.9", &["--wall=-9999.900390625"]);
}

#[test]
fn an_empty_cell_is_refused_with_its_place() {
    for (table, place) in [
        ("1,2,3\n4,,6\n", "line 2, column 1"),
        ("1\t\t3\n4\t\t6\n", "line 1, column 1"),
        ("5,2,\n4,5,6\n", "line 1, column 2"),
        ("a,b,c\n1,2,\n4,5,\n", "line 2, column 2"),
        ("5,2\r\n\"4\",\"5\"\r\n\r\n,7\r\n", "line 4, column 0"),
    ] {
        assert_refuses(table, "", &[place, "empty"]);
    }
}

#[test]
fn ragged_rows_words_and_empty_files_are_refused() {
    assert_refuses("1 2 3\n4 5\n", "", &["line 2", "expected 3 cells", "has 2"]);
    assert_refuses("1,2,3\n4,5,6,7\n", "", &["line 2", "expected 3 cells", "has 4"]);
    assert_refuses("1 2 3\n4 five 6\n", "", &["line 2, column 1", "\"five\" is not a number"]);
    assert_refuses("hello world\n", "", &["line 1, column 0", "expected rows of numbers"]);
    assert_refuses("# only a comment\n", "", &["line 1", "expected rows of numbers"]);
    for empty in ["", "\n \n", "\u{feff}\r\n"] {
        assert_refuses(empty, "", &["the input is empty"]);
    }
}
