//! Spark's math, random, hash and cipher functions.

mod bitmaps;
#[cfg(feature = "crypto")]
mod crypto;
mod hashing;

use selex_expr::Registry;

/// Declares the functions of this crate.
pub fn register(r: &mut Registry) {
    bitmaps::register(r);
    hashing::register(r);
    #[cfg(feature = "crypto")]
    crypto::register(r);
    #[cfg(not(feature = "crypto"))]
    r.missing.extend(["md5", "sha", "sha1", "sha2", "hmac", "aes_*", "try_aes_decrypt"]);
}
