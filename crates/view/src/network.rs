//! What the layout and the partitioners see of a graph. Its nodes are the tasks, and then the data.

#[derive(Clone, Default)]
pub struct Network {
    /// Of each task.
    pub work: Vec<f64>,
    pub nodes: usize,
    pub pulls: Vec<Pull>,
}

/// The accesses of a task to a datum.
#[derive(Clone, Copy)]
pub struct Pull {
    pub task: usize,
    pub datum: usize,
    pub cost: f64,
}

impl Network {
    pub fn tasks(&self) -> usize {
        self.work.len()
    }

    /// For each node, the other end and the cost of its pulls.
    pub(crate) fn neighbours(&self) -> Vec<Vec<(usize, f64)>> {
        let mut neighbours = vec![Vec::new(); self.nodes];
        for &Pull { task, datum, cost } in self.pulls.iter().filter(|it| it.cost > 0.0) {
            neighbours[task].push((datum, cost));
            neighbours[datum].push((task, cost));
        }
        neighbours
    }

    /// That of the accesses whose ends lie in different clusters.
    pub fn remote_cost(&self, clusters: &[usize]) -> f64 {
        let remote = self.pulls.iter().filter(|it| clusters[it.task] != clusters[it.datum]);
        remote.fold(0.0, |sum, it| sum + it.cost)
    }

    /// The work of the busiest cluster over the mean. It is 1 at best.
    pub fn balance(&self, clusters: &[usize], count: usize) -> f64 {
        let mut loads = vec![0.0; count];
        self.work.iter().zip(clusters).for_each(|(work, &cluster)| loads[cluster] += work);
        let total: f64 = loads.iter().sum();
        if total > 0.0 { loads.into_iter().fold(0.0, f64::max) * count as f64 / total } else { 1.0 }
    }
}
