//! Virtual time: the total order in which tasks appear to run.
//!
//! A virtual time is a list of (timestamp, tiebreaker) pairs, one for each level of nesting,
//! compared lexicographically. All but the last pair are shared through a [`Domain`], and skew-binary
//! jump pointers find where two lists diverge in time logarithmic in their depth.

mod outline;

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use self::outline::Outline;

/// The root domain is `None`.
pub type DomainRef = Option<Rc<Domain>>;

/// A subdomain: everything in it orders directly after the task that created it.
#[repr(C)]
pub struct Domain {
    outline: Outline,
    creator: VirtualTime,
    /// Orders the domains of two executions of one task; the first is being torn down.
    serial: u64,
    max_timestamp: u64,
    depth: u64,
    root_timestamp: u64,
    /// An ancestor whose depth depends only on this domain's.
    jump: DomainRef,
    jump_depth: u64,
}

fn depth_of(domain: &DomainRef) -> u64 {
    domain.as_ref().map_or(0, |domain| domain.depth)
}

impl Domain {
    pub fn new(creator: &VirtualTime, serial: u64, max_timestamp: u64) -> Rc<Self> {
        let jump = match &creator.domain {
            Some(parent) => match &parent.jump {
                Some(hop) if parent.depth - hop.depth == hop.depth - depth_of(&hop.jump) => {
                    hop.jump.clone()
                }
                _ => creator.domain.clone(),
            },
            None => None,
        };
        let (depth, root_timestamp) = (depth_of(&creator.domain) + 1, creator.root_timestamp());
        Rc::new(Self {
            outline: creator.outline().deepen(depth - 1, creator.timestamp, serial),
            creator: creator.clone(),
            serial,
            max_timestamp,
            depth,
            root_timestamp,
            jump_depth: depth_of(&jump),
            jump,
        })
    }

    pub fn creator(&self) -> &VirtualTime {
        &self.creator
    }

    pub fn max_timestamp(&self) -> u64 {
        self.max_timestamp
    }
}

impl Drop for Domain {
    /// Frees a chain of ancestors in a loop, since recursion would overflow the host's stack.
    fn drop(&mut self) {
        self.jump = None;
        let mut next = self.creator.domain.take();
        while let Some(mut domain) = next.and_then(Rc::into_inner) {
            domain.jump = None;
            next = domain.creator.domain.take();
        }
    }
}

/// A task's place in the order. Lower is earlier.
#[derive(Default)]
pub struct VirtualTime {
    pub(crate) domain: DomainRef,
    pub timestamp: u64,
    /// Given at dispatch from a counter that starts at 1.
    pub tiebreaker: u64,
}

impl VirtualTime {
    /// The tiebreaker of a task that has not been dispatched: it goes after all that have.
    pub const UNASSIGNED: u64 = u64::MAX;

    #[inline]
    pub(crate) fn unassigned(domain: DomainRef, timestamp: u64) -> Self {
        Self { domain, timestamp, tiebreaker: Self::UNASSIGNED }
    }

    /// How many domains enclose this one.
    pub fn depth(&self) -> u64 {
        depth_of(&self.domain)
    }

    /// The first timestamp of the list.
    #[inline]
    pub fn root_timestamp(&self) -> u64 {
        self.domain.as_ref().map_or(self.timestamp, |domain| domain.root_timestamp)
    }

    #[inline]
    fn pair(&self) -> u128 {
        u128::from(self.timestamp) << 64 | u128::from(self.tiebreaker)
    }

    /// Equal for times in the same domain.
    #[inline(always)]
    pub(crate) fn domain_identity(&self) -> usize {
        identity(&self.domain)
    }

    /// The time of the task that created the enclosing domain at `depth + 1`, or this one if there is none.
    #[inline(always)]
    fn at_depth(&self, depth: u64) -> &Self {
        let mut time = self;
        while let Some(mut domain) = time.domain.as_deref().filter(|domain| domain.depth > depth) {
            while domain.jump_depth > depth
                && let Some(hop) = &domain.jump
            {
                domain = hop;
            }
            time = &domain.creator;
        }
        time
    }

    #[inline(always)]
    fn outline(&self) -> &Outline {
        self.domain.as_ref().map_or(&Outline::ROOT, |domain| &domain.outline)
    }

    #[inline(never)]
    fn compare_across_domains(&self, other: &Self) -> Ordering {
        Outline::compare([self, other].map(|time| (time.outline(), time.timestamp)))
            .unwrap_or_else(|| self.compare_ancestors(other))
    }

    #[inline(never)]
    fn compare_ancestors(&self, other: &Self) -> Ordering {
        let (left_depth, right_depth) = (self.depth(), other.depth());
        let (mut left, mut right) = (self.at_depth(right_depth), other.at_depth(left_depth));
        let mut last_resort = (left_depth, right_depth);
        while let Some(mut domains) = distinct(&left.domain, &right.domain) {
            while let Some(hops) = distinct(&domains.0.jump, &domains.1.jump) {
                domains = hops;
            }
            (left, right) = (&domains.0.creator, &domains.1.creator);
            last_resort = (domains.0.serial, domains.1.serial);
        }
        (left.pair(), last_resort.0).cmp(&(right.pair(), last_resort.1))
    }
}

/// Two domains of one depth, unless they are the same.
#[inline(always)]
fn distinct<'a>(left: &'a DomainRef, right: &'a DomainRef) -> Option<(&'a Domain, &'a Domain)> {
    if same_domain(left, right) { None } else { left.as_deref().zip(right.as_deref()) }
}

#[inline(always)]
fn identity(domain: &DomainRef) -> usize {
    // Undoing the offset of an `Rc`'s contents leaves the very word in `domain`, with no branch.
    domain
        .as_ref()
        .map_or(0, |domain| Rc::as_ptr(domain).addr().wrapping_sub(2 * size_of::<usize>()))
}

#[inline(always)]
pub fn same_domain(left: &DomainRef, right: &DomainRef) -> bool {
    identity(left) == identity(right)
}

impl Clone for VirtualTime {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self { domain: self.domain.clone(), ..*self }
    }

    #[inline(always)]
    fn clone_from(&mut self, source: &Self) {
        if !same_domain(&self.domain, &source.domain) {
            self.domain = source.domain.clone();
        }
        (self.timestamp, self.tiebreaker) = (source.timestamp, source.tiebreaker);
    }
}

impl Ord for VirtualTime {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if same_domain(&self.domain, &other.domain) {
            self.pair().cmp(&other.pair())
        } else {
            self.compare_across_domains(other)
        }
    }
}

impl PartialOrd for VirtualTime {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    // Each of these is much cheaper than testing the result of `cmp`.
    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        if same_domain(&self.domain, &other.domain) {
            self.pair() < other.pair()
        } else {
            self.compare_across_domains(other).is_lt()
        }
    }

    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        !other.lt(self)
    }

    #[inline(always)]
    fn gt(&self, other: &Self) -> bool {
        other.lt(self)
    }

    #[inline(always)]
    fn ge(&self, other: &Self) -> bool {
        !self.lt(other)
    }
}

impl PartialEq for VirtualTime {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.pair() == other.pair() && same_domain(&self.domain, &other.domain)
    }
}

impl Eq for VirtualTime {}

impl fmt::Display for VirtualTime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "timestamp {}", self.timestamp)?;
        if self.tiebreaker != Self::UNASSIGNED {
            write!(out, " (#{})", self.tiebreaker)?;
        }
        if self.domain.is_some() {
            write!(out, " at depth {} under {}", self.depth(), self.root_timestamp())?;
        }
        Ok(())
    }
}

impl fmt::Debug for VirtualTime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl fmt::Debug for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the subdomain of {}", self.creator)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn order_is_that_of_the_lists_of_pairs() {
        assert!(deepest_of_checked_times(1, 1..400, &[0, 1, 2]) > 60);
    }

    #[test]
    fn so_it_is_where_timestamps_or_serials_are_large() {
        for seed in 0..40 {
            let first = if seed % 2 == 0 { 1 } else { (1 << 38) - 15 };
            let timestamps = [0, 1, 2, (1 << 26) - 2, (1 << 26) - 1, 1 << 26, 1 << 40];
            assert!(deepest_of_checked_times(seed, first..first + 30, &timestamps) > 2);
        }
    }

    fn deepest_of_checked_times(
        seed: u64,
        tiebreakers: std::ops::Range<u64>,
        timestamps: &[u64],
    ) -> u64 {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut times: Vec<(VirtualTime, Vec<(u64, u64)>)> = Vec::new();
        let mut domains = vec![(None, Vec::new())];
        for tiebreaker in tiebreakers {
            // Favouring recent domains makes the tree deep enough for long jumps.
            let (domain, mut list) =
                domains[rng.random_range(domains.len().saturating_sub(4)..domains.len())].clone();
            let time = VirtualTime {
                domain,
                timestamp: timestamps[rng.random_range(0..timestamps.len())],
                tiebreaker,
            };
            list.push((time.timestamp, tiebreaker));
            if rng.random_bool(0.7) {
                domains.push((Some(Domain::new(&time, tiebreaker, u64::MAX)), list.clone()));
            }
            times.push((time, list));
        }
        for (left, left_list) in &times {
            for (right, right_list) in &times {
                assert_eq!(left.cmp(right), left_list.cmp(right_list), "{left} against {right}");
            }
        }
        times.iter().map(|(time, _)| time.depth()).max().unwrap()
    }

    #[test]
    fn a_chain_of_a_million_domains_compares_and_drops() {
        let top = VirtualTime { domain: None, timestamp: 5, tiebreaker: 1 };
        let mut deepest = top.clone();
        for serial in 2..1_000_000 {
            let domain = Some(Domain::new(&deepest, serial, u64::MAX));
            deepest = VirtualTime { domain, timestamp: 0, tiebreaker: serial };
            assert!(top < deepest && deepest < VirtualTime::unassigned(None, 5));
        }
    }
}
