//! Running a study's replicates, and keeping the work: in checkpoints, and then in its tallies.

mod checkpoint;
mod finished;
mod lock;
mod mean;
mod replicates;
mod shard;
mod shares;
mod simulate;
mod store;
mod tally;

pub use finished::{Finished, REPLICATES, TALLIES};
pub use lock::Lock;
pub use replicates::{KEY_COLUMNS, replay, replay_data, replicates_header, start_row};
pub use shard::Shard;
pub use shares::PartShares;
pub use simulate::simulate;
pub use store::Store;
#[cfg(test)]
pub use tally::Tallies;
pub use tally::Tally;
