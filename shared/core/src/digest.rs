//! SHA-256 in the shapes that keys and fingerprints need.

use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(sha256(bytes))
}

/// 128 bits of the hash: short enough for an index key, long enough never to collide.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(&sha256(bytes)[..16])
}
