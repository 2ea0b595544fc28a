//! Tarjan's strongly connected components algorithm.

/// Returns the strongly connected components of the graph in which `successors[n]` lists the
/// successors of `n`, in reverse topological order.
pub fn find_sccs(successors: &[Vec<u32>]) -> Vec<Vec<u32>> {
    const UNVISITED: usize = 0;
    const DONE: usize = usize::MAX;
    let mut components = Vec::new();
    // A node's height on `stack` serves as its DFS number.
    let mut low_link = vec![UNVISITED; successors.len()];
    let mut stack: Vec<u32> = Vec::new();
    let mut path: Vec<(usize, usize, usize)> = Vec::new();
    for root in 0..successors.len() {
        let mut next_node = (low_link[root] == UNVISITED).then_some(root);
        loop {
            if let Some(node) = next_node.take() {
                stack.push(node as u32);
                low_link[node] = stack.len();
                path.push((node, stack.len(), 0));
            }
            let Some((node, height, edge_index)) = path.last_mut() else { break };
            match successors[*node].get(*edge_index).map(|&next| next as usize) {
                Some(next) if low_link[next] == UNVISITED => next_node = Some(next),
                Some(next) => {
                    low_link[*node] = low_link[*node].min(low_link[next]);
                    *edge_index += 1;
                }
                None => {
                    if low_link[*node] == *height {
                        let component = stack.split_off(*height - 1);
                        component.iter().for_each(|&member| low_link[member as usize] = DONE);
                        components.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    components
}

#[cfg(test)]
mod tests {
    #[test]
    fn components_are_in_reverse_topological_order() {
        let successors = [vec![1], vec![2, 3], vec![1], vec![4], vec![], vec![0, 5]];
        assert_eq!(super::find_sccs(&successors), [vec![4], vec![3], vec![1, 2], vec![0], vec![5]]);
    }
}
