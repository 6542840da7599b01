//! Divides the workers' time: between owners by weight, and evenly between each owner's lines.
//!
//! Jobs are sorted into *classes* by how long they take, and an owner has a *line* for each class.
//! So a job waits only behind jobs of about its own length, and no length crowds out another.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::time::{Duration, Instant};

use super::terms::{CallId, Owner, TaskId};

/// The first class has the jobs shorter than this, and each next one reaches eight times as far.
const QUICK: Duration = Duration::from_micros(250);
pub(super) const CLASSES: usize = 8;
/// How many full lines of one class there may be. It bounds the threads, however many tenants come.
pub(super) const MOST_FULL_LINES: usize = 16;
/// How many seconds one may get ahead of another before it must give way.
const LEAD: f64 = 0.002;
/// The part of a tenant's share that its bulk calls keep beside its others.
const BULK_SHARE: f64 = 0.1;

pub(super) fn class_of(time: Duration) -> usize {
    let class = (time.as_nanos() / QUICK.as_nanos()).checked_ilog(8).map_or(0, |log| log + 1);
    (class as usize).min(CLASSES - 1)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LineId {
    pub owner: Owner,
    pub class: usize,
}

/// One owner's jobs of one class.
#[derive(Default)]
pub(super) struct Line {
    /// Seconds on workers.
    used: f64,
    /// The calls whose next job is of this class, by their ticket.
    pub waiting: BTreeMap<u64, CallId>,
    /// All the jobs that those calls offer.
    pub jobs: usize,
    /// Since when there have always been such calls.
    pub since: Option<Instant>,
    /// The tasks that run or are paused.
    started: usize,
    pub paused: BTreeSet<TaskId>,
}

impl Line {
    fn is_busy(&self) -> bool {
        self.started > 0 || !self.waiting.is_empty()
    }
}

#[derive(Default)]
struct Group {
    tenant_weight: f64,
    /// Seconds on workers, divided by its weight.
    used: f64,
    lines: [Line; CLASSES],
    line_clock: Clock,
}

/// The least time used among those who want a worker. It never runs backwards.
#[derive(Clone, Copy, Default)]
struct Clock(f64);

impl Clock {
    /// What `used` counts as. One who was idle saves nothing up, but starts ahead of the busy.
    fn adjust(self, used: f64, weight: f64) -> f64 {
        used.max(self.0 - 2.0 * LEAD / weight)
    }

    fn advance(&mut self, own: f64, most_due: Option<f64>) {
        self.0 = self.0.max(own.min(most_due.unwrap_or(own)));
    }
}

pub(super) struct Shares {
    workers: usize,
    /// The owners that have jobs, or have had more than their share.
    groups: BTreeMap<Owner, Group>,
    clock: Clock,
    started: [usize; CLASSES],
}

impl Shares {
    pub fn new(workers: usize) -> Self {
        Self { workers, groups: BTreeMap::new(), clock: Clock::default(), started: [0; CLASSES] }
    }

    /// It must come before any use of the owner's lines, while the owner has no jobs.
    pub fn enter(&mut self, owner: Owner, weight: u32) {
        self.groups.entry(owner).or_default().tenant_weight = weight.into();
    }

    /// Whether a line has fewer than `per_worker` tasks for each worker.
    pub fn has_room(&self, id: LineId, per_worker: usize) -> bool {
        let most = per_worker * self.workers;
        self[id].started < most && self.started[id.class] < MOST_FULL_LINES * most
    }

    pub fn add_task(&mut self, id: LineId) {
        self[id].started += 1;
        self.started[id.class] += 1;
    }

    pub fn remove_task(&mut self, id: LineId) {
        self[id].started -= 1;
        self.started[id.class] -= 1;
    }

    /// Of the lines that can use a worker, the one that has had least.
    pub fn most_due(&self) -> Option<LineId> {
        let lines = self.groups.keys().filter_map(|&owner| self.most_due_of(owner));
        lines.min_by(|a, b| self.groups[&a.owner].used.total_cmp(&self.groups[&b.owner].used))
    }

    fn most_due_of(&self, owner: Owner) -> Option<LineId> {
        let lines = (0..).zip(&self.groups[&owner].lines);
        let able = lines.filter(|&(class, line)| {
            let can_start = !line.waiting.is_empty() && self.has_room(LineId { owner, class }, 1);
            can_start || !line.paused.is_empty()
        });
        let (class, _) = able.min_by(|(_, a), (_, b)| a.used.total_cmp(&b.used))?;
        Some(LineId { owner, class })
    }

    pub fn charge(&mut self, id: LineId, time: Duration) {
        let seconds = time.as_secs_f64();
        let group_used = self.group_used(id.owner) + seconds / self.weight(id.owner);
        let line_used = self.line_used(id) + seconds;
        self.group(id.owner).used = group_used;
        self[id].used = line_used;

        let sibling = self.most_due_of(id.owner).map(|line| self[line].used);
        self.group(id.owner).line_clock.advance(line_used, sibling);
        let other = self.most_due().map(|line| self.groups[&line.owner].used);
        self.clock.advance(group_used, other);
        let clock = self.clock;
        self.groups
            .retain(|_, group| group.used > clock.0 || group.lines.iter().any(Line::is_busy));
    }

    /// Whether a task of this line should pass its worker on. Each worker that the other owner has
    /// already takes a longer lead, or two owners would keep swapping all of theirs.
    pub fn is_ahead(&self, id: LineId) -> bool {
        let leads_owner = |other: LineId| {
            let lines = self.groups[&other.owner].lines.iter();
            let running: usize = lines.map(|line| line.started - line.paused.len()).sum();
            let weight = self.weight(id.owner).max(self.weight(other.owner));
            let lead = LEAD * (1 + running) as f64 / weight;
            self.group_used(other.owner) + lead <= self.group_used(id.owner)
        };
        let leads_line = |other| self.line_used(other) + LEAD <= self.line_used(id);
        self.most_due().is_some_and(leads_owner)
            || self.most_due_of(id.owner).is_some_and(leads_line)
    }

    /// How many workers the line can count on. Quick jobs come and go, so others' do not count.
    pub fn workers_due(&self, id: LineId) -> f64 {
        let long_lines = |group: &Group| group.lines[1..].iter().filter(|l| l.is_busy()).count();
        let busy = self.groups.iter().filter(|&(&o, group)| o == id.owner || long_lines(group) > 0);
        let all_weights: f64 = busy.map(|(&owner, _)| self.weight(owner)).sum();
        let own_lines = long_lines(&self.groups[&id.owner]) + usize::from(id.class == 0);
        self.workers as f64 * self.weight(id.owner) / all_weights / own_lines.max(1) as f64
    }

    fn weight(&self, owner: Owner) -> f64 {
        let sibling = self.groups.get(&Owner { is_bulk: !owner.is_bulk, ..owner });
        let part = match sibling.is_some_and(|group| group.lines.iter().any(Line::is_busy)) {
            false => 1.0,
            true if owner.is_bulk => BULK_SHARE,
            true => 1.0 - BULK_SHARE,
        };
        part * self.groups[&owner].tenant_weight
    }

    fn group_used(&self, owner: Owner) -> f64 {
        self.clock.adjust(self.groups[&owner].used, self.weight(owner))
    }

    fn line_used(&self, id: LineId) -> f64 {
        self.groups[&id.owner].line_clock.adjust(self[id].used, 1.0)
    }

    fn group(&mut self, owner: Owner) -> &mut Group {
        self.groups.get_mut(&owner).expect("an owner with jobs has a group")
    }
}

impl Index<LineId> for Shares {
    type Output = Line;

    fn index(&self, id: LineId) -> &Line {
        &self.groups[&id.owner].lines[id.class]
    }
}

impl IndexMut<LineId> for Shares {
    fn index_mut(&mut self, id: LineId) -> &mut Line {
        &mut self.group(id.owner).lines[id.class]
    }
}
