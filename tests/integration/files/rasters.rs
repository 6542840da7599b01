//! The text rasters of ESRI and GRASS.

use super::{assert_reads, assert_refuses, totals};

const PLACE: &str = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n";
const CLEAN: &str = "[[5,x,7],[2,8,3]]";

fn esri(nodata: &str, cells: &str) -> String {
    format!("{PLACE}NODATA_value {nodata}\n{cells}\n")
}

#[test]
fn missing_cells_are_walls() {
    let file = esri("-9999", "5 -9999 7\n2 8 3");
    assert_eq!(totals(&file, ""), "15 7");
    assert_eq!(assert_reads(&file, "", CLEAN), [""; 0]);
    assert_reads(&file, "--wall 8", "[[5,x,7],[2,x,3]]");
    assert_reads(esri("0", "5 0 7\n2 -9999 3"), "", "[[5,x,7],[2,-9999,3]]");
}

#[test]
fn the_ends_of_lines_among_the_cells_mean_nothing() {
    for cells in ["5 1 7 2 8 3", "5 1\n7\n2 8\n3", "5\n1\n7\n2\n8\n3", " 5\t1 7 2\n\n 8 3 "] {
        assert_eq!(totals(esri("-9999", cells), ""), "15 3", "{cells:?}");
        assert_reads(esri("-9999", cells), "", "[[5,1,7],[2,8,3]]");
    }
}

#[test]
fn too_few_or_too_many_cells_are_refused() {
    for (cells, found) in [("5 1 7\n2 8", "has 5"), ("5 1 7\n2 8 3\n4", "has 7"), ("", "has 0")] {
        assert_refuses(esri("-9999", cells), "", &["ESRI", "2 rows of 3", found]);
    }
    assert_refuses("ncols 30000\nnrows 30000\n1", "", &["900000000 cells", "has 1"]);
    assert_refuses("ncols 4000000000\nnrows 4000000000\n1", "", &["limit of 1000000000 cells"]);
}

#[test]
fn a_header_is_read_as_any_program_writes_it() {
    for file in [
        "NCOLS 3\r\nNROWS 2\r\nXLLCENTER 0.5\r\nYLLCENTER -1e3\r\nCELLSIZE 1\r\nNODATA_VALUE -1\r\n5 -1 7\r\n2 8 3\r\n",
        "\u{feff}nrows\t2\n  ncols    3\n\ndx 1\ndy 2\nnodata_value  -1.0\n 5.0 -1 7\n 2 8 3",
        "# made by hand\nTile 7\n2024 survey\nncols = 3\nnrows = 2\nnodata = -1\nbyteorder LSBFIRST\n5 -1 7\n2 8 3",
        "ncols,3,\nnrows,2,\nNODATA_value,-1,\n,,\n5,-1,7\n2,8,3\n",
        "ncols 3\nnrows 2\ncellsize 0,5\nNODATA_value -1,5\n5,0 -1,5 7,0\n2,0 8,0 3,0\n",
        "ncols 3\nnrows 2\nNODATA_value nan\n5 nan 7\n2 8 3\n",
    ] {
        assert_reads(file, "", CLEAN);
    }
    assert_reads(format!("{PLACE}nan 1 7\n2 8 3"), "", "[[x,1,7],[2,8,3]]");
}

#[test]
fn a_missing_value_that_is_a_float_matches_its_rounded_copies() {
    for (nodata, cell) in [
        ("-3.4028234663852885981e+38", "-3.402823e+38"),
        ("-3.40282e+38", "-3.4028234663852886e+38"),
        ("-9999.900390625", "-9999.9"),
    ] {
        let file = esri(nodata, &format!("5.5 {cell} 7\n2 8 3"));
        assert_reads(file, "", "[[5.5,x,7],[2,8,3]]");
    }
    assert_eq!(totals(esri("16777216", "1 16777217 1\n0 0 0"), ""), "16777217 1");
}

#[test]
fn the_default_missing_value_is_applied() {
    assert_reads(format!("{PLACE}5 -9999 7\n2 8 3"), "", CLEAN);
}

#[test]
fn a_faulty_header_or_cell_is_refused_with_its_line() {
    for (file, phrases) in [
        ("ncols 3\n5 1 7\n", ["line 1", "no line for nrows"]),
        ("ncols 3\nnrows 0\n", ["line 2", "above 0"]),
        ("ncols 2.5\nnrows 1\n5 1\n", ["line 1", "\"2.5\""]),
        ("ncols 1\nnrows 1\nncols 1\n5\n", ["line 3", "ncols is given twice"]),
        ("ncols 1\nnrows 1\nzscale 0.1\n5\n", ["line 3", "zscale"]),
        ("ncols 1\nnrows 1\nnodata_value -9x\n5\n", ["line 3", "\"-9x\" is not a number"]),
        ("ncols 2\nnrows 1\n5 oops\n2 8\n", ["line 3", "\"5 oops\""]),
        ("ncols 2\r\nnrows 2\r\n5 1\r\n2 oops\r\n", ["line 4, column 1", "\"oops\""]),
    ] {
        assert_refuses(file, "", &phrases);
    }
}

#[test]
fn a_grass_raster_is_read() {
    let header = "north: 2\nsouth: 0\neast: 3\nwest: 0\nrows: 2\ncols: 3\n";
    assert_reads(format!("{header}5 * 7\n2 8 3\n"), "", CLEAN);
    assert_reads(format!("{header}5 *\n7 2\n8 3\n"), "", CLEAN);
    assert_reads(format!("{header}null: -1\n5 -1 7 2 8 3\n"), "", CLEAN);
    assert_refuses(format!("{header}multiplier: 10\n5 1 7\n2 8 3\n"), "", &["line 7", "scaled"]);
}
