//! Formats that are not read must be refused by name.

use super::{assert_reads, assert_refuses};

#[test]
fn other_binary_files_are_named() {
    assert_refuses(b"PK\x03\x04rest", "", &[".xlsx", "CSV"]);
    assert_refuses(b"\xff\xd8\xff\xe0", "", &["JPEG"]);
    assert_refuses(b"\x7fELF\x02\0\0", "", &["binary"]);
}

#[test]
fn pictures_archives_and_scientific_files_are_named_with_a_way_out() {
    let workbook = [&b"PK\x03\x04"[..], &[0; 26], b"xl/workbook.xml"].concat();
    for (start, name, advice) in [
        (&b"II*\0"[..], "TIFF", ".npy"),
        (b"MM\0*", "TIFF", ".npy"),
        (b"GIF89a", "GIF", "PNG"),
        (b"BM6\0", ".bmp", "PNG"),
        (b"\x1f\x8b\x08", "gzip", "zcat"),
        (b"\xfd7zXZ\0", ".xz", "unpack"),
        (b"\x89HDF\r\n\x1a\n", "HDF5", ".npy"),
        (b"CDF\x01", "NetCDF", ".npy"),
        (b"MATLAB 5.0 MAT-file, Platform: posix", "MATLAB", "writematrix"),
        (b"\xd0\xcf\x11\xe0", ".xls workbook", "CSV"),
        (&workbook, ".xlsx workbook", "CSV"),
        (b"\xff\xfe\0\0", "UTF-32", "UTF-8"),
    ] {
        assert_refuses([start, &[0; 64]].concat(), "", &[name, advice]);
    }
}

#[test]
fn a_name_that_starts_like_a_signature_is_still_a_name() {
    for name in ["BMI", "MZ", "BC", "GIF", "ID3", "P2", "PAR1", "<B>"] {
        assert_reads(format!("{name},b\n7,8\n9,6\n"), "", "[[7,8],[9,6]]");
    }
    assert_reads("P2\n7\n9\n", "", "[[7],[9]]");
}

#[test]
fn text_formats_whose_numbers_are_not_rows_are_named() {
    for (file, name) in [
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 5\n2 2 8\n", "MatrixMarket"),
        ("%%MatrixMarket matrix array real general\n2 2\n5\n1\n2\n8\n", "MatrixMarket"),
        ("File type = \"ooTextFile\"\nObject class = \"Matrix 2\"\n\n0\n1\n2\n", "Praat"),
        ("DSAA\n2 2\n0 1\n0 1\n1 8\n5 1\n2 8\n", "Surfer"),
        ("P2\n# a comment\n2 2\n255\n5 1\n2 8\n", "Netpbm"),
        ("P5 2 1 255\n\0\x01", "Netpbm"),
        ("# vtk DataFile Version 2.0\nSCALARS z float\n5 1 2 8\n", "VTK"),
    ] {
        for flags in ["", "--header", "--no-header"] {
            assert_refuses(file, flags, &[name]);
        }
    }
}
