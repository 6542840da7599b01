use std::collections::HashSet;
use std::fs;
use std::io::Cursor;

use super::ridge;
use crate::workdir::Workdir;

const RED: [u8; 3] = [255, 48, 48];
const WHITE: [u8; 3] = [255, 255, 255];

/// Where the heat map begins.
const CORNER: (usize, usize) = (100, 20);

/// The heat map of a plot, and the colours of what is around it.
struct Picture {
    left: HashSet<[u8; 3]>,
    right: HashSet<[u8; 3]>,
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    fn plot(grid: &str, args: &str) -> Self {
        let dir = Workdir::new();
        dir.pipe(grid, &format!("{args} --plot out.png")).assert_says(0, &["wrote out.png"]);
        let mut reader =
            png::Decoder::new(Cursor::new(fs::read(dir.path().join("out.png")).unwrap()))
                .read_info()
                .unwrap();
        let mut pixels = vec![[0; 3]; reader.output_buffer_size().unwrap() / 3];
        let width = reader.next_frame(pixels.as_flattened_mut()).unwrap().width as usize;
        // The axes are black lines, just outside the heat map.
        let (left, top) = CORNER;
        let rows: Vec<_> = pixels.chunks(width).skip(top).collect();
        let height = rows
            .iter()
            .position(|row| row[left..left + 128].iter().all(|&pixel| pixel == [0; 3]))
            .unwrap();
        let right =
            left + rows[height][left..].iter().take_while(|&&pixel| pixel == [0; 3]).count();
        let part = |cols: std::ops::Range<usize>| {
            rows[..height].iter().flat_map(move |row| row[cols.clone()].to_vec())
        };
        Self {
            left: part(0..left - 10).collect(),
            right: part(right..width).collect(),
            width: right - left,
            pixels: part(left..right).collect(),
        }
    }

    fn size(&self) -> (usize, usize) {
        (self.width, self.pixels.len() / self.width)
    }

    /// The colours around the centre of a cell, in a picture of square cells.
    fn near_centre(&self, cols: usize, row: usize, col: usize) -> HashSet<[u8; 3]> {
        let side = self.width / cols;
        let span = |cell| cell * side + side / 3..cell * side + 2 * side / 3;
        span(row).flat_map(|y| span(col).map(move |x| self.pixels[y * self.width + x])).collect()
    }

    /// The cells, row by row, whose centres have `colour`.
    fn cells_with(&self, cols: usize, colour: [u8; 3]) -> Vec<(usize, usize)> {
        let cells = (0..self.size().1 * cols / self.width)
            .flat_map(|row| (0..cols).map(move |col| (row, col)));
        cells.filter(|&(row, col)| self.near_centre(cols, row, col).contains(&colour)).collect()
    }
}

#[test]
fn each_path_has_its_own_colour_on_its_own_cells() {
    let descent = Picture::plot("[[9,5,0],[5,9,0]]", "descent");
    assert_eq!(
        (descent.cells_with(3, RED), descent.cells_with(3, WHITE)),
        (vec![(0, 0), (1, 1)], vec![(0, 2), (1, 2)])
    );
    let harvest = Picture::plot("[[1,0,1],[0,9,1]]", "harvest");
    assert_eq!(
        (harvest.cells_with(3, RED), harvest.cells_with(3, WHITE)),
        (vec![(0, 0), (1, 1)], vec![(0, 2), (1, 2)])
    );
    assert_eq!(
        Picture::plot("[[1,0],[1,0]]", "booster").cells_with(2, RED),
        [(0, 0), (1, 0), (1, 1)]
    );
}

#[test]
fn paths_on_the_same_cells_are_both_visible() {
    let picture = Picture::plot("[[4],[5]]", "descent");
    assert_eq!((picture.cells_with(1, RED).len(), picture.cells_with(1, WHITE).len()), (2, 2));
}

#[test]
fn transpose_turns_the_path_and_not_the_picture() {
    let picture = Picture::plot("[[9,0,0],[0,9,9]]", "descent --transpose --objective max");
    assert_eq!(picture.cells_with(3, RED), [(0, 0), (1, 1), (1, 2)]);
}

#[test]
fn cells_go_from_dark_to_bright_and_walls_are_grey_even_without_a_path() {
    let picture = Picture::plot("[[1,2,3],[x,x,x]]", "descent");
    let green = |col| picture.near_centre(3, 0, col).into_iter().next().unwrap()[1];
    assert!(green(0) < green(1) && green(1) < green(2));
    assert!(
        picture
            .near_centre(3, 1, 0)
            .iter()
            .all(|&[red, green, blue]| red == green && green == blue)
    );
}

#[test]
fn any_shape_and_any_values_give_a_picture_of_a_readable_size() {
    for (grid, size) in [
        (ridge(1100), (1024, 1024)),
        ("1 2 3\n".repeat(50_000), (129, 1024)),
        ("7 ".repeat(50_000), (1024, 128)),
        ("[[x]]".to_owned(), (128, 128)),
        ("[[1e300,-1e300,0.5]]".to_owned(), (384, 128)),
    ] {
        assert_eq!(Picture::plot(&grid, "descent").size(), size);
    }
}

#[test]
fn a_plot_adds_no_path_to_the_output_and_its_failure_loses_no_result() {
    let ran = Workdir::new().pipe("[[1,2]]", "descent --plot missing/out.png");
    ran.assert_says(1, &["cannot write missing/out.png"]);
    assert!(
        ran.stdout.starts_with("stdin: max 2, min 1") && ran.stdout.lines().count() == 1,
        "{ran:?}"
    );
}

#[test]
fn the_legend_accounts_for_every_robot() {
    let (grid, args) = ("1 1 1 1 1 1 1 1 1", "harvest --start-cols 0,1,2,3,4,5,6,7,8");
    Workdir::new()
        .pipe(grid, &format!("{args} --plot out.png"))
        .assert_says(0, &["robot 7 brown, robot 8 lavender, and the same colours again"]);
    let picture = Picture::plot(grid, args);
    let has_red = |col| {
        let is_in_col = |at: usize| at % picture.width * 9 / picture.width == col;
        picture.pixels.iter().enumerate().any(|(at, &pixel)| pixel == RED && is_in_col(at))
    };
    assert_eq!((0..9).filter(|&col| has_red(col)).collect::<Vec<_>>(), [0, 8]);
}

#[test]
fn a_plot_has_labelled_axes_a_colour_bar_a_legend_and_the_values_of_a_small_grid() {
    let picture = Picture::plot("[[9,5,0],[5,9,0]]", "descent");
    assert!(picture.left.len() > 2, "the labels of the rows");
    assert!(picture.right.contains(&RED), "the legend");
    assert!(
        picture.right.contains(&[253, 231, 37]) && picture.right.contains(&[68, 1, 84]),
        "the bar"
    );
    let corner = |picture: &Picture, side: usize| -> HashSet<_> {
        (3..20).flat_map(|y| picture.pixels[y * picture.width..][3..side].to_vec()).collect()
    };
    assert!(corner(&picture, 60).len() > 2);
    assert_eq!(
        corner(&Picture::plot(&("1 ".repeat(40) + "\n").repeat(40), "descent --start-col 20"), 20)
            .len(),
        1
    );
}

#[test]
fn the_first_row_can_be_at_the_bottom() {
    let picture =
        Picture::plot("[[9,0,0],[0,9,0]]", "descent --objective max --plot-origin bottom");
    assert_eq!(picture.cells_with(3, RED), [(0, 1), (1, 0)]);
}

#[test]
fn paths_within_one_pixel_of_each_other_take_turns() {
    let picture = Picture::plot(
        &("0 ".repeat(2000) + "\n").repeat(300),
        "descent --start-col 1000 --max-step 0",
    );
    let [red, white] =
        [RED, WHITE].map(|colour| picture.pixels.iter().filter(|&&pixel| pixel == colour).count());
    assert!(red > 100 && white > 100, "{red} and {white}");
}

#[test]
fn a_trellis_is_plotted_on_the_columns_of_its_states_and_ridges_each_in_a_colour() {
    let ctc = Picture::plot("[[-5,-1,-4],[-5,-4,-1]]", "trellis --ctc 1,2");
    assert_eq!(ctc.cells_with(3, RED), [(0, 1), (1, 2)]);
    let ridges = Picture::plot("[[6,9,6,0]]", "ridges --objective max --count 2 --min-gap 2");
    assert_eq!(
        (ridges.cells_with(4, RED), ridges.cells_with(4, WHITE)),
        (vec![(0, 0)], vec![(0, 2)])
    );
}
