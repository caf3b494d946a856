//! Keeping two runs out of one folder. The system releases a lock however its process ends.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, bail};

/// It is on the folder itself, and so leaves no file behind.
pub struct Lock(#[expect(dead_code, reason = "it is held until it is dropped")] Option<File>);

impl Lock {
    /// Makes the folder and takes it alone, and then clears what a killed run left half written.
    pub fn exclusive(folder: &Path) -> Result<Self> {
        let lock = Self::take(folder, File::try_lock)?;
        lscover_output::remove_unfinished(folder)?;
        Ok(lock)
    }

    /// For a shard, which shares the folder with the others.
    pub fn shared(folder: &Path) -> Result<Self> {
        Self::take(folder, File::try_lock_shared)
    }

    fn take(folder: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<Self> {
        std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        // Some clusters' file systems have no locks, and a study must still run there.
        let handle = File::open(folder).ok();
        if let Some(Err(TryLockError::WouldBlock)) = handle.as_ref().map(lock) {
            bail!(
                "another run is using {}; wait for it to end, or choose another --out",
                folder.display()
            );
        }
        Ok(Self(handle))
    }
}
