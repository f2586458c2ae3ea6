//! Taking URLs apart as `java.net.URL` does, and escaping their parameters.

use super::build::rewrite;
use super::encodings::{Charset, hex_byte};
use crate::SqlType;
use crate::functions::binding::{Function, function};
use crate::text::number::java_trim;
use crate::text::put;

/// Java refuses a URL whose protocol it has no handler for.
const PROTOCOLS: [&str; 7] = ["http", "https", "ftp", "file", "jar", "mailto", "jrt"];

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function(
        "PARSE_URL",
        "text, text, text?",
        "The `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `FILE`, `PATH`, `REF` or `QUERY`, or the query's value for a key.",
        |b| {
            b.strict(SqlType::STRING, |rows| {
                let (parts, keys) = (rows.texts(1), (rows.arity() == 3).then(|| rows.texts(2)));
                rows.to_slices(0, |row, url| {
                    let part = url_part(url, parts(row));
                    let Some(keys) = keys else { return Ok(part) };
                    let pairs = part.filter(|_| parts(row) == "QUERY").unwrap_or("").split('&');
                    Ok({ pairs }.find_map(|pair| pair.strip_prefix(keys(row))?.strip_prefix('=')))
                })
            })
        },
    ),
    function("URL_ENCODE", "text", "Escaped as in an HTML form.", |b| {
        rewrite(b, SqlType::STRING, |text, out| {
            for byte in text.bytes() {
                match byte {
                    b' ' => out.push('+'),
                    _ if byte.is_ascii_alphanumeric() || b"*-._".contains(&byte) => {
                        out.push(byte.into())
                    }
                    _ => put!(out, "%{byte:02X}"),
                }
            }
        })
    }),
    function("URL_DECODE", "text", "The reverse of `URL_ENCODE`, or NULL.", |b| {
        b.strict(SqlType::STRING, |rows| {
            let (texts, mut bytes) = (rows.bytes(0), Vec::new());
            rows.to_texts(|row, out| {
                bytes.clear();
                Ok(unescape(texts(row), &mut bytes)
                    .map(|()| Charset::Utf8.decode(&bytes, out))
                    .is_some())
            })
        })
    }),
];

fn unescape(mut text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    while let Some(&byte) = text.split_off_first() {
        out.push(match byte {
            b'+' => b' ',
            b'%' => hex_byte(text.split_off(..2)?)?,
            _ => byte,
        });
    }
    Some(())
}

/// The text before and after the first `separator`.
fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn url_part<'a>(url: &'a str, part: &str) -> Option<&'a str> {
    let (protocol, rest) = java_trim(url).split_once(':')?;
    let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(protocol))?;
    let (rest, fragment) = cut(rest, '#');
    let (authority, file) = rest.strip_prefix("//").map_or((None, rest), |rest| {
        let (authority, file) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        (Some(authority), file)
    });
    let (user, address) = match cut(authority.unwrap_or(""), '@') {
        (user, Some(address)) => (Some(user), address),
        (address, None) => (None, address),
    };
    let bracketed = if address.starts_with('[') { address.find(']')? } else { 0 };
    let port = cut(&address[bracketed..], ':').1;
    if port.is_some_and(|port| !port.is_empty() && port.parse::<u32>().is_err()) {
        return None;
    }
    match part {
        "PROTOCOL" => Some(protocol),
        "AUTHORITY" => authority,
        "USERINFO" => user,
        "HOST" => Some(&address[..address.len() - port.map_or(0, |port| port.len() + 1)]),
        "FILE" => Some(file),
        "PATH" => Some(cut(file, '?').0),
        "QUERY" => cut(file, '?').1,
        "REF" => fragment,
        _ => None,
    }
}
