//! Finds a minimum cut by Hochbaum's pseudoflow method, highest label first.
//!
//! The nodes form trees, and only a root holds an excess or a deficit. A tree with an excess is
//! *strong*. At first each node is a tree, and then this repeats:
//!
//! 1. Find an arc with room from a strong tree to another tree.
//! 2. Hang the strong tree from that arc, and push its excess along the path to the new root.
//! 3. Where an arc on the way fills up, cut it. The excess that is left makes a new strong tree.
//!
//! *Labels* guide the search. A node's label is at most its distance from a deficit, and labels never
//! fall from a root towards its leaves. Step 1 takes only arcs from the nodes with the root's label
//! to a label one lower, and raises the label of a node that has none. If no node at all has the
//! label below a strong root's, no deficit is in reach, and the tree is *stranded*.
//!
//! In the end all excess is stranded. The nodes that it can reach are the true side of a minimum
//! cut, and of the one with the fewest true nodes, which is the leftmost ridges.
//!
//! The method suits this graph because only the arcs in trees are partly full. So there is one flow
//! to store for each node, however many arcs it has.

use super::costs::Amount;
use super::graph::{Arc, ArcKind, Graph, GraphSize, Problem};
use crate::Error;
use crate::checkpoint::Meter;

/// No node.
const NONE: u32 = u32::MAX;
/// Two labels above any distance.
const STRANDED: u32 = u32::MAX - 1;
const TRUE: u32 = u32::MAX;

/// Nodes and their labels are numbered in 32 bits.
pub(super) const MAX_NODES: usize = 4_000_000_000;

/// About how long it takes to visit a node in a tree, which in a large graph is often not cached.
const VISIT_NANOS: usize = 50;

/// A node's place in its tree. Most of the time goes to walking trees, so this is kept small.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    first_child: u32,
    /// The next sibling. For a strong root, the next in its bucket.
    next: u32,
    previous: u32,
}

/// What is kept for each label.
#[derive(Clone, Copy)]
struct Bucket {
    /// How many nodes have the label.
    nodes: u32,
    /// The queue of the strong roots among them.
    first: u32,
    last: u32,
}

impl Bucket {
    const EMPTY: Self = Self { nodes: 0, first: NONE, last: NONE };
}

pub(super) struct Pseudoflow {
    graph: Graph,
    nodes: Vec<Node>,
    /// A root's excess. For any other node, the room on the arc to its parent.
    amounts: Vec<Amount>,
    /// The kind of the arc to each node's parent.
    kinds: Vec<ArcKind>,
    labels: Vec<u32>,
    buckets: Vec<Bucket>,
    /// No strong root has a higher label.
    highest: usize,
}

/// A root rises only if some node has the label below, so labels pass the number of nodes by little.
fn most_buckets(size: GraphSize) -> usize {
    size.nodes.saturating_add(3)
}

impl Pseudoflow {
    pub fn bytes(size: GraphSize) -> u128 {
        let node_bytes =
            size_of::<Node>() + size_of::<Amount>() + size_of::<ArcKind>() + size_of::<u32>();
        Graph::bytes(size)
            + size.nodes as u128 * node_bytes as u128
            + most_buckets(size) as u128 * size_of::<Bucket>() as u128
    }

    /// Allocates all that any cut up to `size` needs.
    pub fn new(size: GraphSize, meter: &mut Meter) -> Result<Self, Error> {
        Ok(Self {
            graph: Graph::new(size, meter)?,
            nodes: meter.with_capacity(size.nodes)?,
            amounts: meter.with_capacity(size.nodes)?,
            kinds: meter.with_capacity(size.nodes)?,
            labels: meter.with_capacity(size.nodes)?,
            buckets: meter.with_capacity(most_buckets(size))?,
            highest: 0,
        })
    }

    /// Writes the leftmost best column of each line to `cols`.
    pub fn cut(
        &mut self,
        problem: Problem,
        cols: &mut [u32],
        meter: &mut Meter,
    ) -> Result<(), Error> {
        self.start(problem, meter)?;
        while let Some(root) = self.next_strong_root(meter)? {
            if let Some((tail, arc)) = self.search(root, meter)? {
                let excess = self.amounts[root as usize];
                self.hang(tail, arc, meter)?;
                self.push(root, excess, meter)?;
            }
        }
        meter.copy(&problem.bounds.left, cols)?;
        self.add_true_nodes(cols, meter)
    }

    /// Makes each node a tree of its own.
    fn start(&mut self, problem: Problem, meter: &mut Meter) -> Result<(), Error> {
        self.nodes.clear();
        self.amounts.clear();
        self.kinds.clear();
        self.labels.clear();
        self.buckets.clear();
        self.buckets.extend([Bucket::EMPTY; 2]);
        self.graph.lay_out(problem, meter, |amount| {
            self.nodes.push(Node { parent: NONE, first_child: NONE, next: NONE, previous: NONE });
            self.amounts.push(amount);
            self.kinds.push(ArcKind::Rule);
            self.labels.push(u32::from(amount > 0));
        })?;
        for node in 0..self.nodes.len() as u32 {
            let label = self.labels[node as usize];
            self.buckets[label as usize].nodes += 1;
            if label > 0 {
                self.enqueue(node);
            }
            meter.tick(VISIT_NANOS)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn node(&mut self, node: u32) -> &mut Node {
        &mut self.nodes[node as usize]
    }

    #[inline(always)]
    fn enqueue(&mut self, root: u32) {
        let label = self.labels[root as usize] as usize;
        self.highest = self.highest.max(label);
        let bucket = &mut self.buckets[label];
        match bucket.first {
            NONE => bucket.first = root,
            _ => self.nodes[bucket.last as usize].next = root,
        }
        bucket.last = root;
        self.node(root).next = NONE;
    }

    /// The strong root with the highest label, of those that may still reach a deficit.
    #[inline(always)]
    fn next_strong_root(&mut self, meter: &mut Meter) -> Result<Option<u32>, Error> {
        loop {
            meter.tick(VISIT_NANOS)?;
            match (self.buckets[self.highest].first, self.highest) {
                (NONE, 0) => return Ok(None),
                (NONE, _) => self.highest -= 1,
                (root, label) => {
                    self.buckets[label].first = self.node(root).next;
                    if label == 0 || self.buckets[label - 1].nodes > 0 {
                        return Ok(Some(root));
                    }
                    self.strand(root, meter)?;
                }
            }
        }
    }

    fn strand(&mut self, root: u32, meter: &mut Meter) -> Result<(), Error> {
        let mut node = root;
        loop {
            let label = std::mem::replace(&mut self.labels[node as usize], STRANDED);
            self.buckets[label as usize].nodes -= 1;
            let mut next = self.node(node).first_child;
            while next == NONE {
                if node == root {
                    return Ok(());
                }
                next = self.node(node).next;
                node = self.node(node).parent;
                meter.tick(VISIT_NANOS)?;
            }
            node = next;
            meter.tick(VISIT_NANOS)?;
        }
    }

    /// Walks the nodes that share the label of `root`, depth first, until one has an arc to the label
    /// below. A node rises once its children have. If the root rises, it goes back in the queue.
    #[inline(always)]
    fn search(&mut self, root: u32, meter: &mut Meter) -> Result<Option<(u32, Arc)>, Error> {
        let label = self.labels[root as usize];
        if self.buckets.len() == label as usize + 1 {
            self.buckets.push(Bucket::EMPTY);
        }
        let mut node = root;
        loop {
            meter.tick(self.graph.search_nanos())?;
            if label > 0
                && let Some(arc) = self.graph.find_arc(node, &self.labels, label - 1)
            {
                return Ok(Some((node, arc)));
            }
            let mut child = self.node(node).first_child;
            loop {
                while child != NONE && self.labels[child as usize] != label {
                    child = self.node(child).next;
                }
                if child != NONE {
                    break;
                }
                self.labels[node as usize] += 1;
                self.buckets[label as usize].nodes -= 1;
                self.buckets[label as usize + 1].nodes += 1;
                if node == root {
                    self.enqueue(root);
                    return Ok(None);
                }
                child = self.node(node).next;
                node = self.node(node).parent;
                meter.tick(VISIT_NANOS)?;
            }
            node = child;
        }
    }

    /// Makes the head of `arc` the parent of `tail`, and reverses the path from `tail` to its root.
    #[inline(always)]
    fn hang(&mut self, tail: u32, arc: Arc, meter: &mut Meter) -> Result<(), Error> {
        self.graph.toggle(tail, arc);
        let mut node = tail;
        let mut parent = arc.head;
        let mut kind = arc.kind;
        let mut amount = self.graph.capacity(kind);
        loop {
            let old = *self.node(node);
            if old.parent != NONE {
                self.detach(node);
            }
            let next = std::mem::replace(&mut self.node(parent).first_child, node);
            if next != NONE {
                self.node(next).previous = node;
            }
            *self.node(node) = Node { parent, next, previous: NONE, ..old };
            let room_upwards = std::mem::replace(&mut self.amounts[node as usize], amount);
            kind = std::mem::replace(&mut self.kinds[node as usize], kind);
            if old.parent == NONE {
                return Ok(());
            }
            (node, parent) = (old.parent, node);
            // The room in the two directions of an arc adds up to its capacity.
            amount = self.graph.capacity(kind) - room_upwards;
            meter.tick(VISIT_NANOS)?;
        }
    }

    /// Takes `node` out of its parent's children.
    #[inline(always)]
    fn detach(&mut self, node: u32) {
        let Node { parent, next, previous, .. } = *self.node(node);
        match previous {
            NONE => self.node(parent).first_child = next,
            _ => self.node(previous).next = next,
        }
        if next != NONE {
            self.node(next).previous = previous;
        }
    }

    /// Pushes `excess` from `node` towards its root, and cuts each arc that cannot take it all.
    #[inline(always)]
    fn push(&mut self, mut node: u32, mut excess: Amount, meter: &mut Meter) -> Result<(), Error> {
        while excess > 0 {
            let amount = self.amounts[node as usize];
            let parent = self.node(node).parent;
            if parent == NONE {
                self.amounts[node as usize] = amount + excess;
                if amount <= 0 && amount + excess > 0 {
                    self.enqueue(node);
                }
                break;
            }
            if excess <= amount {
                self.amounts[node as usize] = amount - excess;
            } else {
                self.detach(node);
                self.graph.toggle(parent, Arc { head: node, kind: self.kinds[node as usize] });
                self.node(node).parent = NONE;
                self.amounts[node as usize] = excess - amount;
                self.enqueue(node);
                excess = amount;
            }
            node = parent;
            meter.tick(VISIT_NANOS)?;
        }
        Ok(())
    }

    /// Moves each line's column right by one for each of its nodes that the excess can reach.
    fn add_true_nodes(&mut self, cols: &mut [u32], meter: &mut Meter) -> Result<(), Error> {
        let mut stack = NONE;
        for node in 0..self.nodes.len() as u32 {
            if self.node(node).parent == NONE && self.amounts[node as usize] > 0 {
                self.make_true(node, &mut stack);
            }
            meter.tick(VISIT_NANOS)?;
        }
        while stack != NONE {
            let node = stack;
            let Node { parent, first_child, previous, .. } = *self.node(node);
            stack = previous;
            cols[self.graph.line_of(node)] += 1;
            if parent != NONE && self.amounts[node as usize] > 0 {
                self.make_true(parent, &mut stack);
            }
            let mut child = first_child;
            while child != NONE {
                if self.amounts[child as usize] < self.graph.capacity(self.kinds[child as usize]) {
                    self.make_true(child, &mut stack);
                }
                child = self.node(child).next;
                meter.tick(VISIT_NANOS)?;
            }
            // Arcs with room lead from stranded nodes only to others.
            loop {
                meter.tick(self.graph.search_nanos())?;
                let Some(arc) = self.graph.find_arc(node, &self.labels, STRANDED) else { break };
                self.make_true(arc.head, &mut stack);
            }
        }
        Ok(())
    }

    /// The trees no longer change, so `previous` is free to link the stack of nodes to visit.
    fn make_true(&mut self, node: u32, stack: &mut u32) {
        if std::mem::replace(&mut self.labels[node as usize], TRUE) != TRUE {
            self.node(node).previous = std::mem::replace(stack, node);
        }
    }
}
