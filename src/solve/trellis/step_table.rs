//! The steps that a trellis allows, as its caller gives them.

/// The steps by which a path may arrive at a state, and what each one costs.
///
/// A step from state `a` to state `b` has the length `b - a`, which may be negative.
///
/// ```
/// use gridpath::StepTable;
///
/// let stay_or_advance = StepTable::new(0, [0.0, 0.0]);
/// let never_stay = StepTable::new(-1, [0.0, f64::NAN, 0.0]);
/// let linear = StepTable::new(-2, [2.0, 1.0, 0.0, 1.0, 2.0]);
/// assert_eq!((linear.first, linear.penalties.len()), (-2, 5));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StepTable {
    /// The length of the step that `penalties` begins with.
    pub first: i32,
    /// What a step of `first + i` worsens the total by. A negative penalty improves it. NaN or an
    /// infinity forbids the step, and so does lying outside the table. It needs at least one entry.
    pub penalties: Vec<f64>,
}

impl StepTable {
    /// A table whose `penalties` are those of the lengths `first`, `first + 1`, and so on.
    pub fn new(first: i32, penalties: impl Into<Vec<f64>>) -> Self {
        Self { first, penalties: penalties.into() }
    }
}
