//! What happens when a query may give several rows for one primary key of its sink.

use datafusion_common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion_expr::LogicalPlan;
use tidelink_runtime::{Error, Result};

use crate::catalog::TableDefinition;
use crate::parse::OnConflict;
use crate::plan::{self, Changelog, Id, Operation};

/// How conflicts must be resolved before the sink, if at all. `key` is the columns of `query` that
/// fill the primary key.
///
/// A keyed sink keeps the last row of each key. That is right for rows that are only added, and for
/// updates whose own key is part of the sink's.
pub(super) fn resolution(
    table: &TableDefinition,
    (query, key): (&LogicalPlan, &[&Id]),
    clause: Option<OnConflict>,
    is_clause_required: bool,
) -> Result<Option<OnConflict>> {
    if table.primary_key.is_empty() {
        return clause.map_or(Ok(None), |_| {
            Err(Error::invalid(format_args!(
                "ON CONFLICT needs a primary key, and `{}` has none",
                table.name
            )))
        });
    }
    let changelog = Changelog::of(query);
    match (clause, changelog.cause) {
        _ if changelog.is_keyed_by(key.iter().copied()) => Ok(None),
        (None | Some(OnConflict::Deduplicate), None) => Ok(None),
        (Some(OnConflict::Deduplicate), _) => Ok(clause),
        (Some(_), _) => match table_without_watermark(query) {
            Some(name) => Err(Error::invalid(format_args!(
                "ON CONFLICT DO ERROR and DO NOTHING need watermarks, and `{name}` has none"
            ))),
            None => Ok(clause),
        },
        (None, Some(_)) if !is_clause_required => Ok(Some(OnConflict::Deduplicate)),
        (None, Some(cause)) => Err(Error::invalid(format_args!(
            "the primary key of `{}` does not hold the key of the query's {cause}",
            table.name
        ))
        .with_hint(
            "to keep each key's latest row, end the INSERT with ON CONFLICT DO DEDUPLICATE",
        )),
    }
}

fn table_without_watermark(query: &LogicalPlan) -> Option<String> {
    let mut found = None;
    let _ = query.apply(|node| match plan::operation(node) {
        Some(Operation::Scan(scan)) if scan.event_time.is_none() => {
            found = Some(scan.table.shape.name.clone());
            Ok(TreeNodeRecursion::Stop)
        }
        _ => Ok(TreeNodeRecursion::Continue),
    });
    found
}
