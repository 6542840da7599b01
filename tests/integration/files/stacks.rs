//! Stacks, archives, and arrays large enough to be solved as they lie in their file.

use std::io::{Cursor, Write};

use zip::CompressionMethod::{self, Deflated, Stored};
use zip::write::SimpleFileOptions;

use super::npy::encode;
use crate::npy_file::npy;
use crate::workdir::{Ran, Workdir, mask_timings};

fn npz(method: CompressionMethod, arrays: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        let options = SimpleFileOptions::default().compression_method(method).large_file(true);
        archive.start_file(*name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each row's id, and its highest total or else its error.
fn rows(ran: &Ran) -> Vec<String> {
    let rows = csv::Reader::from_reader(ran.stdout.as_bytes()).into_records().map(Result::unwrap);
    rows.map(|row| format!("{} {}{}", &row[1], &row[5], &row[3])).collect()
}

#[test]
fn a_stack_is_a_job_for_each_grid_in_either_order_from_a_file_or_a_pipe() {
    let by_rows = npy("|u1", "C", "(3, 2, 2)", &[1, 2, 3, 4, 10, 20, 30, 40, 5, 0, 0, 7]);
    let by_columns = npy("|u1", "F", "(3, 2, 2)", &[1, 10, 5, 3, 30, 0, 2, 20, 0, 4, 40, 7]);
    for file in [by_rows, by_columns] {
        let dir = Workdir::new().with("s.npy", &file);
        assert_eq!(
            rows(&dir.run("descent --csv s.npy")),
            ["s.npy[0] 6", "s.npy[1] 60", "s.npy[2] 12"]
        );
        assert_eq!(rows(&dir.pipe(&file, "descent --csv --max-step 0"))[2], "stdin[2] 7");
    }
}

#[test]
fn a_stack_in_fortran_order_comes_out_whole_over_several_passes() {
    const COUNT: usize = 66_000;
    let cells: Vec<_> = (0..2 * COUNT as u32).flat_map(u32::to_le_bytes).collect();
    let dir = Workdir::new().with("s", npy("<u4", "F", &format!("({COUNT}, 2, 1)"), &cells));
    let expected = (0..COUNT).map(|grid| format!("s[{grid}] {}", 2 * grid + COUNT));
    assert!(rows(&dir.run("descent --csv s")).into_iter().eq(expected));
}

#[test]
fn a_stack_that_is_cut_short_or_empty_is_refused_and_one_like_a_picture_gets_a_note() {
    let run = |shape, len| Workdir::new().pipe(npy("|u1", "C", shape, &vec![1; len]), "descent");
    run("(3, 2, 2)", 11).assert_says(1, &["12 bytes, but the file has 11", "0 solved"]);
    run("(0, 2, 2)", 0).assert_says(1, &["no cells"]);
    run("(18446744073709551615, 2, 2)", 0).assert_says(1, &["damaged"]);
    run("(16, 16, 3)", 768).assert_says(0, &["colour picture", "16 solved"]);
}

#[test]
fn an_archive_is_a_job_for_each_array_and_a_bad_one_costs_only_itself() {
    let (grid, stack) = (npy("|u1", "C", "(1, 2)", &[5, 7]), npy("|u1", "C", "(2, 1, 1)", &[8, 9]));
    let names = npy("<U1", "C", "(1,)", &[0; 4]);
    for method in [Stored, Deflated] {
        let arrays = [
            ("a.npy", &grid[..]),
            ("names.npy", &names),
            ("__MACOSX/._a.npy", b""),
            ("b.npy", &stack),
        ];
        let ran = Workdir::new().with("z.npz", npz(method, &arrays)).run("descent --csv z.npz");
        let rows = rows(&ran);
        assert_eq!(
            [&rows[0], &rows[2], &rows[3]],
            ["z.npz[a] 7", "z.npz[b][0] 8", "z.npz[b][1] 9"]
        );
        assert!(
            rows[1].starts_with("z.npz[names] the array's dtype") && rows.len() == 4,
            "{rows:?}"
        );
        assert_eq!(ran.status, 1);
    }
}

#[test]
fn a_damaged_archive_gives_no_wrong_answer() {
    for shape in ["(2, 3)", "(2, 1, 3)"] {
        let mut file = npz(Stored, &[("a.npy", &npy("|u1", "C", shape, b"ABCDEF"))]);
        let cell = file.windows(6).position(|bytes| bytes == b"ABCDEF").unwrap();
        file[cell] = 0;
        Workdir::new().pipe(&file, "descent").assert_says(1, &["checksum", "0 solved"]);
        Workdir::new().pipe(&file[..cell], "descent").assert_says(1, &["zip archive", "0 solved"]);
    }
}

#[test]
fn an_array_that_would_expand_past_the_limit_is_refused_before_it_is_expanded() {
    let (bomb, small) =
        (npy("|u1", "C", "(2000, 2000)", &vec![0; 4_000_000]), npy("|u1", "C", "(1,)", &[3]));
    let mut file = npz(Deflated, &[("bomb.npy", &bomb), ("small.npy", &small)]);
    // Expanding the array would meet this damage, and report that instead.
    file[3000..3100].fill(0xff);
    let ran = Workdir::new().pipe(file, "descent --max-request-size 1MiB");
    ran.assert_says(
        1,
        &["stdin[bomb]: its grid, of at least 3.8 MiB", "--max-request-size", "1 solved, 1 failed"],
    );
}

#[test]
fn a_large_array_gives_what_its_text_does_in_every_dtype_problem_and_place() {
    let server = crate::process::ServerProcess::start(&[]);
    let (rows, cols, mut rng) = (60, 40, fastrand::Rng::with_seed(1));
    let cells: Vec<u8> = (0..rows * cols).map(|_| rng.u8(1..30)).collect();
    let text: String = cells.chunks(cols).map(|row| format!("{row:?},")).collect();
    let mut dir = Workdir::new().with("text", format!("[{}]", text.trim_end_matches(',')));
    let mut files = String::from("text");
    for kind in ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8"] {
        for (order, strides) in [("C", None), ("F", Some(rows))] {
            let place = |at: usize| strides.map_or(at, |rows| at % rows * cols + at / rows);
            let data: Vec<_> =
                (0..cells.len()).flat_map(|at| encode(kind, cells[place(at)])).collect();
            dir = dir.with(
                &format!("{kind}{order}"),
                npy(&format!("<{kind}"), order, "(60, 40)", &data),
            );
            files += &format!(" {kind}{order}");
        }
    }
    for problem in [
        "booster --wall 29",
        "descent --step-penalty 2 --wall 7 --transpose",
        "harvest --start-cols 0,5,-1",
        "trellis --monotonic",
        "ridges --objective min --count 2",
    ] {
        for place in [String::new(), format!("--server {}", server.url())] {
            let results = dir.run(&format!("{problem} --json --path {place} {files}")).results();
            let name = problem.split(' ').next().unwrap();
            assert!(results.len() == 19 && results[0][name].is_object(), "{}", results[0]);
            for result in &results {
                assert_eq!(result[name], results[0][name], "{problem} {place} on {}", result["id"]);
            }
        }
    }
}

#[test]
fn only_floats_that_are_all_whole_or_walls_give_an_exact_total() {
    for (last, wall, is_exact) in [
        (2.0, "", true),
        (f32::NAN, "", true),
        (0.1, "--wall 0.1", true),
        (0.5, "", false),
        (3e9, "", false),
    ] {
        let cells = std::iter::repeat_n(1.0, 9999).chain([last]).flat_map(f32::to_le_bytes);
        let file = npy("<f4", "C", "(100, 100)", &Vec::from_iter(cells));
        let results = Workdir::new().pipe(file, &format!("descent --json {wall}")).results();
        assert_eq!(results[0]["descent"]["max"]["exactTotal"].is_string(), is_exact, "{last}");
    }
}

#[test]
fn a_wide_array_past_the_limit_is_narrowed_to_fit() {
    let cells: Vec<_> = std::iter::repeat_n(1_i64, 10_000).flat_map(i64::to_le_bytes).collect();
    let ran = Workdir::new()
        .pipe(npy("<i8", "C", "(100, 100)", &cells), "descent --max-request-size 20KB");
    assert_eq!(mask_timings(&ran.stdout), "stdin: max 100, min 100 (T)\n");
}

#[test]
fn a_stack_that_was_past_the_limit_takes_its_own_places_when_resumed() {
    let stack = npz(Stored, &[("s.npy", &npy("|u1", "C", "(2, 100, 100)", &[1; 20_000]))]);
    let dir = Workdir::new().with("z", stack).with("last", "[[7]]");
    let command = "descent z last --csv --output out --resume";
    dir.run(&format!("{command} --max-request-size 8KB")).assert_says(1, &["1 solved, 2 failed"]);
    let ran = dir.run(command);
    let stdout = std::fs::read_to_string(dir.path().join("out")).unwrap();
    assert_eq!(rows(&Ran { stdout, ..ran }), ["z[s][0] 100", "z[s][1] 100", "last 7"]);
}

#[test]
fn a_resume_is_refused_where_a_file_that_failed_whole_now_moves_the_later_jobs() {
    let stack = npy("|u1", "C", "(2, 1, 1)", &[1, 2]);
    let dir = Workdir::new().with("s", vec![0; stack.len()]).with("last", "[[7]]");
    let (command, path) = ("descent s last --csv --output out --resume", dir.path().join("s"));
    dir.run(command).assert_says(1, &["1 solved, 1 failed"]);
    // As after a passing fault of the disk, nothing but what is read has changed.
    let changed = path.metadata().unwrap().modified().unwrap();
    let mut file = std::fs::File::create(path).unwrap();
    file.write_all(&stack).and_then(|()| file.set_modified(changed)).unwrap();
    for _ in 0..2 {
        dir.run(command).assert_says(2, &["cannot resume", "s[1]", "without --resume"]);
    }
}
