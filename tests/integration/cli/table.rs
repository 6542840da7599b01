use serde_json::json;

use super::{CHERRIES, lines, slow_job, small_job};
use crate::workdir::{Ran, Workdir};

/// The rows with their header, and without the column of times.
pub fn table(text: &str) -> Vec<Vec<String>> {
    let rows =
        csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_records();
    let without_time = |row: csv::StringRecord| {
        assert!(["", "compute_seconds"].contains(&&row[4]) || row[4].parse::<f64>().is_ok());
        row.iter().take(4).chain(row.iter().skip(5)).map(String::from).collect()
    };
    rows.map(Result::unwrap).map(without_time).collect()
}

fn joined(ran: &Ran) -> Vec<String> {
    table(&ran.stdout).iter().map(|row| row.join("|")).collect()
}

#[test]
fn every_input_has_one_row_in_the_order_given() {
    let dir =
        Workdir::new().with("good", CHERRIES).with("walled", "[[x]]").with("ragged", "[[1,2],[3]]");
    let ran =
        dir.run("descent --csv --objective min --start-col -1 good missing walled ragged good");
    assert!(ran.stdout.starts_with("index,id,status,error,compute_seconds,max,min\n"));
    let rows = joined(&ran);
    assert_eq!(
        [&rows[1], &rows[3], &rows[5]],
        ["0|good|solved|||8", "2|walled|no_path|||", "4|good|solved|||8"]
    );
    assert!(rows[2].starts_with("1|missing|error|No such file"), "{rows:?}");
    assert!(rows[4].starts_with("3|ragged|error|line 1, column 8"), "{rows:?}");
    ran.assert_says(1, &["error: missing", "2 solved, 1 without a path, 2 failed"]);
}

#[test]
fn a_slow_job_keeps_its_place_and_each_problem_has_its_scores_and_its_path() {
    let grid = json!({"text": "[[1,2],[3,1.5]]"});
    let jobs = [
        slow_job("slow"),
        json!({"booster": {}, "grid": {"text": "[[1,1]]"}}),
        json!({"descent": {}, "grid": grid}),
        json!({"harvest": {}, "grid": grid}),
        json!({"trellis": {"objective": "OBJECTIVE_MAX", "steps": [{"penalties": [0]}]}, "grid": grid}),
        json!({"ridges": {"objective": "OBJECTIVE_MAX", "count": 2}, "grid": grid}),
    ];
    let rows = joined(&Workdir::new().pipe(lines(jobs), "batch --csv --path --workers 2"));
    assert_eq!(rows[0], "index|id|status|error|jumps|max|min|total|path");
    assert!(rows[1].starts_with("0|slow|solved|"));
    let expected = [
        "1||solved||1||||[[0,0],[0,1]]",
        r#"2||solved|||5|2.5||{"max":[1,0],"min":[0,1]}"#,
        "3||solved|||||7.5|[[0,0],[1,1]]",
        "4||solved|||||4|[0,0]",
        "5||solved|||||7.5|[[0,0],[1,1]]",
    ];
    assert_eq!(rows[2..], expected);
}

#[test]
fn text_that_begins_like_a_formula_stays_text_and_numbers_stay_numbers() {
    let ids = ["=1+1", "+a", "-a", "@a", "\ta", "\ra", "a=\"b\",\nc"];
    let jobs = ids.map(|id| json!({"id": id, "descent": {}, "grid": {"text": "-2"}}));
    let rows = table(&Workdir::new().pipe(lines(jobs), "batch --csv").stdout);
    let found: Vec<_> = rows[1..].iter().map(|row| &row[1]).collect();
    assert_eq!(found, ["'=1+1", "'+a", "'-a", "'@a", "'\ta", "'\ra", ids[6]]);
    assert_eq!(rows[1][5], "-2");
}

#[test]
fn the_jobs_that_an_error_stops_have_their_rows_too() {
    let bad = json!({"id": "bad", "harvest": {}, "grid": {"text": "-1"}});
    let jobs: Vec<_> =
        [bad].into_iter().chain((1..9000).map(|n| small_job(&n.to_string()))).collect();
    let batch = json!({"jobs": jobs, "stopOnError": true, "maxConcurrency": 1});
    let dir =
        Workdir::new().with("batch", batch.to_string()).with("next", small_job("next").to_string());
    let rows = table(&dir.run("batch --csv batch next").stdout);
    assert!(rows[1..].iter().map(|row| row[0].parse::<u64>().unwrap()).eq(0..=9000));
    assert!(rows[2..=9000].iter().all(|row| row[1] == row[0] && row[3].starts_with("not solved")));
    assert_eq!(rows[9001][2], "solved");
}

#[test]
fn no_jobs_give_only_the_header() {
    assert_eq!(joined(&Workdir::new().run("batch --csv")).len(), 1);
}
