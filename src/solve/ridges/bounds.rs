//! The columns between which each ridge is known to lie.

use super::costs::Costs;
use super::limits::Limits;
use crate::Error;
use crate::checkpoint::Meter;

pub(super) struct Bounds {
    /// The leftmost column that each line may take.
    pub left: Vec<u32>,
    /// The rightmost.
    pub right: Vec<u32>,
    /// The lines whose bound has moved, and may push their neighbours'.
    pending: Vec<u32>,
    is_pending: Vec<bool>,
}

impl Bounds {
    pub const LINE_BYTES: usize = 3 * size_of::<u32>() + size_of::<bool>();

    pub fn new(most_lines: usize, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self {
            left: meter.filled(most_lines, 0)?,
            right: meter.filled(most_lines, 0)?,
            pending: meter.with_capacity(most_lines)?,
            is_pending: meter.filled(most_lines, false)?,
        })
    }

    /// Moves the bounds inwards until the left ones are valid ridges, and so are the right ones.
    /// False if no valid ridges lie between them.
    pub fn tighten(
        &mut self,
        limits: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<bool, Error> {
        Ok(self.push(1, limits, costs, meter)? && self.push(-1, limits, costs, meter)?)
    }

    /// Moves the left bounds in the direction 1, or the right bounds in the direction -1.
    ///
    /// Every rule says that a ridge which stands this far out forces a neighbour that far out. So a
    /// bound only ever moves one way, and the work is at most the columns between the bounds.
    fn push(
        &mut self,
        direction: i64,
        limits: Limits,
        costs: &Costs,
        meter: &mut Meter,
    ) -> Result<bool, Error> {
        let Limits { rows, count, .. } = limits;
        let (moving, fixed) = match direction {
            1 => (&mut self.left, &self.right),
            _ => (&mut self.right, &self.left),
        };
        // How far each neighbour must lie beyond a line, counted in the direction of the push.
        let ahead = Some(limits.min_gap as i64);
        let behind = limits.max_gap.map(|gap| -(gap as i64));
        let (to_next, to_previous) = if direction == 1 { (ahead, behind) } else { (behind, ahead) };
        let to_rows = Some(-(limits.max_step as i64));

        self.pending.clear();
        for line in (0..rows * count).rev() {
            self.pending.push(line as u32);
            self.is_pending[line] = true;
            meter.tick(2)?;
        }
        while let Some(line) = self.pending.pop() {
            let line = line as usize;
            self.is_pending[line] = false;
            let row = line / count;
            let ridge = line % count;
            let mut col = i64::from(moving[line]);
            loop {
                meter.tick(30)?;
                if (i64::from(fixed[line]) - col) * direction < 0 {
                    return Ok(false);
                }
                if costs.at(row, col as usize).is_some() {
                    break;
                }
                col += direction;
            }
            moving[line] = col as u32;
            let neighbours = [
                (line + 1, to_next.filter(|_| ridge + 1 < count)),
                (line.wrapping_sub(1), to_previous.filter(|_| ridge > 0)),
                (line + count, to_rows.filter(|_| row + 1 < rows)),
                (line.wrapping_sub(count), to_rows.filter(|_| row > 0)),
            ];
            for (other, distance) in neighbours {
                let Some(distance) = distance else { continue };
                let forced = col + distance * direction;
                if (i64::from(fixed[other]) - forced) * direction < 0 {
                    return Ok(false);
                }
                if (forced - i64::from(moving[other])) * direction > 0 {
                    moving[other] = forced as u32;
                    if !std::mem::replace(&mut self.is_pending[other], true) {
                        self.pending.push(other as u32);
                    }
                }
            }
        }
        Ok(true)
    }
}
