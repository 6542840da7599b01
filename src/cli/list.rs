//! Lists of numbers on the command line, or in a file that `@FILE` names.

use std::str::FromStr;

use crate::StepTable;
use crate::cli::input::read_text;

/// The numbers of one flag.
#[derive(Clone)]
pub(super) struct List<T>(pub Vec<T>);

const WHOLE: &str = "a whole number that fits here";

pub(super) fn whole_numbers<T: FromStr>(argument: &str) -> Result<List<T>, String> {
    match entries(&text_of(argument)?, WHOLE, |word| word.parse().ok())? {
        none if none.is_empty() => Err("the list is empty".into()),
        numbers => Ok(List(numbers)),
    }
}

/// A transcript, which may be empty.
pub(super) fn tokens(argument: &str) -> Result<List<u32>, String> {
    entries(&text_of(argument)?, WHOLE, |word| word.parse().ok()).map(List)
}

/// `FIRST:P,P,...`, where the file may hold all of it or the part after the colon.
pub(super) fn step_table(argument: &str) -> Result<StepTable, String> {
    const FORM: &str = "expected FIRST:P,P,..., such as 0:0,0 to stay or advance, or -1:1,0,1";
    let text = text_of(argument)?;
    let (first, penalties) = text.split_once(':').ok_or(FORM)?;
    let penalty = |word: &str| {
        if word.eq_ignore_ascii_case("x") { Some(f64::NAN) } else { word.parse().ok() }
    };
    // A file names no further file, which would be an input that nothing guards.
    let penalties = if argument.starts_with('@') { penalties.into() } else { text_of(penalties)? };
    let penalties = entries(&penalties, "a number or x", penalty)?;
    match first.trim().parse() {
        Ok(first) if !penalties.is_empty() => Ok(StepTable::new(first, penalties)),
        Err(_) if first.trim().parse::<i128>().is_ok() => Err("FIRST must fit 32 bits".into()),
        _ => Err(FORM.into()),
    }
}

fn text_of(argument: &str) -> Result<String, String> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument.into()) };
    read_text(path.as_ref()).map_err(|cause| format!("cannot read {path:?}: {cause}"))
}

/// Commas, spaces and line ends all separate entries, and brackets may enclose them.
fn entries<T>(
    text: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Vec<T>, String> {
    let text = text.trim();
    let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    // An entry that is missing between two commas would shift those after it.
    let fields = text.trim_end().split_terminator(',');
    let words = fields
        .flat_map(|field| field.split_whitespace().chain(field.trim().is_empty().then_some("")));
    let entry = |(place, word): (usize, &str)| {
        let shown = &word[..word.floor_char_boundary(40)];
        parse(word).ok_or_else(|| format!("entry {place} is {shown:?}, which is not {expected}"))
    };
    (1..).zip(words).map(entry).collect()
}
