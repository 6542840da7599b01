use super::{assert_reads, assert_refuses, totals};
use crate::npy_file::{npy, with_header};

fn row<const SIZE: usize>(dtype: &str, cells: &[[u8; SIZE]]) -> Vec<u8> {
    npy(dtype, "C", &format!("({},)", cells.len()), cells.as_flattened())
}

/// A small whole number, as little-endian bytes of any dtype.
pub fn encode(kind: &str, number: u8) -> Vec<u8> {
    match kind {
        // A half has 13 bits less of fraction than a single, and a bias that is less by 112.
        "f2" => (((f32::from(number).to_bits() >> 13) - (112 << 10)) as u16).to_le_bytes().into(),
        "f4" => f32::from(number).to_le_bytes().into(),
        "f8" => f64::from(number).to_le_bytes().into(),
        _ => u64::from(number).to_le_bytes()[..kind[1..].parse().unwrap()].into(),
    }
}

#[test]
fn every_real_dtype_is_read_in_either_byte_order_and_either_layout() {
    for kind in ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"] {
        for (order, cells) in [("C", [1, 2, 3, 4, 5, 6]), ("F", [1, 4, 2, 5, 3, 6])] {
            let little: Vec<_> = cells.iter().flat_map(|&cell| encode(kind, cell)).collect();
            let big: Vec<_> =
                cells.iter().flat_map(|&cell| encode(kind, cell).into_iter().rev()).collect();
            assert_eq!(
                totals(npy(&format!("<{kind}"), order, "(2, 3)", &little), ""),
                "9 5",
                "{kind} {order}"
            );
            assert_reads(npy(&format!(">{kind}"), order, "(2, 3)", &big), "", "[[1,2,3],[4,5,6]]");
        }
    }
    assert_reads(npy("|b1", "C", "(2, 2)", &[1, 0, 0, 1]), "", "[[1,0],[0,1]]");
}

#[test]
fn one_dimension_is_one_row_and_signs_and_fractions_survive() {
    assert_reads(row("|i1", &[-3, 7].map(i8::to_le_bytes)), "", "[[-3,7]]");
    assert_reads(row("<i4", &[-70_000, 7].map(i32::to_le_bytes)), "", "[[-70000,7]]");
    assert_reads(row("<f8", &[0.1, f64::NAN, -2.0].map(f64::to_le_bytes)), "", "[[0.1,x,-2]]");
}

#[test]
fn the_wall_is_compared_in_the_type_of_the_file() {
    let rounded = -9999.9_f32;
    assert_reads(row("<f4", &[rounded, 2.0].map(f32::to_le_bytes)), "--wall -9999.9", "[[x,2]]");
    // 0.1, -2, the least half above 0, and NaN.
    let halves = row("<f2", &[0x2e66, 0xc000, 0x0001, 0x7e00].map(u16::to_le_bytes));
    assert_eq!(totals(&halves, "--wall 0.1"), "5.960464477539063e-8 -2");
    assert_eq!(totals(&halves, "--wall 6e-8"), "0.0999755859375 -2");
    // These cells travel as float32, which must not make the first a wall in silence.
    let doubles = row("<f8", &[rounded.into(), 2.0].map(f64::to_le_bytes));
    assert_refuses(doubles, "--wall -9999.9", &["--wall=-9999.900390625"]);
    // Nor may 263 wrap around to 7 when the cells travel as bytes.
    assert_reads(row("<i8", &[7, 2].map(i64::to_le_bytes)), "--wall 263", "[[7,2]]");
    assert_reads(row("|u1", &[[0], [255], [9]]), "--wall 9", "[[0,255,x]]");
}

#[test]
fn an_infinity_that_would_be_the_best_cell_is_an_error_in_every_form() {
    let array = |len: usize, other: f32| {
        let cell = |at| if at == 1 { f32::INFINITY } else { other }.to_le_bytes();
        row("<f4", &Vec::from_iter((0..len).map(cell)))
    };
    for file in [b"2,inf\n".to_vec(), b"[[2,Infinity]]".to_vec(), array(2, 2.0), array(5000, 2.0)] {
        assert_refuses(&file, "--objective max", &["row 0, column 1"]);
        assert_eq!(totals(&file, "--objective max --wall inf"), "2");
        let results =
            crate::workdir::Workdir::new().pipe(&file, "descent --objective min --json").results();
        assert_eq!(results[0]["descent"]["min"]["exactTotal"], "2");
    }
}

#[test]
fn uint64_stays_exact_or_is_refused() {
    let array = row("<u8", &[(1 << 53) + 1, u64::MAX].map(u64::to_le_bytes));
    assert_eq!(totals(&array, "--wall 18446744073709551615"), "9007199254740993 9007199254740993");
    assert_refuses(&array, "", &["overflow"]);
}

#[test]
fn large_whole_floats_are_summed_as_floats() {
    assert_eq!(totals(row("<f8", &[1e300, 2.0].map(f64::to_le_bytes)), ""), "1e300 2");
}

#[test]
fn long_doubles_are_refused_by_name() {
    assert_refuses(row("<f16", &[[0; 16]]), "", &["long doubles", "float64"]);
}

#[test]
fn arrays_that_are_no_grids_are_refused() {
    assert_refuses(npy("|u1", "C", "(1, 1, 2, 2)", &[1; 4]), "", &["4 dimensions"]);
    assert_refuses(npy("|u1", "C", "()", &[1]), "", &["0 dimensions"]);
    assert_refuses(npy("|u1", "C", "(0, 3)", &[]), "", &["no cells"]);
    for dtype in ["<c8", "<U2", "|O", "<M8[ns]"] {
        assert_refuses(npy(dtype, "C", "(1,)", &[0; 8]), "", &["not a real number"]);
    }
}

#[test]
fn a_header_is_not_trusted() {
    assert_refuses(npy("<i4", "C", "(2, 2)", &[0; 15]), "", &["16 bytes", "15"]);
    assert_refuses(npy("<f8", "C", "(30000, 30000)", &[]), "", &["7200000000 bytes"]);
    assert_refuses(
        npy("<f8", "C", "(4294967296, 4294967296)", &[]),
        "",
        &["limit of 1000000000 cells"],
    );
    assert_refuses(npy("<f8", "C", "(0xffffffffffffffff, 2)", &[]), "", &["damaged"]);
    assert_refuses(b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "", &["damaged"]);
    assert_refuses(with_header(&"(".repeat(9000), &[]), "", &["damaged"]);
    assert_refuses(with_header(&"{".repeat(9000), &[]), "", &["damaged"]);
}

#[test]
fn headers_that_only_numpy_itself_still_reads_are_read() {
    let cells = [5, 1, 7, 2, 8, 3].map(i64::to_ne_bytes);
    for (dtype, shape) in [("=i8", "(2L, 3L)"), ("=i8", "(2, 3)"), ("i8", "(2, 3)")] {
        assert_reads(npy(dtype, "C", shape, cells.as_flattened()), "", "[[5,1,7],[2,8,3]]");
    }
    assert_reads(npy("u1", "C", "(2L,)", &[5, 1]), "", "[[5,1]]");
}

#[test]
fn a_wall_that_was_rounded_in_printing_is_refused_with_the_exact_one() {
    let cells = [5.0, f32::MIN, 7.0, 2.0, 8.0, 3.0].map(f32::to_le_bytes);
    let array = npy("<f4", "C", "(2, 3)", cells.as_flattened());
    let exact = "--wall=-3.4028234663852886e38";
    for wall in ["--wall -3.40282e+38", "--wall -3.4e38"] {
        assert_refuses(&array, wall, &["only by rounding", exact]);
    }
    for wall in [exact, "--wall -3.4028235e38"] {
        assert_eq!(assert_reads(&array, wall, "[[5,x,7],[2,8,3]]"), [""; 0]);
    }
}
