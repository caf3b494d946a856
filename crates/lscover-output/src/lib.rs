//! Output files that appear whole or not at all, and how a command ends.
