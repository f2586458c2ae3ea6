//! Digests of UTF-8 text, in lower-case hexadecimal.

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use tidelink_runtime::{Error, Result};

use super::build::rewrite;
use super::encodings::write_hex;
use crate::SqlType::*;
use crate::functions::Call;
use crate::functions::binding::{Binding, Function, function};
use crate::text::java_hash::java_hasher;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("MD5", "text", "MD5.", digest::<Md5>),
    function("SHA1", "text", "SHA-1.", digest::<Sha1>),
    function("SHA224", "text", "SHA-224.", digest::<Sha224>),
    function("SHA256", "text", "SHA-256.", digest::<Sha256>),
    function("SHA384", "text", "SHA-384.", digest::<Sha384>),
    function("SHA512", "text", "SHA-512.", digest::<Sha512>),
    function("SHA2", "text, int", "SHA-2 with 224, 256, 384 or 512 bits.", |b| {
        b.strict(VarChar(128), |rows| {
            let (texts, sizes) = (rows.texts(0), rows.numbers::<i32>(1));
            rows.to_texts(|row, out| {
                let write = match sizes.at(row) {
                    224 => write_digest::<Sha224>,
                    256 => write_digest::<Sha256>,
                    384 => write_digest::<Sha384>,
                    512 => write_digest::<Sha512>,
                    bits => {
                        return Err(Error::failed(format_args!("SHA2 has no size of {bits} bits")));
                    }
                };
                write(texts(row), out);
                Ok(true)
            })
        })
    }),
    function(
        "HASH_CODE",
        "text | int | bigint",
        "Java's `hashCode`; for text, its absolute value.",
        |mut b| {
            if b.args[0].ty == BigInt {
                b.params[0] = BigInt;
            }
            let ty = b.ty(0);
            b.strict(Int, move |rows| {
                let hash = java_hasher(rows.array(0), &ty)
                    .ok_or_else(|| Error::internal("no hash code"))?;
                let hashes = (0..rows.len()).map(hash);
                rows.finish(
                    hashes
                        .map(|hash| if ty.is_text() { hash.wrapping_abs() } else { hash })
                        .collect(),
                )
            })
        },
    ),
];

fn digest<D: Digest + 'static>(b: Binding) -> Result<Call> {
    rewrite(b, Char(2 * <D as Digest>::output_size() as u32), write_digest::<D>)
}

fn write_digest<D: Digest>(text: &str, out: &mut String) {
    write_hex(&D::digest(text), out);
}
