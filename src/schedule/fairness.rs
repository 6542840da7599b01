//! Decides whose turn it is: the queue that has used the least worker time.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::workers::Sleeper;
use super::{Source, Weight};

/// How far a queue may get ahead of another before it must give way.
pub(super) const LEAD: Duration = Duration::from_millis(2);

/// How far behind par a queue may fall. A newcomer starts there, ahead of every busy queue.
const MOST_CREDIT: Duration = LEAD.saturating_mul(2);

/// How long a job must have run for a light one of its own queue to overtake it.
const OVERTAKEN_AFTER: Duration = Duration::from_millis(10);

pub(super) type QueueId = u64;

pub(super) struct Queues<S> {
    workers: usize,
    accounts: HashMap<QueueId, Account<S>>,
    /// The queues that may have something to run, by the time that they have used.
    ready: BTreeSet<(Duration, QueueId)>,
    /// The time that a queue has used if it has always been busy and has had its share.
    par: Duration,
    next_id: QueueId,
}

struct Account<S> {
    source: Arc<S>,
    cancelled: Arc<AtomicBool>,
    used: Duration,
    /// Its real time on workers, where `used` may have been moved up to par.
    lifetime: Duration,
    /// Jobs that have started and not ended, whether they compute or sleep.
    active: usize,
    limit: usize,
    suspended: VecDeque<Arc<Sleeper>>,
    /// A long job has given way to the light one behind it.
    overtaking: bool,
}

/// What a queue would do with a worker.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Next {
    Start(Weight),
    Resume,
}

/// A job that was just taken from its queue.
pub(super) struct Started<S: Source> {
    pub source: Arc<S>,
    pub cancelled: Arc<AtomicBool>,
    pub job: S::Job,
}

impl<S: Source> Account<S> {
    fn startable(&self, workers: usize) -> Option<Weight> {
        if self.active >= self.limit || self.cancelled.load(Ordering::Relaxed) {
            return None;
        }
        // One light job more than there are workers lets it overtake.
        self.source
            .peek()
            .filter(|&weight| self.active < workers + usize::from(weight == Weight::Light))
    }

    fn next(&self, workers: usize) -> Option<Next> {
        match self.startable(workers) {
            Some(Weight::Light) if self.overtaking => Some(Next::Start(Weight::Light)),
            _ if !self.suspended.is_empty() => Some(Next::Resume),
            weight => weight.map(Next::Start),
        }
    }
}

impl<S: Source> Queues<S> {
    pub fn new(workers: usize) -> Self {
        Self {
            workers,
            accounts: HashMap::new(),
            ready: BTreeSet::new(),
            par: MOST_CREDIT,
            next_id: 0,
        }
    }

    pub fn open(&mut self, source: Arc<S>) -> QueueId {
        self.next_id += 1;
        let account = Account {
            source,
            cancelled: Arc::default(),
            used: Duration::ZERO,
            lifetime: Duration::ZERO,
            active: 0,
            limit: usize::MAX,
            suspended: VecDeque::new(),
            overtaking: false,
        };
        self.accounts.insert(self.next_id, account);
        self.next_id
    }

    pub fn limit(&mut self, id: QueueId, jobs: usize) {
        self.account(id).limit = jobs;
    }

    pub fn wake(&mut self, id: QueueId) {
        let used = self.account(id).used.max(self.par - MOST_CREDIT);
        self.list(id, used);
    }

    /// Returns the source if this was the last use of it.
    pub fn cancel(&mut self, id: QueueId) -> Option<Arc<S>> {
        self.account(id).cancelled.store(true, Ordering::Relaxed);
        // Its sleeping jobs go first, since all they will do is free their memory.
        self.list(id, Duration::ZERO);
        self.remove_if_over(id)
    }

    /// The most deserving queue that can use a worker.
    pub fn next(&mut self) -> Option<(QueueId, Next)> {
        loop {
            let &(_, id) = self.ready.first()?;
            match self.accounts[&id].next(self.workers) {
                Some(next) => return Some((id, next)),
                None => self.ready.pop_first(),
            };
        }
    }

    /// The most deserving queue that can use a worker without another thread.
    pub fn next_suspended(&self) -> Option<QueueId> {
        self.ready.iter().map(|&(_, id)| id).find(|id| !self.accounts[id].suspended.is_empty())
    }

    pub fn start(&mut self, id: QueueId, weight: Weight) -> Option<Started<S>> {
        let account = self.account(id);
        account.overtaking = false;
        let job = account.source.take(weight)?;
        account.active += 1;
        Some(Started { source: account.source.clone(), cancelled: account.cancelled.clone(), job })
    }

    /// Returns the source if this was the last use of it.
    pub fn end(&mut self, id: QueueId) -> Option<Arc<S>> {
        self.account(id).active -= 1;
        self.remove_if_over(id)
    }

    pub fn suspend(&mut self, id: QueueId, sleeper: Arc<Sleeper>) {
        let account = self.account(id);
        account.suspended.push_back(sleeper);
        let used = account.used;
        self.list(id, used);
    }

    pub fn resume(&mut self, id: QueueId) -> Option<Arc<Sleeper>> {
        self.account(id).suspended.pop_front()
    }

    pub fn charge(&mut self, id: QueueId, time: Duration) {
        let par = self.par;
        let account = self.account(id);
        if account.cancelled.load(Ordering::Relaxed) {
            return;
        }
        let used = account.used.max(par - MOST_CREDIT) + time;
        let on_credit = account.lifetime < MOST_CREDIT;
        account.lifetime += time;
        self.list(id, used);
        // Par moves on even while only newcomers run, so that a flood of them starves nobody.
        let least_used =
            self.next().map_or(used, |(first, _)| self.accounts[&first].used.min(used));
        let others = (self.accounts.len() as u32 - 1).max(1);
        self.par = least_used.max(if on_credit { par + time / others } else { par });
    }

    /// Whether a job of `id`, which has had its worker for `held`, should now pass it on.
    pub fn should_yield(&mut self, id: QueueId, held: Duration) -> bool {
        let (used, workers) = (self.account(id).used, self.workers);
        if self.next().is_some_and(|(first, _)| self.accounts[&first].used + LEAD <= used) {
            return true;
        }
        let account = self.account(id);
        account.overtaking =
            held >= OVERTAKEN_AFTER && account.startable(workers) == Some(Weight::Light);
        account.overtaking
    }

    /// The jobs that have not ended, the running ones included.
    pub fn jobs(&self) -> usize {
        self.accounts.values().map(|account| account.active + account.source.waiting()).sum()
    }

    fn list(&mut self, id: QueueId, used: Duration) {
        let before = std::mem::replace(&mut self.account(id).used, used);
        self.ready.remove(&(before, id));
        self.ready.insert((used, id));
    }

    fn remove_if_over(&mut self, id: QueueId) -> Option<Arc<S>> {
        let account = self.account(id);
        if account.active > 0 || !account.cancelled.load(Ordering::Relaxed) {
            let used = account.used;
            self.ready.insert((used, id));
            return None;
        }
        let account = self.accounts.remove(&id)?;
        self.ready.remove(&(account.used, id));
        Some(account.source)
    }

    fn account(&mut self, id: QueueId) -> &mut Account<S> {
        self.accounts.get_mut(&id).expect("an account outlives its queue and its jobs")
    }
}
