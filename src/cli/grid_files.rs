//! Makes one job of each grid in the files.

use super::feed::Feed;
use super::in_order;
use super::input::{Input, Inputs};
use super::output::Kept;
use super::problems::Rules;
use crate::formats::file::{self, FileError, Parts, Reading, Unread};
use crate::proto::Job;

pub(super) fn submit(inputs: &Inputs, rules: &dyn Rules, options: file::Options, feed: &mut Feed) {
    let capacity = feed.capacity();
    let options = file::Options { largest_grid: Some(capacity.largest_job), ..options };
    let kept = feed.kept();
    let list = |push: &mut dyn FnMut(_, _)| {
        let mut index = 0;
        for input in inputs.iter() {
            let parts = &mut PartsOf { input: &input, kept: &kept, index: &mut index, push };
            match input.reopen() {
                Some(file) => file::split_file(file, &options, parts),
                None => file::split_bytes(input.read_all(), &options, parts),
            }
        }
    };
    in_order::map(
        capacity.threads,
        list,
        |(id, unread): (String, Option<Unread>)| (id, unread.map(|unread| unread.read(&options))),
        |(id, reading)| match reading {
            Some(reading) => submit_grid(id, reading, rules, feed),
            None => feed.skip(&id),
        },
    );
}

/// Numbers the grids of an input. One whose answer is kept is passed on as `None`, and not read.
struct PartsOf<'a> {
    input: &'a Input,
    kept: &'a Kept,
    index: &'a mut u64,
    push: &'a mut dyn FnMut((String, Option<Unread>), usize),
}

impl Parts for PartsOf<'_> {
    fn wants_next(&self) -> bool {
        !self.kept.contains(*self.index)
    }

    fn push(&mut self, part: &str, unread: Option<Unread>) {
        let unread = unread.filter(|_| self.wants_next());
        let bytes = unread.as_ref().map_or(0, Unread::bytes);
        (self.push)((self.input.name_of_part(part), unread), bytes);
        *self.index += 1;
    }
}

fn submit_grid(
    id: String,
    reading: Result<Reading, FileError>,
    rules: &dyn Rules,
    feed: &mut Feed,
) {
    let Reading { grid, notes } = match reading {
        Ok(reading) => reading,
        Err(error) => return feed.reject(&id, error),
    };
    for note in notes {
        feed.console().note(format_args!("{id}: {note}"));
    }
    match rules.problem(if feed.transposes() { grid.rows() } else { grid.cols() }) {
        Ok(problem) => {
            feed.submit(Job { id, problem: Some(problem), ..Job::default() }, Some(grid))
        }
        Err(cause) => feed.reject(&id, cause),
    }
}
