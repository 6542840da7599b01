use super::*;
use crate::checkpoint::recorder::Recorder;
use crate::{CellType, Stopped};

fn parse_with_wall(text: &str, wall: f64) -> Grid<'static> {
    parse(text.as_bytes(), Some(wall), &mut Meter::new(&mut unwatched)).unwrap()
}

fn cells<T: crate::grid::Number>(grid: &Grid) -> Vec<Option<T>> {
    (0..grid.rows()).flat_map(|row| (0..grid.cols()).map(move |col| grid.get(row, col))).collect()
}

#[test]
fn lists_and_lines_give_the_same_grid() {
    for text in
        ["[[1,2],[x,4]]", " [ [1, 2,],\n[NaN, 4], ]\n", "1 2\r\n\r\n-inf\t4\r\n", "1, 2\rX ,4.0"]
    {
        let grid = Grid::parse(text).unwrap();
        assert_eq!(
            (grid.cols(), cells(&grid)),
            (2, vec![Some(1), Some(2), None, Some(4)]),
            "{text:?}"
        );
        assert!(grid.is_exact());
    }
}

#[test]
fn cells_take_the_narrowest_exact_type() {
    use CellType::*;
    for (text, cell_type) in [
        ("0 255", U8),
        ("127 -128", I8),
        ("0 255 x", U16),
        ("1 255 x", U8),
        ("255 -1", I16),
        ("1 65536", U32),
        ("65535 -1", I32),
        ("4294967295 -1", I64),
        ("1 0.5 16777216", F32),
        ("16777217 0.5", F64),
        ("0.5 16777217", F64),
        ("0.5 x 0.1", F64),
    ] {
        let grid = Grid::parse(text).unwrap();
        let expected: Vec<_> = text.split(' ').map(|word| word.parse::<f64>().ok()).collect();
        assert_eq!((grid.cell_type(), cells(&grid)), (cell_type, expected), "{text}");
    }
}

#[test]
fn large_integers_stay_exact_beside_walls() {
    let grid = Grid::parse("9007199254740993 x 9223372036854775807").unwrap();
    assert_eq!(cells(&grid), [Some(9_007_199_254_740_993), None, Some(i64::MAX)]);
}

#[test]
fn whole_numbers_past_i64_still_demand_exact_totals() {
    for text in ["1 1e19 x", "-9223372036854775808 x"] {
        let grid = Grid::parse(text).unwrap();
        assert_eq!((grid.cell_type(), grid.is_exact()), (CellType::F64, true), "{text}");
    }
    assert!(!Grid::parse("1e19 0.5").unwrap().is_exact());
}

#[test]
fn the_wall_value_does_not_widen_the_grid_or_make_it_real() {
    for (text, wall) in [("0 -9999.9 7", -9999.9), ("0 1e300 7", 1e300), ("0 3 7", 3.0)] {
        let grid = parse_with_wall(text, wall);
        assert_eq!(
            (grid.cell_type(), cells(&grid)),
            (CellType::U8, vec![Some(0), None, Some(7)]),
            "{text}"
        );
    }
    let grid = parse_with_wall("0 255 9", 9.0);
    assert_eq!((grid.cell_type(), cells(&grid)), (CellType::U8, vec![Some(0), Some(255), None]));
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, message) in [
        ("", "the grid has no cells"),
        ("[]", "the grid has no cells"),
        ("[[]]", "line 1, column 2: this row is empty"),
        ("1 2\n3", "line 2, column 1: expected 2 cells as in the first row, but this row has 1"),
        ("1,,2", "line 1, column 3: expected a number or a wall (x or nan), but found \",\""),
        ("1,2,\n3,4,", "line 1, column 5: expected a number"),
        ("1,5 2,5", "line 1, column 5: some cells are separated by commas"),
        ("[[1,5 2,5]]", "line 1, column 7: some cells are separated by commas"),
        ("a b\n1 2", "line 1, column 1: \"a\" is not a number"),
        ("1 1e999", "line 1, column 3: \"1e999\" is too large"),
        ("[1,2]", "line 1, column 2: expected a row"),
        ("[[1,2]", "line 1, column 7: expected \"]\", but found the end of the text"),
        ("[[1]] 2", "line 1, column 7: expected nothing after the list"),
        (&"[".repeat(1_000_000), "line 1, column 3: this list is nested too deeply"),
    ] {
        let error = Grid::parse(text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn errors_quote_little_and_escape_it() {
    for text in [vec![b'7'; 1_000_000], vec![0xff; 100], vec![0x7f; 100], b"\x1b[2J".to_vec()] {
        let error = parse(&text, None, &mut Meter::new(&mut unwatched)).unwrap_err().to_string();
        assert!(error.len() < 120 && !error.contains(char::is_control), "{error}");
    }
}

#[test]
fn long_runs_of_anything_reach_the_checkpoint() {
    for filler in [" ", "\n", "1 ", "0.25\n"] {
        let text = filler.repeat(1_000_000 / filler.len()) + "1";
        let mut recorder = Recorder::default();
        parse(text.as_bytes(), None, &mut Meter::new(&mut recorder)).unwrap();
        assert!(recorder.checks >= 25, "{filler:?} gave {} checks", recorder.checks);
        assert_eq!(
            parse(text.as_bytes(), None, &mut Meter::new(&mut || Err(Stopped))).unwrap_err(),
            Error::Stopped
        );
    }
}

#[test]
fn the_meter_is_charged_for_the_cells_and_little_more() {
    let mut recorder = Recorder::default();
    parse("0.1 ".repeat(10_000).as_bytes(), None, &mut Meter::new(&mut recorder)).unwrap();
    let peak_bytes = recorder.peaks.last().unwrap();
    assert!((80_000..=90_000).contains(peak_bytes), "{peak_bytes}");
}
