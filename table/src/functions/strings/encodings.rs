//! Numbers and bytes as text, and text as bytes.

use std::net::Ipv4Addr;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use tidelink_runtime::{Error, Result};

use super::build::rewrite;
use crate::SqlType::{self, *};
use crate::functions::Call;
use crate::functions::binding::{Binding, Function, function};
use crate::functions::pattern::Pattern;
use crate::text::put;

/// As Java's, it reads text with or without padding.
pub(in crate::functions) const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("BIN", "bigint", "In base 2, as 64 bits if negative.", |b| {
        integer_text(b, |value, out| {
            put!(out, "{value:b}");
            true
        })
    }),
    function("HEX", "bigint | text", "A number, or the bytes of text, in base 16.", |b| {
        if b.params[0] == BigInt {
            return integer_text(b, |value, out| {
                put!(out, "{value:X}");
                true
            });
        }
        rewrite(b, SqlType::STRING, |text, out| {
            write_hex(text.as_bytes(), out);
            out.make_ascii_uppercase();
        })
    }),
    function("UNHEX", "text", "The bytes that hexadecimal text stands for, or NULL.", |b| {
        b.strict(SqlType::BYTES, |rows| {
            let texts = rows.bytes(0);
            rows.to_binaries(|row, out| {
                // Flink makes a zero byte of an odd first digit.
                let byte = |pair: &[u8]| {
                    if pair.len() == 1 { hex_byte(pair).and(Some(0)) } else { hex_byte(pair) }
                };
                Ok(texts(row)
                    .rchunks(2)
                    .rev()
                    .all(|pair| byte(pair).map(|byte| out.push(byte)).is_some()))
            })
        })
    }),
    function("TO_BASE64", "text | bytes", "In Base64.", |b| {
        b.strict(SqlType::STRING, |rows| {
            let bytes = rows.bytes(0);
            rows.to_texts(|row, out| {
                BASE64.encode_string(bytes(row), out);
                Ok(true)
            })
        })
    }),
    function("FROM_BASE64", "text | bytes", "The text that Base64 stands for.", |b| {
        b.strict(SqlType::STRING, |rows| {
            let (encoded, mut bytes) = (rows.bytes(0), Vec::new());
            rows.to_texts(|row, out| {
                bytes.clear();
                BASE64.decode_vec(encoded(row), &mut bytes).map_err(|_| {
                    let text = String::from_utf8_lossy(encoded(row));
                    Error::failed(format_args!("FROM_BASE64: '{text}' is not Base64"))
                })?;
                Charset::Utf8.decode(&bytes, out);
                Ok(true)
            })
        })
    }),
    function(
        "ENCODE",
        "text, text",
        "As bytes in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE or UTF-16LE.",
        |b| {
            let charset = Pattern::new(&b, 1, "", Charset::named)?;
            b.strict(SqlType::BYTES, move |rows| {
                let (texts, mut charset) = (rows.texts(0), charset.reader(rows));
                rows.to_binaries(|row, out| {
                    charset.at(row)?.encode(texts(row), out);
                    Ok(true)
                })
            })
        },
    ),
    function("DECODE", "bytes, text", "The reverse of `ENCODE`.", |b| {
        let charset = Pattern::new(&b, 1, "", Charset::named)?;
        b.strict(SqlType::STRING, move |rows| {
            let (bytes, mut charset) = (rows.bytes(0), charset.reader(rows));
            rows.to_texts(|row, out| {
                charset.at(row)?.decode(bytes(row), out);
                Ok(true)
            })
        })
    }),
    function("INET_ATON", "text", "An IPv4 address as a number, or NULL.", |b| {
        b.strict(BigInt, |rows| {
            let texts = rows.texts(0);
            rows.to_numbers(|row| Ok(parse_address(texts(row))))
        })
    }),
    function("INET_NTOA", "bigint", "A number as an IPv4 address, or NULL.", |b| {
        integer_text(b, |value, out| {
            u32::try_from(value).map(|bits| put!(out, "{}", Ipv4Addr::from(bits))).is_ok()
        })
    }),
];

fn integer_text(b: Binding, write: fn(i64, &mut String) -> bool) -> Result<Call> {
    b.strict(SqlType::STRING, move |rows| {
        let values = rows.numbers(0);
        rows.to_texts(|row, out| Ok(write(values.at(row), out)))
    })
}

/// Appends two lower-case digits for each byte.
pub(super) fn write_hex(bytes: &[u8], out: &mut String) {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    out.extend(nibbles.map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)])));
}

/// The value of one or two hexadecimal digits.
pub(super) fn hex_byte(digits: &[u8]) -> Option<u8> {
    digits
        .iter()
        .try_fold(0, |byte, &digit| Some(byte << 4 | char::from(digit).to_digit(16)? as u8))
}

/// In a short address such as `127.1`, the last number is the last byte.
fn parse_address(text: &str) -> Option<i64> {
    let (mut bytes, last) = ([0; 4], text.matches('.').count());
    for (index, part) in text.split('.').enumerate() {
        let byte = part.parse().ok().filter(|_| last < 4 && !part.starts_with('+'))?;
        bytes[if index == last { 3 } else { index }] = byte;
    }
    Some(u32::from_be_bytes(bytes).into())
}

#[derive(Clone, Copy)]
pub(super) enum Charset {
    Utf8,
    /// One byte for each character up to this one.
    Narrow(u8),
    /// UTF-16 after a byte order mark.
    Marked,
    BigEndian,
    LittleEndian,
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_uppercase().as_str() {
            "UTF-8" | "UTF8" => Self::Utf8,
            "US-ASCII" | "ASCII" => Self::Narrow(0x7f),
            "ISO-8859-1" | "LATIN1" => Self::Narrow(0xff),
            "UTF-16" => Self::Marked,
            "UTF-16BE" => Self::BigEndian,
            "UTF-16LE" => Self::LittleEndian,
            _ => return Err(Error::unsupported(format_args!("the character set '{name}'"))),
        })
    }

    fn encode(self, text: &str, out: &mut Vec<u8>) {
        match self {
            Self::Utf8 => out.extend(text.as_bytes()),
            Self::Narrow(last) => {
                out.extend(
                    text.chars().map(|c| if c <= char::from(last) { c as u8 } else { b'?' }),
                );
            }
            Self::Marked => {
                out.extend(if text.is_empty() { &[][..] } else { &[0xfe, 0xff] });
                Self::BigEndian.encode(text, out);
            }
            Self::BigEndian => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::LittleEndian => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
        }
    }

    /// Appends the text, with U+FFFD for what is malformed.
    pub fn decode(self, bytes: &[u8], out: &mut String) {
        const BAD: char = char::REPLACEMENT_CHARACTER;
        let unit = match (self, bytes) {
            (Self::Utf8, _) => return out.push_str(&String::from_utf8_lossy(bytes)),
            (Self::Narrow(last), _) => {
                return out.extend(bytes.iter().map(|&b| if b <= last { b.into() } else { BAD }));
            }
            (Self::Marked, [0xfe, 0xff, rest @ ..]) => return Self::BigEndian.decode(rest, out),
            (Self::Marked, [0xff, 0xfe, rest @ ..]) => return Self::LittleEndian.decode(rest, out),
            (Self::LittleEndian, _) => u16::from_le_bytes,
            _ => u16::from_be_bytes,
        };
        let units = bytes.chunks(2).map(|pair| pair.try_into().map_or(BAD as u16, unit));
        out.extend(char::decode_utf16(units).map(|c| c.unwrap_or(BAD)));
    }
}
