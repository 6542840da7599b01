//! Random grids, written as other programs write them, are read right or refused with good advice.

use fastrand::Rng;

use crate::formats::file::Options;
use crate::fuzzing::read_all;

type Cells = Vec<Vec<f64>>;

/// A table, and the truth about it.
struct Written {
    text: String,
    /// Whether a row of numbers stands above the cells.
    has_row_axis: bool,
    first_column: usize,
}

fn noise(random: &mut Rng, rows: usize, cols: usize) -> Cells {
    let kind = random.u8(..4);
    let mut cell = || match kind {
        0 => f64::from(random.u8(..10)),
        1 => f64::from(random.i16(..)),
        2 => f64::from(random.i32(-9999..=0)) / 100.0,
        _ => random.f64(),
    };
    (0..rows).map(|_| (0..cols).map(|_| cell()).collect()).collect()
}

/// Row numbers, times rounded for printing, or where it is long enough, a logarithmic scale.
fn axis(random: &mut Rng, len: usize) -> Vec<f64> {
    let kind = random.u8(..if len >= 8 { 5 } else { 4 });
    let value = |at: f64| match kind {
        0 => at,
        1 => at + 1.0,
        2 => (at * 23.22).round() / 1000.0,
        3 => 8000.0 - 250.0 * at,
        _ => (100.0 * 1.5_f64.powf(at)).round(),
    };
    (0..len).map(|at| value(at as f64)).collect()
}

fn write(random: &mut Rng, cells: &Cells) -> Written {
    let (program, separator, quote, end) = random
        .choice([
            ("pandas", ",", "", "\n"),
            ("pandas", "\t", "", "\n"),
            ("pandas", " ", "", "\n"),
            ("NumPy", " ", "", "\n"),
            ("R", ",", "\"", "\n"),
            ("R", " ", "\"", "\n"),
            ("MATLAB", "   ", "", "\n"),
            ("spreadsheet", ",", "", "\r\n"),
            ("spreadsheet", ";", "", "\r\n"),
        ])
        .unwrap();
    let number = |&number: &f64| match (program, separator) {
        ("NumPy" | "MATLAB", _) => format!("{number:.18e}"),
        (_, ";") => number.to_string().replace('.', ","),
        _ => number.to_string(),
    };
    let word = |word: String| format!("{quote}{word}{quote}");
    let mut rows: Vec<Vec<_>> = cells.iter().map(|row| row.iter().map(number).collect()).collect();
    let has_row_axis = random.u8(..3) == 0;
    let mut header: Vec<_> = match has_row_axis {
        true => axis(random, cells[0].len()).iter().map(number).collect(),
        false => (0..cells[0].len()).map(|col| word(format!("V{col}"))).collect(),
    };
    let mut first_column = 0;
    if random.bool() {
        for (row, value) in rows.iter_mut().zip(axis(random, cells.len())) {
            row.insert(0, number(&value));
        }
        header.insert(
            0,
            if has_row_axis && random.bool() { "0".into() } else { word("Zeit".into()) },
        );
        first_column += 1;
    }
    if matches!(program, "pandas" | "R") && random.bool() {
        let numbers = usize::from(program == "R")..;
        rows.iter_mut()
            .zip(numbers)
            .for_each(|(row, index)| row.insert(0, word(index.to_string())));
        // `write.table` has no field at all for the row names.
        if (program, separator) != ("R", " ") {
            header.insert(0, word(String::new()));
        }
        first_column += 1;
    }
    let mut text = random.choice(["", "Survey\n", "# run 5\n", "\u{feff}"]).unwrap().to_owned();
    if has_row_axis || random.bool() {
        let mark = if program == "NumPy" && !has_row_axis { "# " } else { "" };
        text += &format!("{mark}{}{end}", header.join(separator));
    }
    text.extend(rows.iter().map(|row| row.join(separator) + end));
    Written { text, has_row_axis, first_column }
}

fn read(text: &str, options: &Options) -> Result<Cells, String> {
    let grid =
        read_all(text.as_bytes(), options).remove(0).map_err(|error| error.to_string())?.grid;
    let row = |row| (0..grid.cols()).map(|col| grid.get(row, col).unwrap()).collect();
    Ok((0..grid.rows()).map(row).collect())
}

/// Takes the flags that `message` offers and that are true of the table. Returns whether there were any.
fn follow(message: &str, table: &Written, options: &mut Options) -> bool {
    let before = format!("{options:?}");
    let offers = |flag: &str| message.contains(flag);
    if offers(if table.has_row_axis { "--header" } else { "--no-header" }) {
        options.header = Some(table.has_row_axis);
    }
    if offers(if table.first_column > 0 { "--index" } else { "--no-index" }) {
        options.index = Some(table.first_column > 0);
    }
    if offers(&format!("--columns {}-", table.first_column)) {
        options.columns = format!("{}-", table.first_column).parse().ok();
    }
    if offers("--decimal comma") {
        options.decimal = Some(crate::formats::file::Decimal::Comma);
    }
    format!("{options:?}") != before
}

#[test]
fn no_table_is_misread_and_following_the_advice_gives_its_grid() {
    let mut random = Rng::with_seed(1);
    let mut refusals = 0;
    for _ in 0..6000 {
        let (rows, cols) = (random.usize(4..12), random.usize(4..12));
        let cells = noise(&mut random, rows, cols);
        let table = write(&mut random, &cells);
        let mut options = Options::default();
        let found = loop {
            match read(&table.text, &options) {
                Ok(found) => break found,
                Err(message) => {
                    refusals += 1;
                    assert!(
                        follow(&message, &table, &mut options),
                        "{}{message}\n{options:?}",
                        table.text
                    );
                }
            }
        };
        assert_eq!(found, cells, "{}{options:?}", table.text);
    }
    assert!(refusals > 2000, "the advice was hardly tried: {refusals}");
}

#[test]
fn plain_noise_is_hardly_ever_refused() {
    let mut random = Rng::with_seed(2);
    let mut refusals = 0;
    for _ in 0..10_000 {
        let (rows, cols) = (random.usize(8..11), random.usize(8..11));
        let cells = noise(&mut random, rows, cols);
        let line = |row: &Vec<f64>| Vec::from_iter(row.iter().map(f64::to_string)).join(",") + "\n";
        match read(&cells.iter().map(line).collect::<String>(), &Options::default()) {
            Ok(found) => assert_eq!(found, cells),
            Err(_) => refusals += 1,
        }
    }
    assert!(refusals < 10, "{refusals}");
}
