//! Reading JSON text.
//!
//! Clauses arrive as further arguments, all or none of them:
//!
//! | Function | After the document and the path |
//! |---|---|
//! | `JSON_EXISTS` | `TRUE`, `FALSE`, `UNKNOWN` or `ERROR` |
//! | `JSON_VALUE` | a NULL of the returned type; then for ON EMPTY and for ON ERROR: `NULL`, `ERROR` or `DEFAULT`, and the default or NULL |
//! | `JSON_QUERY` | a NULL of the returned type; `WITHOUT`, `CONDITIONAL` or `UNCONDITIONAL`; then for ON EMPTY and for ON ERROR: `NULL`, `ERROR`, `EMPTY ARRAY` or `EMPTY OBJECT` |

use arrow::array::{ArrayRef, BooleanArray};
use arrow::compute::kernels::zip::zip;
use tidelink_runtime::{Error, Result};

use super::path::Path;
use super::value::Json;
use crate::SqlType::{self, *};
use crate::cast::cast;
use crate::functions::binding::{Binding, Function, function};
use crate::functions::pattern::Pattern;
use crate::functions::{Call, Datum};
use crate::kernel::Rows;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function(
        "IS JSON",
        "text, keyword?",
        "`text IS JSON [VALUE, OBJECT, ARRAY or SCALAR]`. False for NULL.",
        |b| {
            let test: fn(Json) -> bool =
                match b.choice(1, &["VALUE", "OBJECT", "ARRAY", "SCALAR"])? {
                    "OBJECT" => |value| value.is_object(),
                    "ARRAY" => |value| value.is_array(),
                    "SCALAR" => |value| value.is_scalar(),
                    _ => |_| true,
                };
            b.lenient(Boolean, move |rows| {
                let texts = rows.texts(0);
                rows.to_booleans(|row| {
                    Ok(Some(!rows.is_null(0, row) && Json::parse(texts(row)).is_some_and(test)))
                })
            })
        },
    ),
    function(
        "JSON_EXISTS",
        "text, text | text, text, keyword",
        "Whether the path finds a value. Takes `ON ERROR`.",
        exists,
    ),
    function(
        "JSON_VALUE",
        "text, text | text, text, any, keyword, any, keyword, any",
        "The scalar at a path. Takes `RETURNING`, `ON EMPTY` and `ON ERROR`.",
        value,
    ),
    function(
        "JSON_QUERY",
        "text, text | text, text, any, keyword, keyword, keyword",
        "The array or object at a path. Takes `RETURNING`, `ARRAY WRAPPER`, `ON EMPTY` and `ON ERROR`.",
        query,
    ),
    function(
        "JSON_UNQUOTE",
        "text",
        "The content of a JSON string. Other text stays as it is.",
        |b| {
            crate::functions::strings::build::rewrite(b, SqlType::STRING, |text, out| {
                match Json::parse(text).filter(|value| value.is_string() && value.0 == text) {
                    Some(value) => out.push_str(&value.text()),
                    None => out.push_str(text),
                }
            })
        },
    ),
];

fn nothing_found(rows: &Rows, row: usize) -> Error {
    let (document, path) = (crate::cast::first_chars(rows.texts(0)(row), 200), rows.texts(1)(row));
    Error::failed(format_args!("the JSON path '{path}' finds no fitting value in '{document}'"))
}

fn exists(b: Binding) -> Result<Call> {
    let on_error = b.choice(2, &["FALSE", "TRUE", "UNKNOWN", "ERROR"])?;
    let path = Pattern::new(&b, 1, "", Path::new)?;
    b.strict(Boolean, move |rows| {
        let (documents, mut path, mut scratch) = (rows.texts(0), path.reader(rows), String::new());
        rows.to_booleans(|row| {
            let path = path.at(row)?;
            match (path.find(documents(row), &mut scratch).is_some(), on_error) {
                (found, _) if found || path.lax => Ok(Some(found)),
                (_, "ERROR") => Err(nothing_found(rows, row)),
                _ => Ok((on_error != "UNKNOWN").then_some(on_error == "TRUE")),
            }
        })
    })
}

fn value(mut b: Binding) -> Result<Call> {
    const CLAUSES: [usize; 2] = [3, 5];
    let returns = b.params.get(2).filter(|ty| !ty.is_text()).cloned().unwrap_or(SqlType::STRING);
    let [on_empty, on_error] = CLAUSES.map(|arg| b.choice(arg, &["NULL", "ERROR", "DEFAULT"]));
    let behaviours = [on_empty?, on_error?];
    b.params.iter_mut().skip(4).step_by(2).for_each(|default| *default = returns.clone());
    let convert = cast(&SqlType::STRING, &returns, false, b.session)?;
    let path = Pattern::new(&b, 1, "", Path::new)?;
    b.lenient(returns, move |rows| {
        let rows = &rows.strict_in(0).strict_in(1);
        let (documents, mut path, mut scratch) = (rows.texts(0), path.reader(rows), String::new());
        // Which clause applies to each row, if any.
        let mut clauses = vec![None; rows.len()];
        let mut values: ArrayRef = rows.to_texts(|row, out| {
            let path = path.at(row)?;
            if let Some(value) =
                path.find(documents(row), &mut scratch).filter(|value| value.is_scalar())
            {
                out.push_str(&value.text());
                return Ok(true);
            }
            let clause = *clauses[row].insert(usize::from(!path.lax));
            if behaviours[clause] == "ERROR" { Err(nothing_found(rows, row)) } else { Ok(false) }
        })?;
        if let Some(convert) = &convert {
            values = convert.evaluate(&[Datum::Array(values)], rows.len())?.into_array(rows.len());
        }
        for clause in (0..2).filter(|&clause| behaviours[clause] == "DEFAULT") {
            let applies: BooleanArray =
                clauses.iter().map(|applies| *applies == Some(clause)).collect();
            values = zip(&applies, &rows.expanded(CLAUSES[clause] + 1), &values)
                .map_err(Error::internal)?;
        }
        Ok(values)
    })
}

fn query(b: Binding) -> Result<Call> {
    let as_array = match b.params.get(2) {
        Some(Array(element)) if element.is_text() => true,
        Some(ty) if !ty.is_text() => {
            return Err(Error::invalid(format_args!("JSON_QUERY cannot return {ty}")));
        }
        _ => false,
    };
    let wrapper = b.choice(3, &["WITHOUT", "CONDITIONAL", "UNCONDITIONAL"])?;
    let [on_empty, on_error] =
        [4, 5].map(|arg| b.choice(arg, &["NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"]));
    let (on_empty, on_error) = (on_empty?, on_error?);
    let path = Pattern::new(&b, 1, "", Path::new)?;
    b.lenient(if as_array { Array(SqlType::STRING.into()) } else { SqlType::STRING }, move |rows| {
        let rows = &rows.strict_in(0).strict_in(1);
        let (documents, mut path, mut scratch) = (rows.texts(0), path.reader(rows), String::new());
        let mut write = |row, out: &mut String| {
            let path = path.at(row)?;
            let wraps = |value: Json| {
                wrapper == "UNCONDITIONAL" || (wrapper == "CONDITIONAL" && !value.is_array())
            };
            match path.find(documents(row), &mut scratch) {
                Some(value) if wraps(value) => {
                    super::value::write_items(['[', ']'], [value], out, Json::write)
                }
                Some(value) if !value.is_scalar() => value.write(out),
                _ => match if path.lax { on_empty } else { on_error } {
                    "ERROR" => return Err(nothing_found(rows, row)),
                    "EMPTY ARRAY" => out.push_str("[]"),
                    "EMPTY OBJECT" => out.push_str("{}"),
                    _ => return Ok(false),
                },
            }
            Ok(true)
        };
        if !as_array {
            return rows.to_texts(write);
        }
        let mut text = String::new();
        rows.to_text_lists(|row, elements| {
            text.clear();
            let is_array = write(row, &mut text)? && Json(&text).is_array();
            let texts = Json(&text)
                .children()
                .map(|value| (!value.is_null()).then(|| value.text().into_owned()));
            elements.extend(texts);
            Ok(is_array)
        })
    })
}
