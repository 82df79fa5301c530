//! The mesh. Packets go X then Y, and a link carries one flit a cycle.
//!
//! A packet reserves all its links when it is sent, which may be in the simulated future. So each
//! link keeps a bitmap of busy cycles: a later packet can still use the gaps before a reservation.

mod lanes;

use enum_map::EnumMap;
use rand::RngCore;
use rand_chacha::ChaCha8Rng;

pub use self::lanes::Packet;
use self::lanes::{Lanes, Leg};
use crate::config::Config;
use crate::geometry::Geometry;
use crate::ids::{Cycle, MAX_CORES, TileId, scale};
use crate::stats::{Message, Traffic};

/// Cycles to enter and to leave the network.
const INTERFACE_CYCLES: Cycle = 2;

const MAX_WIDTH: usize = MAX_CORES.isqrt();

/// The way from one column to another, or from one row to another.
#[derive(Clone, Copy, Debug, Default)]
struct Way {
    leg: Leg,
    hops: u16,
    /// Which of the row's or column's lanes it takes.
    lane: u16,
}

/// The link from a router to its neighbour.
#[derive(Clone, Copy, Debug)]
pub struct Hop {
    lane: u32,
    leg: Leg,
}

#[derive(Debug)]
pub struct Mesh {
    is_ideal: bool,
    count: usize,
    lanes_per_mesh: usize,
    /// The lanes of a row, or of a column.
    lanes_abreast: usize,
    turn_cycles: Cycle,
    /// Each router's column and row.
    places: [[u8; 2]; MAX_CORES],
    ways: Box<[[Way; MAX_WIDTH]; MAX_WIDTH]>,
    packets_by_bytes: [Packet; 128],
    /// Indexed by mesh; row or column; whether it is a column; and lane.
    lanes: Lanes,
    rng: ChaCha8Rng,
    pub traffic: EnumMap<Message, Traffic>,
}

impl Mesh {
    pub fn new(config: &Config, geometry: &Geometry, rng: ChaCha8Rng) -> Self {
        let (is_ideal, config, width) = (config.ideal.network, &config.mesh, geometry.width);
        // If both directions fit a byte they share a lane, which halves the table.
        let (links, abreast) = if width <= 5 { (2 * (width - 1), 1) } else { (width - 1, 2) };
        let lanes_per_mesh = 2 * width * abreast;
        let lanes = Lanes::new(config.count * lanes_per_mesh, links, config.hop_cycles);
        let mut ways = Box::new([[Way::default(); MAX_WIDTH]; MAX_WIDTH]);
        for (from, to) in (0..width * width).map(|pair| (pair / width, pair % width)) {
            let (hops, (first, lane)) = (
                from.abs_diff(to),
                if to < from { (links - from, abreast - 1) } else { (from, 0) },
            );
            let leg = lanes.leg(first as u32, hops as u32);
            ways[from][to] = Way { leg, hops: hops as u16, lane: lane as u16 };
        }
        Self {
            is_ideal,
            count: config.count,
            lanes_per_mesh,
            lanes_abreast: abreast,
            turn_cycles: config.turn_cycles,
            places: std::array::from_fn(|router| [(router % width) as u8, (router / width) as u8]),
            ways,
            packets_by_bytes: std::array::from_fn(|bytes| {
                lanes.packet(bytes.div_ceil(config.flit_bytes))
            }),
            lanes,
            rng,
            traffic: EnumMap::default(),
        }
    }

    /// Lets the mesh forget the cycles before `now`.
    #[inline]
    pub fn move_to(&mut self, now: Cycle) {
        self.lanes.move_to(now);
    }

    /// A cycle shortly before now.
    #[inline]
    pub fn first_tracked_cycle(&self) -> Cycle {
        self.lanes.first_tracked_cycle()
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

    #[inline(never)]
    fn cross(
        &mut self,
        message: Message,
        bytes: usize,
        from: TileId,
        to: TileId,
        start: Cycle,
    ) -> Cycle {
        let [[from_x, from_y], [to_x, to_y]] = [from, to].map(|router| self.place(router));
        let (across, down) = (self.ways[from_x][to_x], self.ways[from_y][to_y]);
        let packet = self.count(message, bytes, [1, (across.hops + down.hops).into()]);
        let first_lane = self.pick_mesh();
        if self.is_ideal {
            return start;
        }
        let turn = if (across.hops != 0) & (down.hops != 0) { self.turn_cycles } else { 0 };
        let [row, column] = [self.lane(2 * from_y, across), self.lane(2 * to_x + 1, down)];
        let at_corner = self.lanes.travel(first_lane + row, across.leg, start + 1, packet) + turn;
        arrival(self.lanes.travel(first_lane + column, down.leg, at_corner, packet), packet)
    }

    /// The routers must be neighbours.
    pub fn hop(&self, from: TileId, to: TileId) -> Hop {
        let [[from_x, from_y], [to_x, to_y]] = [from, to].map(|router| self.place(router));
        let (line, way) = if from_y == to_y {
            (2 * from_y, self.ways[from_x][to_x])
        } else {
            (2 * to_x + 1, self.ways[from_y][to_y])
        };
        Hop { lane: self.lane(line, way) as u32, leg: way.leg }
    }

    /// Counts so many messages, which must then be [sent next door](Self::send_next_door).
    #[inline]
    pub fn count_hops(&mut self, message: Message, bytes: usize, messages: usize) -> Packet {
        self.count(message, bytes, [messages as u64; 2])
    }

    /// Returns the cycle at which the last flit arrives.
    #[inline(always)]
    pub fn send_next_door(&mut self, packet: Packet, hop: Hop, start: Cycle) -> Cycle {
        let lane = self.pick_mesh() + hop.lane as usize;
        if self.is_ideal {
            return start;
        }
        arrival(self.lanes.travel(lane, hop.leg, start + 1, packet), packet)
    }

    #[inline(always)]
    fn place(&self, router: TileId) -> [usize; 2] {
        self.places[router.index() % MAX_CORES].map(|number| usize::from(number) % MAX_WIDTH)
    }

    /// Rows are the even lines, and columns the odd.
    #[inline(always)]
    fn lane(&self, line: usize, way: Way) -> usize {
        line * self.lanes_abreast + usize::from(way.lane)
    }

    /// Counts messages that take `hops` in all.
    #[inline(always)]
    fn count(&mut self, message: Message, bytes: usize, [messages, hops]: [u64; 2]) -> Packet {
        let (packet, traffic) = (self.packets_by_bytes[bytes], &mut self.traffic[message]);
        traffic.messages += messages;
        traffic.flits += packet.flits() * messages;
        traffic.flit_hops += packet.flits() * hops;
        packet
    }

    /// Returns the mesh's first lane.
    #[inline(always)]
    fn pick_mesh(&mut self) -> usize {
        scale(self.rng.next_u32(), self.count) * self.lanes_per_mesh
    }
}

#[inline(always)]
fn arrival(head: Cycle, packet: Packet) -> Cycle {
    head + (INTERFACE_CYCLES - 1) + (packet.flits() - 1)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::lanes::WINDOWS;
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
