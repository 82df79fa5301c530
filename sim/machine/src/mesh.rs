//! The mesh. Packets go X then Y, and a link carries one flit a cycle.
//!
//! A packet reserves all its links when it is sent, which may be in the simulated future. So each
//! link keeps a bitmap of busy cycles: a later packet can still use the gaps before a reservation.

use enum_map::EnumMap;
use rand::RngCore;
use rand_chacha::ChaCha8Rng;

use crate::config::MeshConfig;
use crate::geometry::Geometry;
use crate::ids::{Cycle, TileId, scale};
use crate::stats::{Message, Traffic};

/// Links are tracked this many 64-cycle windows ahead. Further out they count as free.
const WINDOWS: u64 = 64;

/// Cycles to enter and to leave the network.
const INTERFACE_CYCLES: Cycle = 2;

/// The largest message: a request with a virtual time and a line of data.
const MAX_MESSAGE_BYTES: usize = 88;

/// A router's outgoing links.
const EAST: usize = 0;
const WEST: usize = 1;
const SOUTH: usize = 2;
const NORTH: usize = 3;

#[derive(Debug)]
pub struct Mesh {
    config: MeshConfig,
    width: usize,
    coordinates: Vec<(u8, u8)>,
    flits_by_bytes: [u8; MAX_MESSAGE_BYTES + 1],
    links: usize,
    /// Indexed by window and then link, so that the words in use are close together.
    busy: Vec<u64>,
    first_window: u64,
    rng: ChaCha8Rng,
    pub traffic: EnumMap<Message, Traffic>,
}

impl Mesh {
    pub fn new(config: &MeshConfig, geometry: &Geometry, rng: ChaCha8Rng) -> Self {
        let (width, routers) = (geometry.width, geometry.width * geometry.height);
        let links = config.count * routers * 4;
        Self {
            config: config.clone(),
            width,
            coordinates: (0..routers)
                .map(|router| ((router % width) as u8, (router / width) as u8))
                .collect(),
            flits_by_bytes: std::array::from_fn(|bytes| bytes.div_ceil(config.flit_bytes) as u8),
            links,
            busy: vec![0; links * WINDOWS as usize],
            first_window: 0,
            rng,
            traffic: EnumMap::default(),
        }
    }

    /// Lets the mesh forget the cycles before `now`.
    #[inline]
    pub fn move_to(&mut self, now: Cycle) {
        if now / 64 != self.first_window {
            self.retire_windows(now / 64);
        }
    }

    fn retire_windows(&mut self, first_window: u64) {
        for window in self.first_window..first_window.min(self.first_window + WINDOWS) {
            self.busy[(window % WINDOWS) as usize * self.links..][..self.links].fill(0);
        }
        self.first_window = first_window;
    }

    /// Sends a message at cycle `start`, and returns the cycle at which its last flit arrives.
    #[inline]
    pub fn send(
        &mut self,
        message: Message,
        bytes: usize,
        from: TileId,
        to: TileId,
        start: Cycle,
    ) -> Cycle {
        if from == to { start } else { self.route(message, bytes, from, to, start) }
    }

    fn route(
        &mut self,
        message: Message,
        bytes: usize,
        from: TileId,
        to: TileId,
        start: Cycle,
    ) -> Cycle {
        let flits = u64::from(self.flits_by_bytes[bytes]);
        let ((from_x, from_y), (to_x, to_y)) =
            (self.coordinates[from.index()], self.coordinates[to.index()]);
        let (x_hops, y_hops) = (from_x.abs_diff(to_x), from_y.abs_diff(to_y));
        let row = 4 * self.width as isize;
        let across = if to_x > from_x { (EAST, 4) } else { (WEST, -4) };
        let down = if to_y > from_y { (SOUTH, row) } else { (NORTH, -row) };

        let mesh = scale(self.rng.next_u32(), self.config.count);
        let mut router = (mesh * self.coordinates.len() + from.index()) * 4;
        let mut head = start + 1;
        for hop in 0..x_hops + y_hops {
            let (direction, stride) = if hop < x_hops { across } else { down };
            head += Cycle::from(hop == x_hops && hop > 0) * self.config.turn_cycles;
            head = self.reserve(router + direction, head, flits) + self.config.hop_cycles;
            router = router.wrapping_add_signed(stride);
        }

        let traffic = &mut self.traffic[message];
        traffic.messages += 1;
        traffic.flits += flits;
        traffic.flit_hops += flits * u64::from(x_hops + y_hops);
        head + (INTERFACE_CYCLES - 1) + (flits - 1)
    }

    /// Takes the link's first `flits` free cycles from `earliest` on. Returns when the packet would
    /// have had to start for its flits to leave back to back and end at the same cycle.
    #[inline]
    fn reserve(&mut self, link: usize, earliest: Cycle, flits: u64) -> Cycle {
        if earliest % 64 + flits < 64
            && let Some(busy) = self.window(link, earliest)
        {
            let wanted = ((1 << flits) - 1) << (earliest % 64);
            if *busy & wanted == 0 {
                *busy |= wanted;
                return earliest;
            }
        }
        let mut cycle = earliest;
        let mut left = flits;
        while left > 0
            && let Some(busy) = self.window(link, cycle)
        {
            cycle += Cycle::from((*busy >> (cycle % 64)).trailing_ones()).min(63 - cycle % 64);
            left -= u64::from(*busy & 1 << (cycle % 64) == 0);
            *busy |= 1 << (cycle % 64);
            cycle += 1;
        }
        cycle + left - flits
    }

    #[inline]
    fn window(&mut self, link: usize, cycle: Cycle) -> Option<&mut u64> {
        let window = cycle / 64;
        (window - self.first_window < WINDOWS)
            .then(|| &mut self.busy[(window % WINDOWS) as usize * self.links + link])
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::Config;

    fn single_mesh(preset: &str) -> Mesh {
        let mut config = Config::preset(preset).unwrap();
        config.mesh.count = 1;
        Mesh::new(&config.mesh, &Geometry::new(&config), ChaCha8Rng::seed_from_u64(0))
    }

    fn send(mesh: &mut Mesh, bytes: usize, from: usize, to: usize, start: Cycle) -> Cycle {
        mesh.send(Message::Data, bytes, TileId::new(from), TileId::new(to), start)
    }

    #[test]
    fn an_idle_mesh_follows_the_latency_formula() {
        for (preset, flit_bytes, hop_cycles, turn_cycles) in
            [("t4-inorder", 24, 1, 1), ("swarm", 32, 3, 0)]
        {
            for (from, to, bytes) in (0..256usize)
                .flat_map(|pair| [2, 24, 25, 88].map(|bytes| (pair / 16, pair % 16, bytes)))
            {
                let (across, down) = ((from % 4).abs_diff(to % 4), (from / 4).abs_diff(to / 4));
                let turn = if across > 0 && down > 0 { turn_cycles } else { 0 };
                let flits = usize::div_ceil(bytes, flit_bytes);
                let expected = if from == to {
                    0
                } else {
                    (across + down) * hop_cycles + 2 + turn + flits - 1
                };
                assert_eq!(
                    send(&mut single_mesh(preset), bytes, from, to, 58) - 58,
                    expected as u64
                );
            }
        }
    }

    #[test]
    fn a_link_carries_one_flit_a_cycle() {
        let mut mesh = single_mesh("t4-inorder");
        for packet in 0..100 {
            assert_eq!(send(&mut mesh, 64, 0, 1, 0), 5 + 3 * packet);
        }
        assert_eq!(send(&mut mesh, 64, 1, 0, 0), 5, "the opposite link is idle");
    }

    #[test]
    fn a_future_reservation_leaves_earlier_cycles_free_and_is_forgotten() {
        let mut mesh = single_mesh("t4-inorder");
        assert_eq!(send(&mut mesh, 8, 0, 1, 500), 503);
        assert_eq!(send(&mut mesh, 8, 0, 1, 10), 13);
        assert_eq!(send(&mut mesh, 8, 0, 1, 500), 504);
        mesh.move_to(64 * WINDOWS);
        assert_eq!(send(&mut mesh, 8, 0, 1, 64 * WINDOWS + 500), 64 * WINDOWS + 503);
    }
}
