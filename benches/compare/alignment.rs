//! Alignments of long speech, beside a sweep of all states and the peers in
//! `benches/trellis_peers.py`.

use gridpath::{Alignment, Grid, Solver, Trellis};

use crate::cost::Cost;
use crate::report::{duration, ratio, row, table, time};
use crate::speech::{BLANK, Phrase, SEPARATOR, Speech, VOCABULARY, ctc_tokens};
use crate::trellis::{Peers, Task, log_probs};

const HOUR: usize = 3600;

fn alignment(phrases: &[Phrase]) -> Alignment {
    Alignment::new().separator(SEPARATOR).phrases(phrases)
}

fn ctc(phrases: &[Phrase]) -> Trellis {
    Trellis::ctc(&ctc_tokens(phrases), BLANK).unwrap().with_path(true)
}

/// A start that is listed twice changes no answer, but the trellis is not known for one of CTC. So
/// it gets the general sweep, which visits every state between its starts and its ends.
fn unpruned(phrases: &[Phrase]) -> Trellis {
    ctc(phrases).start_states([0, 1, 1])
}

/// The time, the memory and the solution.
fn measure<S: Solver>(solver: &S, scores: &[f32]) -> (f64, String, S::Solution) {
    let grid = Grid::new(scores, VOCABULARY).unwrap();
    let mut cost = Cost::default();
    let (seconds, solution) = time(|| solver.solve_with(&grid, &mut cost).unwrap().unwrap());
    (seconds, format!("{:.1} MiB", cost.bytes as f64 / f64::from(1 << 20)), solution)
}

pub fn compare() {
    let hour = Speech::new(HOUR);
    beside_the_full_sweep(&hour);
    other_lengths(&hour);
    if let Some(peers) = &mut Peers::start() {
        beside_the_peers(&hour, peers);
    }
}

fn beside_the_full_sweep(hour: &Speech) {
    table("An hour of speech, f32", &["workload", "time", "memory", "over the full sweep"]);
    let misheard = hour.misheard(0.05);
    let noise = log_probs(hour.scores.len());
    let (sweep, memory, swept) = measure(&unpruned(&misheard), &hour.scores);
    row!("the full sweep of a CTC trellis", duration(sweep), memory, "");
    let (seconds, memory, pruned) = measure(&ctc(&misheard), &hour.scores);
    assert!(pruned == swept);
    row!("CTC trellis, 5% of tokens wrong", duration(seconds), memory, ratio(sweep / seconds));
    let (seconds, memory, _) = measure(&ctc(&hour.phrases), &noise);
    row!("CTC trellis, pure noise", duration(seconds), memory, ratio(sweep / seconds));
    for (name, phrases, scores) in [
        ("a right transcript", &hour.phrases, &hour.scores),
        ("2% of tokens wrong", &hour.misheard(0.02), &hour.scores),
        ("5% of tokens wrong", &misheard, &hour.scores),
        ("5% of phrases missing, and 5% never spoken", &hour.edited(), &hour.scores),
        ("pure noise", &hour.phrases, &noise),
    ] {
        let (seconds, memory, _) = measure(&alignment(phrases), scores);
        row!(format!("alignment, {name}"), duration(seconds), memory, ratio(sweep / seconds));
    }
}

fn other_lengths(hour: &Speech) {
    table(
        "Other lengths, with a right transcript",
        &["workload", "time", "memory", "beside", "ratio"],
    );
    let utterance = Speech::new(10);
    let (sweep, ..) = measure(&unpruned(&utterance.phrases), &utterance.scores);
    let (seconds, memory, _) = measure(&ctc(&utterance.phrases), &utterance.scores);
    row!("CTC trellis, 10 s", duration(seconds), memory, "the full sweep", ratio(seconds / sweep));
    let (seconds, memory, _) = measure(&alignment(&utterance.phrases), &utterance.scores);
    row!("alignment, 10 s", duration(seconds), memory, "the full sweep", ratio(seconds / sweep));

    let (one, ..) = measure(&alignment(&hour.phrases), &hour.scores);
    let long = Speech::new(10 * HOUR);
    let (seconds, memory, _) = measure(&alignment(&long.phrases), &long.scores);
    row!("alignment, ten hours", duration(seconds), memory, "one hour", ratio(seconds / one));
}

fn beside_the_peers(hour: &Speech, peers: &mut Peers) {
    table(
        "CTC trellises of an hour, beside hirschberg-viterbi",
        &["transcript", "gridpath", "peer", "its time", "over the peer", "it falls short by"],
    );
    // Five minutes of silence in the middle, as in a talk with a break.
    let mut with_break = hour.scores.clone();
    let silence = (0..VOCABULARY as u32).map(|col| if col == BLANK { -0.01 } else { -15.0 });
    let middle = with_break.len() / VOCABULARY / 2 * VOCABULARY;
    with_break.splice(middle..middle, silence.cycle().take(300 * 50 * VOCABULARY));
    for (name, task, phrases, scores) in [
        ("5% of tokens wrong", "ctc-exact", &hour.misheard(0.05), &hour.scores),
        ("right", "ctc-pruned", &hour.phrases, &hour.scores),
        ("2% of tokens wrong", "ctc-pruned", &hour.misheard(0.02), &hour.scores),
        ("5% of tokens wrong", "ctc-pruned", &hour.misheard(0.05), &hour.scores),
        ("5% of phrases missing, and 5% never spoken", "ctc-pruned", &hour.edited(), &hour.scores),
        ("right, with a break of five minutes", "ctc-pruned", &hour.phrases, &with_break),
        (
            "the first tenth missing",
            "ctc-pruned",
            &hour.phrases[hour.phrases.len() / 10..].to_vec(),
            &hour.scores,
        ),
    ] {
        let (ours, _, best) = measure(&ctc(phrases), scores);
        let task =
            Task { name: task, cells: scores, cols: VOCABULARY, numbers: &ctc_tokens(phrases) };
        for (peer, seconds, total) in peers.time(task) {
            let shortfall = best.total.to_f64() - total;
            assert!(shortfall > -1e-6, "{name}: {peer} found a better path");
            let shortfall = format!("{:.1}", shortfall.abs());
            row!(name, duration(ours), peer, duration(seconds), ratio(seconds / ours), shortfall);
        }
    }
}
