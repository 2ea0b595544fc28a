//! Hash-consed Boolean circuits over atoms: structurally equal gates are shared.

use std::ops::Not;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A node of a circuit, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gate(u32);

impl Gate {
    pub const TRUE: Gate = Gate(0);
    pub const FALSE: Gate = Gate(1);

    pub fn constant(value: bool) -> Gate {
        Gate::TRUE.negate_if(!value)
    }

    /// The index of the gate's node. A node's inputs have lower indices than the node.
    pub fn index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negate_if(self, negate: bool) -> Gate {
        Gate(self.0 ^ u32::from(negate))
    }

    /// Returns the image of this gate, where `images` maps each node index to a gate.
    pub fn map_node(self, images: &[Gate]) -> Gate {
        images[self.index()].negate_if(self.is_negated())
    }

    /// Whether the gate is true, given the value of each node in `values`.
    pub fn is_true(self, values: &[bool]) -> bool {
        values[self.index()] != self.is_negated()
    }
}

impl Not for Gate {
    type Output = Gate;

    fn not(self) -> Gate {
        Gate(self.0 ^ 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Atom(u32),
    And(Box<[Gate]>),
    /// True if the weights of the true gates sum to at least the bound.
    AtLeast(u64, Box<[(Gate, u64)]>),
}

impl Node {
    pub fn iter_inputs(&self) -> impl Iterator<Item = Gate> {
        let (plain, weighted): (&[Gate], &[(Gate, u64)]) = match self {
            Node::Atom(_) => (&[], &[]),
            Node::And(gates) => (gates, &[]),
            Node::AtLeast(_, terms) => (&[], terms),
        };
        plain.iter().copied().chain(weighted.iter().map(|term| term.0))
    }
}

/// The polarity of a node with respect to some root gates: making the node true can make a root
/// true (positive), false (negative), both or neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polarity {
    pub is_positive: bool,
    pub is_negative: bool,
}

#[derive(Clone, Debug)]
pub struct Circuit {
    nodes: IndexSet<Node, FxBuildHasher>,
}

impl Default for Circuit {
    fn default() -> Self {
        Circuit { nodes: IndexSet::from_iter([Node::And(Box::new([]))]) }
    }
}

impl Circuit {
    pub fn add_atom(&mut self, atom: u32) -> Gate {
        self.intern_node(Node::Atom(atom))
    }

    pub fn add_and(&mut self, gates: impl IntoIterator<Item = Gate>) -> Gate {
        let mut gates: Vec<Gate> = gates.into_iter().filter(|&gate| gate != Gate::TRUE).collect();
        gates.sort_unstable();
        gates.dedup();
        match gates[..] {
            [gate] => gate,
            [Gate::FALSE, ..] => Gate::FALSE,
            _ if gates.windows(2).any(|pair| pair[0] == !pair[1]) => Gate::FALSE,
            _ => self.intern_node(Node::And(gates.into())),
        }
    }

    pub fn add_or(&mut self, gates: impl IntoIterator<Item = Gate>) -> Gate {
        !self.add_and(gates.into_iter().map(Not::not))
    }

    pub fn add_at_least(
        &mut self,
        mut bound: i64,
        terms: impl IntoIterator<Item = (Gate, i64)>,
    ) -> Gate {
        let mut variable_terms = Vec::new();
        for (gate, weight) in terms {
            bound -= weight.min(0);
            match gate.negate_if(weight < 0) {
                Gate::TRUE => bound -= weight.abs(),
                gate if gate != Gate::FALSE && weight != 0 => {
                    variable_terms.push((gate, weight.unsigned_abs()))
                }
                _ => {}
            }
        }
        let Ok(bound @ 1..) = u64::try_from(bound) else { return Gate::TRUE };
        if variable_terms.iter().map(|term| term.1).sum::<u64>() < bound {
            return Gate::FALSE;
        }
        variable_terms.sort_unstable();
        self.intern_node(Node::AtLeast(bound, variable_terms.into()))
    }

    pub fn get_node(&self, gate: Gate) -> &Node {
        &self.nodes[gate.index()]
    }

    pub fn iter_nodes(&self) -> impl DoubleEndedIterator<Item = &Node> + ExactSizeIterator {
        self.nodes.iter()
    }

    /// Returns the value of each node.
    pub fn evaluate_nodes(&self, is_true: impl Fn(u32) -> bool) -> Vec<bool> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            values.push(match node {
                Node::Atom(atom) => is_true(*atom),
                Node::And(gates) => gates.iter().all(|gate| gate.is_true(&values)),
                Node::AtLeast(bound, terms) => {
                    terms
                        .iter()
                        .filter(|term| term.0.is_true(&values))
                        .map(|term| term.1)
                        .sum::<u64>()
                        >= *bound
                }
            });
        }
        values
    }

    /// Returns the maximum number of alternations between conjunction and disjunction on any path.
    pub fn compute_depth(&self) -> u32 {
        let mut depths: Vec<u32> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let is_alternation =
                |gate: Gate| gate.is_negated() && !matches!(self.get_node(gate), Node::Atom(_));
            depths.push(
                node.iter_inputs()
                    .map(|gate| depths[gate.index()] + u32::from(is_alternation(gate)))
                    .max()
                    .unwrap_or(0),
            );
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Returns the polarity of each node with respect to `roots`.
    pub fn compute_polarities(&self, roots: impl IntoIterator<Item = Gate>) -> Vec<Polarity> {
        let mut polarities = vec![Polarity::default(); self.nodes.len()];
        let propagate_polarity = |polarities: &mut [Polarity], gate: Gate, parent: Polarity| {
            let (is_positive, is_negative) = if gate.is_negated() {
                (parent.is_negative, parent.is_positive)
            } else {
                (parent.is_positive, parent.is_negative)
            };
            polarities[gate.index()].is_positive |= is_positive;
            polarities[gate.index()].is_negative |= is_negative;
        };
        for root in roots {
            propagate_polarity(
                &mut polarities,
                root,
                Polarity { is_positive: true, is_negative: false },
            );
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let parent = polarities[index];
            node.iter_inputs().for_each(|input| propagate_polarity(&mut polarities, input, parent));
        }
        polarities
    }

    /// Copies `roots` from `other`. `replace` returns the gate for each atom of `other`.
    pub fn import_gates(
        &mut self,
        other: &Circuit,
        roots: &[Gate],
        mut replace: impl FnMut(&mut Circuit, u32) -> Gate,
    ) -> Vec<Gate> {
        let mut images: Vec<Gate> = Vec::with_capacity(other.nodes.len());
        for (node, polarity) in
            other.nodes.iter().zip(other.compute_polarities(roots.iter().copied()))
        {
            images.push(match node {
                _ if polarity == Polarity::default() => Gate::TRUE,
                Node::Atom(atom) => replace(self, *atom),
                Node::And(gates) => self.add_and(gates.iter().map(|gate| gate.map_node(&images))),
                Node::AtLeast(bound, terms) => self.add_at_least(
                    *bound as i64,
                    terms.iter().map(|term| (term.0.map_node(&images), term.1 as i64)),
                ),
            });
        }
        roots.iter().map(|root| root.map_node(&images)).collect()
    }

    /// Encodes [`Node::AtLeast`] with conjunctions and disjunctions only, as a sequential weight
    /// counter.
    pub(crate) fn encode_at_least(&mut self, bound: u64, terms: &[(Gate, u64)]) -> Gate {
        // The partial sums of the terms so far, capped at `bound`, each with the gate for "the sum
        // is at least this".
        let mut partial_sums = vec![(0, Gate::TRUE)];
        for &(gate, weight) in terms {
            let get_at_least = |sum: u64| {
                partial_sums
                    .get(partial_sums.partition_point(|entry| entry.0 < sum))
                    .map_or(Gate::FALSE, |entry| entry.1)
            };
            let mut sums: Vec<u64> = partial_sums
                .iter()
                .flat_map(|entry| [entry.0, bound.min(entry.0 + weight)])
                .collect();
            sums.sort_unstable();
            sums.dedup();
            let extend_sum = |sum: u64| {
                let with_term = self.add_and([gate, get_at_least(sum.saturating_sub(weight))]);
                (sum, self.add_or([get_at_least(sum), with_term]))
            };
            partial_sums = sums.into_iter().map(extend_sum).collect();
        }
        partial_sums.last().filter(|entry| entry.0 == bound).map_or(Gate::FALSE, |entry| entry.1)
    }

    fn intern_node(&mut self, node: Node) -> Gate {
        Gate((self.nodes.insert_full(node).0 as u32) << 1)
    }
}
