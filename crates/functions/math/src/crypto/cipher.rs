//! AES in the modes GCM, CBC and ECB. A ciphertext starts with its initialization vector, if the mode has one.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::aead::{Generate, Nonce};
use aes_gcm::{AeadInOut, AesGcm};
use selex_expr::kernel::Failure;
use selex_expr::prelude::*;
use selex_types::condition::{INVALID_PARAMETER_VALUE, UNSUPPORTED_FEATURE};

const BLOCK: usize = 16;
const GCM_NONCE_BYTES: usize = 12;

pub(super) fn register(r: &mut Registry) {
    let mode = || ("mode", STRING.default("GCM"));
    let padding = || ("padding", STRING.default("DEFAULT"));
    let bytes = |name| (name, BINARY.default(""));
    r.function(
        "aes_encrypt",
        "`data` encrypted with a `key` of 16, 24 or 32 bytes. The `mode` is GCM, CBC or ECB. GCM and CBC draw a \
         random `iv` unless one is given, and GCM also authenticates `aad`.",
    )
    .example("hex(aes_encrypt('selex', '0123456789abcdef', 'ECB'))", "3A1066F9C8452C0AED1930D57B95B4C4")
    .generic([("data", BINARY), ("key", BINARY), mode(), padding(), bytes("iv"), bytes("aad")], bind_encrypt)
    .nullable(true);
    let sealed = || [("data", BINARY), ("key", BINARY), mode(), padding(), bytes("aad")];
    r.function("aes_decrypt", "The reverse of `aes_encrypt`.")
        .example("string(aes_decrypt(aes_encrypt('selex', '0123456789abcdef'), '0123456789abcdef'))", "selex")
        .generic(sealed(), |b| Ok(b.apply(BINARY, write(decrypt)).sees_nulls()))
        .nullable(true);
    r.function("try_aes_decrypt", "Like `aes_decrypt`, but NULL where that or an argument fails.")
        .example("try_aes_decrypt('not a ciphertext', '0123456789abcdef')", "NULL")
        .generic(sealed(), |b| Ok(b.attempt(b.apply(BINARY, write(decrypt)))));
}

fn bind_encrypt(b: &mut Binder<'_>) -> Result<Expr> {
    let is_ecb = matches!(b.args[2].as_constant(), Some(Value::String(mode)) if mode.eq_ignore_ascii_case("ECB"));
    let has_iv = matches!(b.args[4].as_constant(), Some(Value::Binary(iv)) if !iv.is_empty());
    let call = b.apply(BINARY, write(encrypt));
    if is_ecb || has_iv {
        Ok(call)
    } else if call.is_foldable() {
        // A call on constants is one constant of the query, as it is in Spark.
        Ok(call.stable())
    } else {
        // Equal rows must not share one random vector, or their ciphertexts would show that they are equal.
        Ok(call.volatile())
    }
}

/// Calls a function that is generic over the cipher with the one that fits the key.
macro_rules! by_key_length {
    ($key:expr, $function:ident $arguments:tt) => {
        match $key.len() {
            16 => $function::<Aes128> $arguments,
            24 => $function::<Aes192> $arguments,
            32 => $function::<Aes256> $arguments,
            _ => Err(Refusal::KeyLength),
        }
    };
}

fn encrypt(
    out: &mut Vec<u8>,
    data: &[u8],
    key: &[u8],
    mode: &str,
    padding: &str,
    iv: &[u8],
    aad: &[u8],
) -> Result<(), Refusal> {
    by_key_length!(key, seal(out, data, key, BlockMode::of(mode, padding)?, iv, aad))
}

fn decrypt(out: &mut Vec<u8>, data: &[u8], key: &[u8], mode: &str, padding: &str, aad: &[u8]) -> Result<(), Refusal> {
    by_key_length!(key, open(out, data, key, BlockMode::of(mode, padding)?, aad))
}

trait Aes: KeyInit + BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt {}

impl<C: KeyInit + BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt> Aes for C {}

fn seal<C: Aes>(
    out: &mut Vec<u8>,
    data: &[u8],
    key: &[u8],
    mode: BlockMode,
    iv: &[u8],
    aad: &[u8],
) -> Result<(), Refusal> {
    let random;
    let iv = match (iv.len(), mode.iv_length()) {
        (given, needed) if given == needed => iv,
        (_, 0) => return Err(Refusal::NeedlessIv),
        (0, needed) => {
            random = <[u8; BLOCK]>::try_generate().map_err(|_| Refusal::NoRandomness)?;
            &random[..needed]
        }
        _ => return Err(Refusal::IvLength),
    };
    mode.check_aad(aad)?;
    out.extend_from_slice(iv);
    let start = out.len();
    out.extend_from_slice(data);
    if mode != BlockMode::Gcm {
        // The cipher pads in place, and adds at least one byte.
        out.resize(start + (data.len() + 1).next_multiple_of(BLOCK), 0);
    }
    let body = &mut out[start..];
    match mode {
        BlockMode::Ecb => {
            let cipher = ecb::Encryptor::<C>::new_from_slice(key).map_err(failed)?;
            cipher.encrypt_padded::<Pkcs7>(body, data.len()).map_err(failed)?;
        }
        BlockMode::Cbc => {
            let cipher = cbc::Encryptor::<C>::new_from_slices(key, iv).map_err(failed)?;
            cipher.encrypt_padded::<Pkcs7>(body, data.len()).map_err(failed)?;
        }
        BlockMode::Gcm => {
            let cipher = AesGcm::<C, U12>::new_from_slice(key).map_err(failed)?;
            let nonce = Nonce::<AesGcm<C, U12>>::try_from(iv).map_err(failed)?;
            let tag = cipher.encrypt_inout_detached(&nonce, aad, body.into()).map_err(failed)?;
            out.extend_from_slice(&tag);
        }
    }
    Ok(())
}

fn open<C: Aes>(out: &mut Vec<u8>, data: &[u8], key: &[u8], mode: BlockMode, aad: &[u8]) -> Result<(), Refusal> {
    let (iv, sealed) = data.split_at_checked(mode.iv_length()).ok_or(Refusal::Failed)?;
    mode.check_aad(aad)?;
    let start = out.len();
    out.extend_from_slice(sealed);
    let body = &mut out[start..];
    let length = match mode {
        // Java reads no blocks as no text, though that has no padding.
        BlockMode::Ecb | BlockMode::Cbc if body.is_empty() => 0,
        BlockMode::Ecb => {
            let cipher = ecb::Decryptor::<C>::new_from_slice(key).map_err(failed)?;
            cipher.decrypt_padded::<Pkcs7>(body).map_err(failed)?.len()
        }
        BlockMode::Cbc => {
            let cipher = cbc::Decryptor::<C>::new_from_slices(key, iv).map_err(failed)?;
            cipher.decrypt_padded::<Pkcs7>(body).map_err(failed)?.len()
        }
        BlockMode::Gcm => {
            let (text, tag) = body.split_last_chunk_mut::<BLOCK>().ok_or(Refusal::Failed)?;
            let cipher = AesGcm::<C, U12>::new_from_slice(key).map_err(failed)?;
            let nonce = Nonce::<AesGcm<C, U12>>::try_from(iv).map_err(failed)?;
            cipher.decrypt_inout_detached(&nonce, aad, text.into(), &(*tag).into()).map_err(failed)?;
            text.len()
        }
    };
    out.truncate(start + length);
    Ok(())
}

/// Drops the cause of a cipher's error, which says nothing by design.
fn failed<E>(_cause: E) -> Refusal {
    Refusal::Failed
}

#[derive(Clone, Copy, PartialEq)]
enum BlockMode {
    Ecb,
    Cbc,
    Gcm,
}

impl BlockMode {
    fn of(name: &str, padding: &str) -> Result<BlockMode, Refusal> {
        for (mode, own_name, own_padding) in
            [(Self::Gcm, "GCM", "NONE"), (Self::Cbc, "CBC", "PKCS"), (Self::Ecb, "ECB", "PKCS")]
        {
            let has_padding = padding.eq_ignore_ascii_case(own_padding) || padding.eq_ignore_ascii_case("DEFAULT");
            if name.eq_ignore_ascii_case(own_name) && has_padding {
                return Ok(mode);
            }
        }
        Err(Refusal::Mode)
    }

    fn iv_length(self) -> usize {
        match self {
            BlockMode::Ecb => 0,
            BlockMode::Cbc => BLOCK,
            BlockMode::Gcm => GCM_NONCE_BYTES,
        }
    }

    fn check_aad(self, aad: &[u8]) -> Result<(), Refusal> {
        if aad.is_empty() || self == BlockMode::Gcm { Ok(()) } else { Err(Refusal::NeedlessAad) }
    }
}

/// Why a row failed. Its error shows neither the data nor the key.
enum Refusal {
    KeyLength,
    Mode,
    IvLength,
    NeedlessIv,
    NeedlessAad,
    NoRandomness,
    Failed,
}

impl Failure for Refusal {
    fn explain(self, _: &Call<'_>, _: usize) -> Error {
        let (condition, message) = match self {
            Refusal::KeyLength => (INVALID_PARAMETER_VALUE::AES_KEY_LENGTH, "An AES key must have 16, 24 or 32 bytes."),
            Refusal::Mode => (
                UNSUPPORTED_FEATURE::AES_MODE,
                "Use the mode GCM with the padding NONE, or CBC or ECB with the padding PKCS.",
            ),
            Refusal::IvLength => (
                INVALID_PARAMETER_VALUE::AES_IV_LENGTH,
                "An initialization vector must have 12 bytes for GCM and 16 for CBC.",
            ),
            Refusal::NeedlessIv => {
                (UNSUPPORTED_FEATURE::AES_MODE_IV, "ECB takes no initialization vector. Leave it out, or use GCM.")
            }
            Refusal::NeedlessAad => {
                (UNSUPPORTED_FEATURE::AES_MODE_AAD, "Only GCM takes additional authenticated data.")
            }
            Refusal::NoRandomness => (
                INVALID_PARAMETER_VALUE::AES_CRYPTO_ERROR,
                "The system gave no random bytes for an initialization vector.",
            ),
            Refusal::Failed => (
                INVALID_PARAMETER_VALUE::AES_CRYPTO_ERROR,
                "The data is damaged, or was encrypted with another key or mode. Use `try_aes_decrypt` to get NULL for it.",
            ),
        };
        Error::new(condition, message).with_value("(hidden)")
    }
}
