//! The mesh. Packets go X then Y, and a link carries one flit a cycle.
//!
//! A packet reserves all its links when it is sent, which may be in the simulated future. So each
//! link keeps a bitmap of busy cycles: a later packet can still use the gaps before a reservation.

use enum_map::EnumMap;
use rand::RngCore;
use rand_chacha::ChaCha8Rng;

use crate::config::{Config, MeshConfig};
use crate::geometry::Geometry;
use crate::ids::{Cycle, MAX_CORES, TileId, scale};
use crate::stats::{Message, Traffic};

/// Links are tracked this many 64-cycle windows ahead. Further out they count as free.
const WINDOWS: u64 = 64;

/// Cycles to enter and to leave the network.
const INTERFACE_CYCLES: Cycle = 2;

/// One link of a route.
#[derive(Clone, Copy, Debug)]
struct Hop {
    /// Relative to the source router's first link; each router has four.
    link: i16,
    /// When the head crosses it, counted from the first hop, if no link is busy.
    delay: u32,
}

#[derive(Debug)]
#[repr(align(32))]
struct Route {
    hops: Box<[Hop]>,
    /// The last hop's.
    delay: Cycle,
}

/// The route that leads `across` columns and `down` rows.
fn route(across: isize, down: isize, width: usize, config: &MeshConfig) -> Route {
    let (east_or_west, south_or_north) = (isize::from(across < 0), 2 + isize::from(down < 0));
    let in_row = (0..across.abs()).map(|step| (4 * step * across.signum() + east_or_west, 0));
    let turn = if across == 0 { 0 } else { config.turn_cycles };
    let in_column = (0..down.abs())
        .map(|step| (4 * (across + step * down.signum() * width as isize) + south_or_north, turn));
    let hop = |((link, turn), index): ((isize, Cycle), Cycle)| Hop {
        link: link as i16,
        delay: (index * config.hop_cycles + turn) as u32,
    };
    let hops: Box<[Hop]> = in_row.chain(in_column).zip(0..).map(hop).collect();
    Route { delay: hops.last().map_or(0, |hop| hop.delay.into()), hops }
}

#[derive(Debug)]
pub struct Mesh {
    is_ideal: bool,
    count: usize,
    width: usize,
    hop_cycles: Cycle,
    /// A route's index is `no_move` plus the difference of its ends' positions.
    positions: [u16; MAX_CORES],
    routers: usize,
    no_move: usize,
    routes: Vec<Route>,
    flits_by_bytes: [u8; 256],
    links: usize,
    /// Indexed by window and then link, so that the words in use are close together.
    busy: Vec<u64>,
    first_window: u64,
    rng: ChaCha8Rng,
    pub traffic: EnumMap<Message, Traffic>,
}

impl Mesh {
    pub fn new(config: &Config, geometry: &Geometry, rng: ChaCha8Rng) -> Self {
        let (is_ideal, config) = (config.ideal.network, &config.mesh);
        let (width, routers) = (geometry.width, geometry.width * geometry.height);
        let (links, reach) = (config.count * routers * 4, width as isize - 1);
        let moves =
            (-reach..=reach).flat_map(|down| (-reach..=reach).map(move |across| (across, down)));
        let routes: Vec<_> =
            moves.map(|(across, down)| route(across, down, width, config)).collect();
        Self {
            is_ideal,
            count: config.count,
            width,
            hop_cycles: config.hop_cycles,
            positions: std::array::from_fn(|router| {
                (router / width * (2 * width - 1) + router % width) as u16
            }),
            routers,
            no_move: routes.len() / 2,
            routes,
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

    /// A cycle shortly before now.
    #[inline]
    pub fn first_tracked_cycle(&self) -> Cycle {
        self.first_window * 64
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
        if from == to { start } else { self.cross(message, bytes, from, to, start) }
    }

    /// As [`send`](Self::send), between routers that are neighbours.
    #[inline(always)]
    pub fn send_next_door(
        &mut self,
        message: Message,
        bytes: usize,
        from: TileId,
        to: TileId,
        start: Cycle,
    ) -> Cycle {
        let (flits, source) = self.inject(message, bytes, from);
        self.traffic[message].flit_hops += flits;
        if self.is_ideal {
            return start;
        }
        // Vertical neighbours are a row apart.
        let vertical = usize::from(from.index().abs_diff(to.index()) == self.width);
        let link = source + 2 * vertical + usize::from(to < from);
        let crosses = self.reserve(link, start + 1, flits);
        self.arrival(crosses, flits)
    }

    /// Counts a packet, and picks its mesh. Returns its flits, and its source's first link there.
    #[inline(always)]
    fn inject(&mut self, message: Message, bytes: usize, from: TileId) -> (u64, usize) {
        let (flits, traffic) =
            (u64::from(self.flits_by_bytes[bytes % 256]), &mut self.traffic[message]);
        traffic.messages += 1;
        traffic.flits += flits;
        (flits, (scale(self.rng.next_u32(), self.count) * self.routers + from.index()) * 4)
    }

    #[inline(always)]
    fn arrival(&self, last_hop: Cycle, flits: u64) -> Cycle {
        last_hop + self.hop_cycles + (INTERFACE_CYCLES - 1) + (flits - 1)
    }

    fn cross(
        &mut self,
        message: Message,
        bytes: usize,
        from: TileId,
        to: TileId,
        start: Cycle,
    ) -> Cycle {
        let position = |router: TileId| usize::from(self.positions[router.index() % MAX_CORES]);
        let route = self.no_move + position(to) - position(from);
        let (flits, source) = self.inject(message, bytes, from);
        let Route { ref hops, delay: last_hop } = self.routes[route];
        self.traffic[message].flit_hops += flits * hops.len() as u64;
        if self.is_ideal {
            return start;
        }

        // Usually the whole packet falls in one window, and finds every link free.
        let (mut first_hop, mut left) = (start + 1, &**hops);
        if first_hop % 64 + last_hop + flits < 64 && first_hop / 64 - self.first_window < WINDOWS {
            let source = (first_hop / 64 % WINDOWS) as usize * self.links + source;
            let (packet, busy) = (((1 << flits) - 1) << (first_hop % 64), &mut *self.busy);
            while let [hop, rest @ ..] = left {
                let busy = &mut busy[source.wrapping_add_signed(hop.link.into())];
                if *busy & packet << hop.delay != 0 {
                    break;
                }
                *busy |= packet << hop.delay;
                left = rest;
            }
        }
        if !left.is_empty() {
            first_hop = self.reserve_hops(route, hops.len() - left.len(), source, first_hop, flits);
        }
        self.arrival(first_hop + last_hop, flits)
    }

    /// Reserves a route's hops from the `first` on. Returns `first_hop`, later by every wait.
    #[inline(never)]
    fn reserve_hops(
        &mut self,
        route: usize,
        first: usize,
        source: usize,
        mut first_hop: Cycle,
        flits: u64,
    ) -> Cycle {
        for index in first..self.routes[route].hops.len() {
            let Hop { link, delay } = self.routes[route].hops[index];
            first_hop = self.reserve(
                source.wrapping_add_signed(link.into()),
                first_hop + Cycle::from(delay),
                flits,
            ) - Cycle::from(delay);
        }
        first_hop
    }

    /// Takes the link's first `flits` free cycles from `earliest` on. Returns when the packet would
    /// have had to start for its flits to leave back to back and end at the same cycle.
    #[inline(always)]
    fn reserve(&mut self, link: usize, earliest: Cycle, flits: u64) -> Cycle {
        if earliest % 64 + flits < 64 && earliest / 64 - self.first_window < WINDOWS {
            let busy = &mut self.busy[(earliest / 64 % WINDOWS) as usize * self.links + link];
            let packet = ((1 << flits) - 1) << (earliest % 64);
            if *busy & packet == 0 {
                *busy |= packet;
                return earliest;
            }
        }
        let (mut cycle, mut left) = (earliest, flits);
        while left > 0 && cycle / 64 - self.first_window < WINDOWS {
            let busy = &mut self.busy[(cycle / 64 % WINDOWS) as usize * self.links + link];
            cycle += Cycle::from((*busy >> (cycle % 64)).trailing_ones()).min(63 - cycle % 64);
            left -= u64::from(*busy & 1 << (cycle % 64) == 0);
            *busy |= 1 << (cycle % 64);
            cycle += 1;
        }
        cycle + left - flits
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn single_mesh(preset: &str) -> Mesh {
        let mut config = Config::preset(preset).unwrap();
        config.mesh.count = 1;
        Mesh::new(&config, &Geometry::new(&config), ChaCha8Rng::seed_from_u64(0))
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
