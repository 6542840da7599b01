//! The rows that an alignment needs, which a grid that lies the wrong way round does not have.

use crate::Error;
use crate::checkpoint::Meter;
use crate::solve::sweep::SweepJob;

/// Longer steps are not those of an alignment, and trying them all could outlast the solving.
const LONGEST_STEP: usize = 64;

/// The fewest rows of a path from a start to an end, walls aside. `None` if there is no such path,
/// or if the steps are not all short and forward.
pub(super) fn fewest_rows(job: &SweepJob, meter: &mut Meter) -> Result<Option<usize>, Error> {
    const UNREACHED: u32 = u32::MAX;
    let (left, right) = job.reach();
    if left > 0 || right > LONGEST_STEP || job.starts.is_empty() {
        return Ok(None);
    }
    let mut rows = meter.filled(job.states, UNREACHED)?;
    for &start in job.starts {
        rows[start as usize] = 1;
        meter.tick(2)?;
    }
    for state in 0..job.states {
        for (source, _) in job.sources_of(state) {
            rows[state] = rows[state].min(rows[source].saturating_add(1));
        }
        meter.tick(10 + 2 * right)?;
    }
    let mut fewest = UNREACHED;
    for &end in job.ends {
        fewest = fewest.min(rows[end as usize]);
        meter.tick(2)?;
    }
    Ok((fewest < UNREACHED).then_some(fewest as usize))
}
