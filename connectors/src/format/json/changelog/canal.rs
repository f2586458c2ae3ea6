//! Canal's events: the rows in `data`, for an update the changed fields in `old`, and a `type`.

use arrow::array::{Array, ArrayRef, AsArray};
use regex::bytes::Regex;
use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{RowKind, SqlType, text};

use super::{Offer, Picks};
use crate::format::explain::excerpt;
use crate::format::json::LineReader;
use crate::format::json::syntax::{Cursor, Syntax};
use crate::format::json::values::Fault;

/// What is written around a row that is removed, and around one that is added.
pub(super) const FRAMES: [(&str, &str); 2] =
    [(r#"{"data":["#, r#"],"type":"DELETE"}"#), (r#"{"data":["#, r#"],"type":"INSERT"}"#)];

pub(super) fn offers() -> Vec<Offer> {
    let member = |key, ty, member| Offer { key, ty, member, entry: None };
    vec![
        member("database", SqlType::STRING, "database"),
        member("table", SqlType::STRING, "table"),
        member("sql-type", Offer::map_of(SqlType::Int), "sqlType"),
        member("pk-names", SqlType::Array(SqlType::STRING.into()), "pkNames"),
        member("ingestion-timestamp", Offer::INSTANT, "ts"),
        member("event-timestamp", Offer::INSTANT, "es"),
    ]
}

pub(super) fn members(row: SqlType) -> Vec<(&'static str, SqlType)> {
    let rows = SqlType::Array(row.into());
    vec![("data", rows.clone()), ("old", rows), ("type", SqlType::STRING)]
}

/// Has `reader` tell an unchanged field in `old`, which is left out, from one that was NULL.
pub(super) fn mark_left_out(reader: &mut LineReader, mut fields: Vec<(String, SqlType)>) {
    fields.extend(vec![(String::new(), SqlType::Boolean); fields.len()]);
    reader.types[1] = SqlType::Array(SqlType::Row(fields.into()).into());
    reader.object.mark_left_out("old");
}

/// Adds the rows of one event, or none if it is bad.
pub(super) fn pick(
    event: usize,
    kind: Option<&str>,
    data: &ArrayRef,
    old: &ArrayRef,
    picks: &mut Picks,
) -> Result<()> {
    let rows = |lists: &ArrayRef, name: &str| {
        let lists = lists.as_list::<i32>();
        let rows = text::entries(lists.value_offsets(), event);
        if lists.is_null(event) || rows.clone().any(|row| lists.values().is_null(row)) {
            return Err(Error::failed(format_args!(
                "the event's `{name}` is not an array of rows"
            )));
        }
        Ok(rows)
    };
    match kind {
        Some(kind @ ("INSERT" | "DELETE")) => {
            let kind = if kind == "INSERT" { RowKind::Insert } else { RowKind::Delete };
            rows(data, "data")?.for_each(|row| picks.push(event, kind, (Picks::NEW, row)));
        }
        Some("UPDATE") => {
            let (new, old) = (rows(data, "data")?, rows(old, "old")?);
            if old.len() < new.len() {
                return Err(Error::failed("the update has fewer rows in `old` than in `data`"));
            }
            for (new, old) in new.zip(old) {
                picks.patches.push(picks.kinds.len());
                picks.push(event, RowKind::UpdateBefore, (Picks::OLD, old));
                picks.push(event, RowKind::UpdateAfter, (Picks::NEW, new));
            }
        }
        // A new table has no rows.
        Some("CREATE") => {}
        Some(other) => {
            return Err(Error::failed(format_args!(
                "the event's `type` is {}, and not 'INSERT', 'UPDATE', 'DELETE' or 'CREATE'",
                excerpt(other.as_bytes())
            ))
            .with_hint("with 'canal-json.ignore-parse-errors' = 'true' such an event is skipped"));
        }
        None => return Err(Error::failed("the event has no `type`")),
    }
    Ok(())
}

/// The members that an event must have, and what their whole values must match.
#[derive(Clone, Default)]
pub(super) struct Filter(Vec<(&'static str, Regex)>);

impl Filter {
    pub(super) fn new(options: &mut Options) -> Result<Self> {
        let mut patterns = Vec::new();
        for member in ["database", "table"] {
            let key = format!("canal-json.{member}.include");
            let whole = |pattern: &str| Regex::new(&format!("^(?:{pattern})$")).ok();
            let pattern = options.parsed(&key, "a regular expression", whole)?;
            patterns.extend(pattern.map(|pattern| (member, pattern)));
        }
        Ok(Self(patterns))
    }

    /// Whether the event at the cursor is wanted. Its rows are not looked at, since another table's
    /// need not suit this one's types.
    pub(super) fn admits(&self, cursor: &mut Cursor<'_>) -> Result<bool, Fault> {
        let start = cursor.at;
        if self.0.is_empty() || cursor.peek() == b'\n' {
            return Ok(true);
        }
        if cursor.peek() != b'{' {
            return Err(Syntax::Object.into());
        }
        let mut verdicts = [None; 2];
        cursor.items(b'}', |cursor| {
            let key = cursor.key()?;
            match self.0.iter().position(|(member, _)| member.as_bytes() == cursor.text(&key)) {
                Some(index) if cursor.peek() == b'"' => {
                    let value = cursor.scalar()?;
                    verdicts[index] = Some(self.0[index].1.is_match(cursor.text(&value)));
                    Ok(())
                }
                _ => cursor.skip(1),
            }
        })?;
        cursor.at = start;
        for ((member, _), verdict) in self.0.iter().zip(verdicts) {
            let missing = || Error::failed(format_args!("the event has no `{member}` to match"));
            if !verdict.ok_or_else(|| Fault::Value(missing()))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
