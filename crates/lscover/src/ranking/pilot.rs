//! Observations that are set aside from the ranking, by their positions alone.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const BITS: usize = u64::BITS as usize;

/// A subset of the observations, rows or groups, that is fitted and never ranked.
///
/// Whatever is chosen from the pilot's values, such as the features or the penalty, leaves the
/// guarantee whole. The pilot itself must be chosen without them.
///
/// ```
/// let pilot = lscover::ranking::Pilot::new(100, 30, 0);
/// assert_eq!(pilot.members().count(), 30);
/// assert!(pilot.sample(5).into_iter().all(|member| pilot.contains(member)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pilot {
    observations: usize,
    seed: u64,
    /// Observation `i` is a member if bit `i % 64` of word `i / 64` is set.
    membership: Vec<u64>,
}

impl Pilot {
    /// Draws `size` of the observations, or all if there are fewer. Every subset is equally
    /// likely, and a seed gives the same one in every version.
    pub fn new(observations: usize, size: usize, seed: u64) -> Self {
        let (mut pilot, mut random) = (Self::empty(observations, seed), SplitMix(seed));
        // Floyd's algorithm.
        for last in observations.saturating_sub(size)..observations {
            let drawn = random.below(last + 1);
            pilot.insert(if pilot.contains(drawn) { last } else { drawn });
        }
        pilot
    }

    /// The pilot of these members. The seed orders [`Self::sample`]. Fails on a member that is
    /// not among the observations.
    pub fn from_members(
        observations: usize,
        members: impl IntoIterator<Item = usize>,
        seed: u64,
    ) -> Result<Self> {
        let mut pilot = Self::empty(observations, seed);
        for member in members {
            if member >= observations {
                let found = member.saturating_add(1);
                return Err(Error::PilotSize { expected: observations, found });
            }
            pilot.insert(member);
        }
        Ok(pilot)
    }

    fn empty(observations: usize, seed: u64) -> Self {
        Self { observations, seed, membership: vec![0; observations.div_ceil(BITS)] }
    }

    fn insert(&mut self, member: usize) {
        self.membership[member / BITS] |= 1 << (member % BITS);
    }

    /// Whether the observation at this position is a member.
    pub fn contains(&self, observation: usize) -> bool {
        let word = self.membership.get(observation / BITS);
        word.is_some_and(|word| word >> (observation % BITS) & 1 == 1)
    }

    /// The number of observations that it was drawn from.
    pub fn observations(&self) -> usize {
        self.observations
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.membership.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The members, in increasing order.
    pub fn members(&self) -> impl Iterator<Item = usize> {
        (0..self.membership.len() * BITS).filter(|&observation| self.contains(observation))
    }

    /// At most `count` members, in a random order. A shorter sample is the start of a longer one.
    pub fn sample(&self, count: usize) -> Vec<usize> {
        let (mut members, mut random) = (self.members().collect::<Vec<_>>(), SplitMix(!self.seed));
        for first in 0..count.min(members.len()) {
            let drawn = first + random.below(members.len() - first);
            members.swap(first, drawn);
        }
        members.truncate(count);
        members.shrink_to_fit();
        members
    }
}

/// Steele, Lea and Flood's SplitMix64, written out so that no dependency can change a pilot.
struct SplitMix(u64);

impl SplitMix {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(mixed ^ mixed >> 31) * limit as u128) >> 64) as usize
    }
}
