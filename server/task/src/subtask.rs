//! Restricts a task to a subset of its examples.

use crate::{Comparand, Ordering, Task};

impl Task {
    /// `examples` must be sorted, and include the examples that `orderings` compare.
    pub fn select_examples(&self, examples: &[usize], orderings: &[usize]) -> Task {
        let remap_index =
            |old_index| examples.binary_search(&old_index).expect("an ordering has its examples");
        let remap_ordering = |&index: &usize| {
            let mut ordering = self.orderings[index].clone();
            ordering.left = remap_index(ordering.left);
            if let Comparand::Example(right) = &mut ordering.right {
                *right = remap_index(*right);
            }
            ordering
        };
        let mut kept: Vec<_> = examples.iter().map(|&index| self.examples[index].clone()).collect();
        if self.final_bias_reads_coverage() {
            // `n_cov/1` identifies an unnamed example by its index in the whole task.
            let ids: Vec<_> = self.list_fastlas_ids().collect();
            kept.iter_mut().zip(examples).for_each(|(it, &index)| it.id = Some(ids[index].clone()));
        }
        Task {
            examples: kept,
            orderings: orderings.iter().map(remap_ordering).collect(),
            ..self.clone()
        }
    }
}

impl Ordering {
    /// Returns the indices of the compared examples.
    pub fn iter_example_indices(&self) -> impl Iterator<Item = usize> + use<> {
        let right = if let Comparand::Example(right) = self.right { Some(right) } else { None };
        [self.left].into_iter().chain(right)
    }
}
