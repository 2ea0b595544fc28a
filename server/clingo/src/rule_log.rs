//! The rules that were added to a solver since its last solve, stored flat.

use crate::{Backend, Literal};

#[derive(Default)]
pub(crate) struct RuleLog {
    entries: Vec<RuleHeader>,
    heads: Vec<Literal>,
    bodies: Vec<(Literal, i32)>,
}

struct RuleHeader {
    is_choice: bool,
    head_size: u32,
    body_size: u32,
    bound: Option<i32>,
}

#[derive(Clone, Copy)]
pub(crate) struct LoggedRule<'a> {
    pub is_choice: bool,
    pub head: &'a [Literal],
    /// Literals with positive weights.
    pub body: &'a [(Literal, i32)],
    /// The lower bound of a weight body, or `None` for a conjunction.
    pub bound: Option<i32>,
}

impl RuleLog {
    /// Skips a constraint, which supports no atom.
    pub fn add_rule(
        &mut self,
        is_choice: bool,
        head: &[Literal],
        body: impl ExactSizeIterator<Item = (Literal, i32)>,
        bound: Option<i32>,
    ) {
        if !head.is_empty() {
            let (head_size, body_size) = (head.len() as u32, body.len() as u32);
            self.entries.push(RuleHeader { is_choice, head_size, body_size, bound });
            self.heads.extend_from_slice(head);
            self.bodies.extend(body);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = LoggedRule<'_>> {
        let (mut heads, mut bodies) = (&self.heads[..], &self.bodies[..]);
        self.entries.iter().map(move |entry| {
            let (head, body);
            (head, heads) = heads.split_at(entry.head_size as usize);
            (body, bodies) = bodies.split_at(entry.body_size as usize);
            LoggedRule { is_choice: entry.is_choice, head, body, bound: entry.bound }
        })
    }
}

impl LoggedRule<'_> {
    pub fn is_disjunctive(self) -> bool {
        !self.is_choice && self.head.len() > 1
    }

    /// Adds `atom :- body`, with each body literal replaced through `map_literal`.
    pub fn add_body(
        self,
        backend: &mut Backend,
        atom: Literal,
        map_literal: impl Fn(Literal) -> Literal,
    ) {
        let body = self.body.iter().map(|&(literal, weight)| (map_literal(literal), weight));
        match self.bound {
            Some(bound) => backend.add_weight_rule(&[atom], bound, &body.collect::<Vec<_>>()),
            None => {
                backend.add_rule(&[atom], &body.map(|(literal, _)| literal).collect::<Vec<_>>())
            }
        }
    }
}
