use png::{BitDepth, ColorType, Encoder};

use super::{assert_reads, assert_refuses, totals};
use crate::workdir::Workdir;

/// A picture of two rows of two.
fn png(colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
    with_transparent(colour, depth, &[], data)
}

/// The same, in which the colour `transparent` is so.
fn with_transparent(
    colour: ColorType,
    depth: BitDepth,
    transparent: &[u8],
    data: &[u8],
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 2, 2);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if !transparent.is_empty() {
        encoder.set_trns(transparent);
    }
    if colour == ColorType::Indexed {
        encoder.set_palette(&[9, 9, 9, 200, 200, 200, 1, 2, 3][..]);
    }
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

/// Two rows of two indices of 2 bits.
fn indexed(palette: &[u8], alphas: &[u8], [a, b, c, d]: [u8; 4]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 2, 2);
    encoder.set_color(ColorType::Indexed);
    encoder.set_depth(BitDepth::Two);
    encoder.set_palette(palette);
    if !alphas.is_empty() {
        encoder.set_trns(alphas);
    }
    encoder.write_header().unwrap().write_image_data(&[a << 6 | b << 4, c << 6 | d << 4]).unwrap();
    bytes
}

/// The same file, with a header that claims `side` x `side` pixels.
fn with_side(mut png: Vec<u8>, side: u32) -> Vec<u8> {
    png[16..24].copy_from_slice([side.to_be_bytes(); 2].as_flattened());
    let mut checksum = flate2::Crc::new();
    checksum.update(&png[12..29]);
    png[29..33].copy_from_slice(&checksum.sum().to_be_bytes());
    png
}

#[test]
fn grey_of_every_depth_is_read_unscaled() {
    let sixteen = png(
        ColorType::Grayscale,
        BitDepth::Sixteen,
        [511, 256, 255, 1].map(u16::to_be_bytes).as_flattened(),
    );
    assert_eq!(totals(&sixteen, ""), "766 257");
    assert_reads(&sixteen, "--wall 511", "[[x,256],[255,1]]");
    for (depth, data, clean) in [
        (BitDepth::Eight, &[0, 255, 7, 8][..], "[[0,255],[7,8]]"),
        (BitDepth::Four, &[0xf1, 0x23], "[[15,1],[2,3]]"),
        (BitDepth::Two, &[0b1101_0000, 0b0010_0000], "[[3,1],[0,2]]"),
        (BitDepth::One, &[0b1000_0000, 0b0100_0000], "[[1,0],[0,1]]"),
    ] {
        assert_reads(png(ColorType::Grayscale, depth, data), "", clean);
    }
}

#[test]
fn colour_needs_a_channel() {
    let picture = png(ColorType::Rgb, BitDepth::Eight, &[255, 0, 0, 0, 255, 0, 0, 0, 255, 1, 2, 3]);
    assert_refuses(&picture, "", &["--channel"]);
    assert_reads(&picture, "--channel red", "[[255,0],[0,1]]");
    assert_reads(&picture, "--channel green", "[[0,255],[0,2]]");
    assert_reads(&picture, "--channel blue", "[[0,0],[255,3]]");
    assert_reads(&picture, "--channel luma", "[[76,150],[29,2]]");
}

#[test]
fn a_palette_is_looked_up() {
    assert_reads(png(ColorType::Indexed, BitDepth::Eight, &[0, 1, 1, 0]), "", "[[9,200],[200,9]]");
    assert_refuses(png(ColorType::Indexed, BitDepth::Eight, &[0, 1, 2, 0]), "", &["--channel"]);
}

#[test]
fn a_fully_transparent_pixel_is_a_wall_in_every_kind_of_picture() {
    use BitDepth::{Eight, Four, Sixteen};
    use ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    let wide =
        |samples: &[u16]| Vec::from_iter(samples.iter().flat_map(|sample| sample.to_be_bytes()));
    for picture in [
        with_transparent(Grayscale, Eight, &[0, 0], &[5, 0, 2, 3]),
        with_transparent(Grayscale, Four, &[0, 9], &[0x59, 0x23]),
        with_transparent(Grayscale, Sixteen, &[5, 2], &wide(&[5, 0x502, 2, 3])),
        with_transparent(Rgb, Eight, &wide(&[5, 5, 2]), &[5, 5, 5, 5, 5, 2, 2, 2, 2, 3, 3, 3]),
        with_transparent(
            Rgb,
            Sixteen,
            &wide(&[5, 5, 999]),
            &wide(&[5, 5, 5, 5, 5, 999, 2, 2, 2, 3, 3, 3]),
        ),
        png(GrayscaleAlpha, Eight, &[5, 255, 9, 0, 2, 1, 3, 255]),
        png(GrayscaleAlpha, Sixteen, &wide(&[5, 256, 9, 0, 2, 1, 3, 65535])),
        png(Rgba, Eight, &[5, 5, 5, 255, 9, 8, 7, 0, 2, 2, 2, 1, 3, 3, 3, 255]),
        indexed(&[5, 5, 5, 9, 8, 7, 2, 2, 2, 3, 3, 3], &[255, 0, 1], [0, 1, 2, 3]),
    ] {
        assert_reads(picture, "", "[[5,x],[2,3]]");
    }
}

#[test]
fn a_header_is_not_trusted() {
    let picture = png(ColorType::Grayscale, BitDepth::Eight, &[1, 2, 3, 4]);
    assert_refuses(with_side(picture.clone(), 100_000), "", &["limit of 1000000000 cells"]);
    assert_refuses(with_side(picture.clone(), 30_000), "", &["too short"]);
    assert_refuses(with_side(picture.clone(), 3), "", &["damaged"]);
    assert_refuses(&picture[..45], "", &["damaged or cut short"]);
}

#[test]
fn a_palette_gives_its_colours_and_not_the_indices() {
    let picture = indexed(&[10, 20, 30, 40, 50, 60], &[], [0, 1, 1, 1]);
    assert_reads(picture, "--channel green", "[[20,50],[50,50]]");
}

#[test]
fn a_damaged_palette_costs_only_its_own_file() {
    for (picture, cause) in [
        (indexed(&[9; 4], &[], [0; 4]), "palette has 4 bytes"),
        (indexed(&[9; 6], &[], [0, 1, 2, 0]), "index 2, in a palette of 2 colours"),
    ] {
        let folder = Workdir::new().with("a", "1 2").with("b", picture).with("c", "3 4");
        let ran = folder.run("descent a b c");
        ran.assert_says(1, &["error: b: the PNG file is damaged", cause, "2 solved, 1 failed"]);
        assert!(ran.stdout.contains("c: max 4") && !ran.stderr.contains("panic"), "{ran:?}");
    }
}
