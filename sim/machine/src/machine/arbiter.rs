//! The GVT arbiters. The tiles' reports reduce up a spanning tree to the centre of the mesh, and the
//! result then applies everywhere; the broadcast back down adds only traffic.

use std::collections::VecDeque;

use crate::geometry::Geometry;
use crate::ids::{Cycle, TileId};
use crate::mesh::{Hop, Mesh};
use crate::stats::Message;
use crate::virtual_time::VirtualTime;

const LVT_BYTES: usize = 24;
const GVT_BYTES: usize = 16;

#[derive(Debug)]
struct Edge {
    child: TileId,
    parent: TileId,
    up: Hop,
    down: Hop,
}

#[derive(Debug)]
pub struct Arbiter {
    /// Each router but the centre, with its parent; farthest from the centre first.
    edges: Vec<Edge>,
    centre: TileId,
    /// Scratch space: when each router has heard from all its children.
    ready: Vec<Cycle>,
    /// Results on their way, oldest first. `None` means that no task is left.
    pub rounds: VecDeque<Option<VirtualTime>>,
    last_result_at: Cycle,
}

impl Arbiter {
    pub fn new(geometry: &Geometry, mesh: &Mesh) -> Self {
        let (width, routers) = (geometry.width, geometry.width * geometry.height);
        let (centre_x, centre_y) = (width / 2, geometry.height / 2);
        let toward = |from: usize, to: usize| if from < to { from + 1 } else { from - 1 };
        let mut outer: Vec<(usize, usize)> =
            (0..routers).map(|router| (router % width, router / width)).collect();
        outer.retain(|&position| position != (centre_x, centre_y));
        outer.sort_by_key(|(x, y)| std::cmp::Reverse(x.abs_diff(centre_x) + y.abs_diff(centre_y)));
        let edge = |(x, y): (usize, usize)| {
            let parent = if x != centre_x {
                y * width + toward(x, centre_x)
            } else {
                toward(y, centre_y) * width + x
            };
            let (child, parent) = (TileId::new(y * width + x), TileId::new(parent));
            Edge { child, parent, up: mesh.hop(child, parent), down: mesh.hop(parent, child) }
        };
        Self {
            edges: outer.into_iter().map(edge).collect(),
            centre: TileId::new(centre_y * width + centre_x),
            ready: vec![0; routers],
            rounds: VecDeque::new(),
            last_result_at: 0,
        }
    }

    /// Sends the reports sampled at `now`, and returns when the result is known. Each arbiter takes a
    /// cycle, and rounds finish in order.
    pub fn reduce(&mut self, mesh: &mut Mesh, now: Cycle) -> Cycle {
        self.ready.fill(now);
        let report = mesh.count_hops(Message::Lvt, LVT_BYTES, self.edges.len());
        for &Edge { child, parent, up, .. } in &self.edges {
            let arrival = mesh.send_next_door(report, up, self.ready[child.index()] + 1);
            self.ready[parent.index()] = arrival.max(self.ready[parent.index()]);
        }
        self.last_result_at = self.last_result_at.max(self.ready[self.centre.index()] + 1);
        self.last_result_at
    }

    pub fn broadcast(&mut self, mesh: &mut Mesh, now: Cycle) {
        self.ready[self.centre.index()] = now;
        let result = mesh.count_hops(Message::Gvt, GVT_BYTES, self.edges.len());
        for &Edge { child, parent, down, .. } in self.edges.iter().rev() {
            self.ready[child.index()] =
                mesh.send_next_door(result, down, self.ready[parent.index()]);
        }
    }
}
