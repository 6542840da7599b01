//! Draws `target/tmp/overload.png`: answers a second and p99 against the load that ghz offers.

use std::process::Command;

use plotters::prelude::*;
use prost::Message;
use serde_json::Value;

use crate::outside::{ROOT, output};
use crate::overload::timed_harvest;
use crate::process::ServerProcess;
use crate::report::{duration, percentile, row, table};
use crate::service::baseline;

/// In multiples of the capacity.
const LOADS: [f64; 6] = [0.5, 1.0, 1.5, 2.0, 4.0, 8.0];
const SECONDS: f64 = 20.0;
const DEADLINE_SECONDS: f64 = 2.0;
const SERVERS: [(&str, RGBColor); 2] =
    [("gridpath", RGBColor(0, 114, 178)), ("textbook service", RGBColor(213, 94, 0))];
const FONT: &str = "sans-serif";

/// Answers a second, and the p99 of their times.
type Point = [f64; 2];

pub fn draw() {
    let (job, seconds) = timed_harvest(192, 32);
    let file = tempfile::NamedTempFile::new().unwrap();
    // ghz reads a message after its length.
    std::fs::write(&file, job.encode_length_delimited_to_vec()).unwrap();
    table(
        &format!(
            "Load by ghz: jobs of {}, with a deadline of {DEADLINE_SECONDS} s",
            duration(seconds)
        ),
        &["load", "gridpath: answers a second", "p99", "textbook service: answers a second", "p99"],
    );
    let points = LOADS.map(|load| {
        let servers = [ServerProcess::start(&["--workers", "2"]), baseline("textbook")];
        let points @ [ours, theirs] = servers
            .map(|server| offer(&server, file.path().to_str().unwrap(), load * 2.0 / seconds));
        row!(
            format!("{load}x"),
            format!("{:.1}", ours[0]),
            duration(ours[1]),
            format!("{:.1}", theirs[0]),
            duration(theirs[1])
        );
        points
    });
    save(&points).unwrap();
}

/// Only the second half of the run counts, when the queue has settled.
fn offer(server: &ServerProcess, job_file: &str, rate: f64) -> Point {
    let mut ghz = Command::new("ghz");
    ghz.args(["--insecure", "--async", "--format=json", "--call=gridpath.v1.Solver.Solve"]);
    ghz.args(["--connections=20", "--concurrency=20", "--binary-file", job_file]);
    ghz.args([
        format!("--proto={ROOT}/proto/gridpath/v1/gridpath.proto"),
        format!("--rps={rate:.0}"),
        format!("--total={:.0}", rate.round() * SECONDS),
        format!("--timeout={DEADLINE_SECONDS}s"),
    ]);
    let report: Value = serde_json::from_str(&output(ghz.arg(&server.address)).0).unwrap();
    let seconds = |call: &Value| call["latency"].as_f64().unwrap() / 1e9;
    let mut calls: Vec<_> = report["details"].as_array().unwrap().iter().collect();
    calls.sort_by_cached_key(|call| {
        let ended =
            humantime::parse_rfc3339_weak(&call["timestamp"].as_str().unwrap()[..19]).unwrap();
        ended - std::time::Duration::from_secs_f64(seconds(call))
    });
    let settled = calls[calls.len() / 2..].iter();
    let mut times: Vec<_> =
        settled.filter(|call| call["status"] == "OK").map(|call| seconds(call)).collect();
    let p99 = if times.is_empty() { DEADLINE_SECONDS } else { percentile(&mut times, 99) };
    [times.len() as f64 / (SECONDS / 2.0), p99]
}

fn save(points: &[[Point; 2]]) -> Result<(), Box<dyn std::error::Error>> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the font is damaged")?;
    let (width, height) = (1000, 380);
    let mut pixels = vec![u8::MAX; 3 * (width * height) as usize];
    let picture = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    let titles = ["answers a second", "p99 of the answers, in seconds"];
    for (figure, (area, title)) in picture.split_evenly((1, 2)).iter().zip(titles).enumerate() {
        let most = points.iter().flatten().map(|point| point[figure]).fold(0.0, f64::max);
        let mut chart = ChartBuilder::on(area)
            .caption(title, (FONT, 20))
            .margin(15)
            .x_label_area_size(45)
            .y_label_area_size(45)
            .build_cartesian_2d(0.0..8.3, 0.0..1.1 * most)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .label_style((FONT, 15))
            .x_desc("offered load, in multiples of the capacity")
            .draw()?;
        for (server, (name, colour)) in SERVERS.into_iter().enumerate() {
            let line =
                LOADS.into_iter().zip(points).map(|(load, point)| (load, point[server][figure]));
            let style = colour.filled().stroke_width(2);
            chart.draw_series(line.clone().map(|point| Circle::new(point, 4, style)))?;
            chart
                .draw_series([PathElement::new(line.collect::<Vec<_>>(), style)])?
                .label(name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::MiddleRight)
            .label_font((FONT, 15))
            .background_style(WHITE)
            .draw()?;
    }
    drop(picture);
    let mut encoder = png::Encoder::new(
        std::fs::File::create(concat!(env!("CARGO_TARGET_TMPDIR"), "/overload.png"))?,
        width,
        height,
    );
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}
