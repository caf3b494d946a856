//! Values as the bytes that pickles hold.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::{Failure, Result};

/// CBOR names its fields, so that a later release can add some.
pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).map_err(|error| Failure::Other(error.to_string()))?;
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    ciborium::from_reader(bytes).map_err(|_| damaged())
}

/// Pickles of format 1 hold a 1, and then postcard.
pub fn decode_format_1<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let value = bytes.strip_prefix(&[1]).and_then(|body| postcard::from_bytes(body).ok());
    value.ok_or_else(damaged)
}

fn damaged() -> Failure {
    Failure::Other("the saved state is damaged, or from a later release of lscover".into())
}
