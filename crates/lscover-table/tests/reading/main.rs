//! Files as people save them, and the values that they hold.

mod containers;
mod kinds;
mod layout;
mod new_rows;
mod order;
mod support;
