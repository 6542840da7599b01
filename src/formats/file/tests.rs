use fastrand::Rng;

use super::*;
use crate::CellType;
use crate::fuzzing::read_all;

fn read(bytes: &[u8], options: &Options) -> Result<Reading, FileError> {
    let reading = read_all(bytes, options).remove(0);
    assert!(!matches!(reading, Err(FileError::Panic)), "{}", bytes.escape_ascii());
    reading
}

fn npy(dtype: &str, cells: &[[u8; 8]]) -> Vec<u8> {
    let header =
        format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({},), }}\n", cells.len());
    [npy::MAGIC, &[1, 0, header.len() as u8, 0], header.as_bytes(), cells.as_flattened()].concat()
}

#[test]
fn small_arrays_travel_in_the_narrowest_exact_type() {
    for (file, cell_type) in [
        (npy("<i8", &[0, 255].map(i64::to_le_bytes)), CellType::U8),
        (npy("<u8", &[0, 256].map(u64::to_le_bytes)), CellType::U16),
        (npy("<f8", &[-1.0, f64::NAN].map(f64::to_le_bytes)), CellType::I8),
        (npy("<f8", &[0.5, 2.0].map(f64::to_le_bytes)), CellType::F32),
        (npy("<f8", &[0.1, 2.0].map(f64::to_le_bytes)), CellType::F64),
    ] {
        assert_eq!(read(&file, &Options::default()).unwrap().grid.cell_type(), cell_type);
    }
}

#[test]
fn a_large_array_of_reals_keeps_every_cell_wherever_its_type_is_outgrown() {
    const LEN: usize = 50_000;
    for (odd, cell_type) in [
        (255.0, CellType::U8),
        (256.0, CellType::U16),
        (65_536.0, CellType::I64),
        (-1.0, CellType::I64),
        (0.5, CellType::F64),
    ] {
        for at in [0, 20_000, LEN - 1] {
            let mut cells: Vec<f64> = (0..LEN).map(|index| (index % 251) as f64).collect();
            cells[at] = odd;
            let file = npy("<f8", &Vec::from_iter(cells.iter().map(|cell| cell.to_le_bytes())));
            let grid = read(&file, &Options::default()).unwrap().grid;
            assert_eq!(grid.cell_type(), cell_type);
            assert!(grid.cells::<f64>().flatten().eq(cells));
            assert!(read(&file[..file.len() - 1], &Options::default()).is_err());
        }
    }
}

fn random_cell(random: &mut Rng, kinds: u8) -> Option<f64> {
    let whole = f64::from(random.i32(..) >> random.u32(..32));
    match random.u8(..kinds) {
        0 => Some(whole),
        1 => None,
        2 => Some(whole / 16.0),
        _ => Some(whole / 70.0),
    }
}

#[test]
fn any_grid_comes_back_from_any_table_unless_it_is_ambiguous() {
    let mut random = Rng::with_seed(1);
    let mut ambiguous = 0;
    for _ in 0..3000 {
        let (rows, cols, kinds) = (random.usize(1..5), random.usize(1..5), random.u8(1..5));
        let cells: Vec<_> = (0..rows * cols).map(|_| random_cell(&mut random, kinds)).collect();
        let separator = random.choice([" ", "  ", "\t", ",", ", ", ";"]).unwrap();
        let (line_end, quote) =
            (random.choice(["\n", "\r\n", "\n\n"]).unwrap(), random.choice(["", "\""]).unwrap());
        let spell = |cell: &Option<f64>| format!("{quote}{}{quote}", cell.unwrap_or(f64::NAN));
        let mut text = random.choice(["", "My title\n", "# comment\n"]).unwrap().to_owned();
        if random.bool() {
            text += &(vec!["name"; cols].join(separator) + line_end);
        }
        for row in cells.chunks(cols) {
            text += &(row.iter().map(spell).collect::<Vec<_>>().join(separator) + line_end);
        }
        match read(text.as_bytes(), &Options::default()) {
            Ok(Reading { grid, .. }) => {
                let found: Vec<_> =
                    (0..grid.rows() * cols).map(|at| grid.get(at / cols, at % cols)).collect();
                assert_eq!((grid.cols(), found), (cols, cells), "{text}");
            }
            Err(error) => {
                assert!(error.to_string().contains("pass --"), "{text}: {error}");
                ambiguous += 1;
            }
        }
    }
    assert!(ambiguous < 150, "{ambiguous}");
}

#[test]
fn damaged_files_give_a_grid_or_a_short_printable_message() {
    let samples = [
        b"Title\n,0,1\n0,\"1,5\",x\r\n1,2,3,\n# end".to_vec(),
        b"2 2\n1 2e0\n3 nan\n".to_vec(),
        b"a;b\n1.234,5;-2\n;\n3;4".to_vec(),
        b"grid = array([[1., 2],\n [3, 4]], dtype=int8);".to_vec(),
        npy("<f8", &[0.1, 2.0].map(f64::to_le_bytes)),
        b"ncols 2\nnrows 2\ndx 1\nNODATA_value -9\n5 -9\n2 8.5\n".to_vec(),
        b"north: 1\nsouth: 0\nrows: 1\ncols: 2\nnull: *\n5 *\n".to_vec(),
        b"A = [5 1 ...\n 7; 2, 8, 0.3D+01 % last\n];".to_vec(),
        b"# name: A\n# type: matrix\n# rows: 1\n# columns: 2\n 5 1\n".to_vec(),
        b"Day 15\n2 3\n517\n2x3\n".to_vec(),
        b"| t | a |\n|--|--|\n| 1 | 8 |\n| 3 | 2 |\n| 5 | 6 |\n".to_vec(),
        b"% nodata: -1\n--  --\n 5  -1\n--  --\n".to_vec(),
    ];
    let mut random = Rng::with_seed(2);
    for _ in 0..60_000 {
        let mut file = random.choice(&samples).unwrap().clone();
        for _ in 0..random.usize(1..6) {
            let start = random.usize(..=file.len());
            let end = file.len().min(start + random.usize(..4));
            let byte = random.choice(b"0129 \t\r\n,;.\"#%|-ex[]()\x1b\xc2\xa0\xff").copied();
            file.splice(start..end, byte.filter(|_| random.bool()));
        }
        let mut flag = || random.bool().then(|| random.bool());
        let decimal = flag().map(|comma| if comma { Decimal::Comma } else { Decimal::Point });
        let options = Options {
            header: flag(),
            index: flag(),
            digits: flag(),
            decimal,
            judge: flag() == Some(true),
            ..Options::default()
        };
        let messages = read(&file, &options)
            .map_or_else(|error| vec![error.to_string()], |reading| reading.notes);
        for message in messages {
            assert!(message.len() < 300 && !message.contains(char::is_control), "{message}");
        }
    }
}
