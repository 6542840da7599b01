//! The warp beside its textbook twin, and the peers in `benches/trellis_peers.py`.

use std::hint::black_box;

use gridpath::{Grid, Warp, WarpSteps};

use crate::cost::Cost;
use crate::report::{by_turns, duration, ratio, row, table, time};
use crate::textbook::warp::min_with_path;
use crate::trellis::{Peers, Task, log_probs};

fn distances(len: usize) -> Vec<f32> {
    log_probs(len).into_iter().map(|cell| -cell).collect()
}

pub fn compare() {
    let mut peers = Peers::start();
    table(
        "Warp, with the path",
        &[
            "grid",
            "gridpath",
            "bytes a cell",
            "over the textbook",
            "peer",
            "its time",
            "over the peer",
        ],
    );
    for (rows, cols, bits) in [(100, 1500, 32), (4000, 4000, 32), (4000, 4000, 64)] {
        let cells = distances(rows * cols);
        let grid = match bits {
            32 => Grid::new(&cells, cols).unwrap(),
            _ => Grid::from_vec(cells.iter().copied().map(f64::from).collect(), cols).unwrap(),
        };
        let warp = Warp::new().with_path(true);
        let mut cost = Cost::default();
        let total = warp.solve_with(&grid, &mut cost).unwrap().unwrap().total.to_f64();
        let distance = |row: usize, col: usize| Some(f64::from(cells[row * cols + col]));
        let (textbook, best) = time(|| min_with_path(black_box((rows, cols)), 1, false, distance));
        assert_eq!(best.unwrap().0, total);

        let task = Task { name: "warp", cells: &cells, cols, numbers: &[bits] };
        let ours = || time(|| warp.solve(black_box(&grid))).0;
        let (ours, [peer, its_time, over_the_peer]) =
            Peers::race(peers.as_mut(), task, total, ours);
        row!(
            format!("{rows} x {cols} f{bits}"),
            duration(ours),
            format!("{:.2}", cost.bytes as f64 / cells.len() as f64),
            ratio(textbook / ours),
            peer,
            its_time,
            over_the_peer
        );
    }
    if let Some(peers) = &mut peers {
        check_other_steps(peers);
    }
    bands();
}

/// The peers must agree on the totals of the other steps, and of a subsequence.
fn check_other_steps(peers: &mut Peers) {
    let cells = distances(60 * 200);
    let cols = 200;
    let grid = Grid::new(&cells, cols).unwrap();
    for (name, warp) in [
        ("no-diagonal", Warp::new().steps(WarpSteps::NoDiagonal)),
        ("double-diagonal", Warp::new().steps(WarpSteps::DoubleDiagonal)),
        ("subsequence", Warp::new().subsequence(true)),
    ] {
        let total = warp.solve(&grid).unwrap().unwrap().total.to_f64();
        for (peer, _, answer) in peers.time(Task { name, cells: &cells, cols, numbers: &[] }) {
            assert!(
                (answer / total - 1.0).abs() < 1e-12,
                "{name}: {peer} got {answer} for {total}"
            );
        }
    }
}

fn bands() {
    const SIDE: usize = 4000;
    let grid = Grid::from_vec(distances(SIDE * SIDE), SIDE).unwrap();
    table(
        "Warp in a band, 4000 x 4000 f32 with the path",
        &["band", "cells inside", "time", "memory"],
    );
    for band in [40, 400, SIDE - 1] {
        let warp = Warp::new().band(band as u32).with_path(true);
        let mut cost = Cost::default();
        let [seconds] = by_turns([&mut || time(|| warp.solve_with(&grid, &mut cost).unwrap()).0]);
        let inside = SIDE * SIDE - (SIDE - band) * (SIDE - band - 1);
        let share = format!("{:.0}%", 100.0 * inside as f64 / (SIDE * SIDE) as f64);
        row!(band, share, duration(seconds), format!("{} KiB", cost.bytes >> 10));
    }
}
