//! Measures gridpath beside its contenders, checks that they agree, and prints the tables of
//! `docs/performance.md`.
//!
//! `cargo bench` runs the main sections with only Rust, and `benches/run` runs them all.

mod alignment;
mod baselines;
mod cliffs;
mod crowding;
mod load_curve;
mod outside;
mod overload;
mod peers;
mod promises;
mod reading;
mod release;
mod report;
mod ridges;
mod scaling;
mod service;
mod solvers;
#[path = "../../tests/support/mod.rs"]
mod support;
mod sweep;
mod trellis;
mod vector_paths;
mod warp;

use self::support::{cost, grids, npy_file, process, speech};

#[path = "../../src/solve"]
mod textbook {
    #[path = "booster/textbook.rs"]
    pub mod booster;
    #[path = "descent/textbook.rs"]
    pub mod descent;
    #[path = "harvest/textbook.rs"]
    pub mod harvest;
    #[path = "trellis/textbook.rs"]
    pub mod trellis;
    #[path = "warp/textbook.rs"]
    pub mod warp;
}

const SECTIONS: [(&str, fn()); 23] = [
    ("solvers", solvers::compare),
    ("costs", scaling::costs),
    ("growth", scaling::growth),
    ("widths", scaling::widths),
    ("cliffs", cliffs::measure),
    ("sweep", sweep::run),
    ("trellis", trellis::compare),
    ("alignment", alignment::compare),
    ("warp", warp::compare),
    ("ridges", ridges::compare),
    ("service", service::compare),
    ("promises", promises::measure),
    ("overload", overload::measure),
    ("sharing", overload::sharing),
    ("crowding", crowding::measure),
    ("load-curve", load_curve::draw),
    ("release", release::compare),
    ("callers", outside::callers),
    ("python", outside::package),
    ("arrays", outside::arrays),
    ("judge", outside::judge),
    ("reading", reading::measure),
    ("vector-paths", vector_paths::check),
];
const DEFAULT: [&str; 7] = ["solvers", "costs", "growth", "widths", "cliffs", "sweep", "service"];

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // Parts of a section that need a process of their own.
        ["serve-baseline", name] => baselines::serve(name),
        ["run-kernel", name] => vector_paths::run_kernel(name),
        [] => run(&DEFAULT),
        ref names => run(names),
    }
}

fn run(names: &[&str]) {
    for name in names {
        let Some((_, section)) = SECTIONS.iter().find(|(known, _)| known == name) else {
            eprintln!(
                "no section {name:?}; there are {}",
                SECTIONS.map(|(name, _)| name).join(", ")
            );
            std::process::exit(2);
        };
        section();
    }
}
