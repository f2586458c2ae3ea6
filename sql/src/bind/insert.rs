//! Where a query's rows go: into a table, or to the user.

use std::sync::Arc;

use datafusion_expr::LogicalPlan;
use sqlparser::ast::{self, Ident};
use tidelink_runtime::{Error, Result, Sink};
use tidelink_table::cast::can_assign;
use tidelink_table::{Changes, Column};

use super::Binder;
use super::relation::{NamedColumn, Relation, Updates};
use crate::catalog::{self, TableDefinition};
use crate::expr::Typed;
use crate::parse::{Insert, OnConflict, ident_place};

/// A query whose plan has exactly the given columns.
pub(crate) struct Output {
    pub plan: LogicalPlan,
    pub columns: Vec<Column>,
    pub updates: bool,
}

/// The table of an INSERT.
pub(crate) struct Target {
    pub name: String,
    pub sink: Arc<dyn Sink<Changes>>,
    pub parallelism: Option<usize>,
    /// Positions of columns.
    pub primary_key: Vec<usize>,
}

impl Binder<'_> {
    /// Binds a query whose rows the user sees.
    pub fn results(&mut self, query: &ast::Query) -> Result<Output> {
        let relation = self.query(query)?;
        let columns = relation
            .columns
            .iter()
            .map(|column| Column::new(&column.name, column.ty.clone()))
            .collect();
        let (plan, _) =
            self.project(relation.plan, relation.columns.iter().map(NamedColumn::value))?;
        Ok(Output { plan, columns, updates: relation.updates.is_some() })
    }

    pub fn insert(&mut self, insert: &Insert) -> Result<(Output, Target)> {
        let name_place = insert.table.last().and_then(ident_place);
        let catalog::Relation::Table(table) = self.catalog.lookup(&insert.table, &self.database)?
        else {
            return Err(Error::invalid("INSERT needs a table, and this is a view").at(name_place));
        };
        let relation = self.query(&insert.query)?;
        let (endpoint, sink, parallelism) =
            self.endpoint(&table, &insert.hints, "sink.parallelism", |table, options| {
                table.connector.sink(&table.shape, options)
            })?;
        let columns = endpoint.shape.columns;
        let origins = origins(&table.name, &columns, &insert.columns, &relation)
            .map_err(|error| error.at(name_place))?;
        let position = |name: &String| columns.iter().position(|column| column.name == *name);
        let primary_key: Vec<usize> = table.primary_key.iter().filter_map(position).collect();
        if let Some(updates) = relation.updates.as_ref().filter(|_| !sink.accepts_updates) {
            return Err(Error::invalid(format_args!(
                "table `{}` can only be appended to, but the query's {} updates its rows",
                table.name, updates.cause
            ))
            .with_hint("aggregate over a window, or write to a table that takes updates")
            .at(name_place));
        }
        let key_origins: Vec<_> =
            primary_key.iter().filter_map(|&column| origins[column]).collect();
        check_conflicts(&table, insert.on_conflict, relation.updates.as_ref(), &key_origins)
            .map_err(|error| error.at(name_place))?;

        let convert = |(column, origin): (&Column, &Option<&NamedColumn>)| match origin {
            Some(origin) if can_assign(&origin.ty, &column.ty) => {
                origin.value().assign(&column.ty, self.session)
            }
            Some(origin) => Err(Error::invalid(format_args!(
                "column `{}` of `{}` is {}, but the query's `{}` is {}",
                column.name, table.name, column.ty, origin.name, origin.ty
            ))
            .with_hint("columns are matched by position; convert with CAST")
            .at(name_place)),
            None => Ok(Typed::null(column.ty.clone())),
        };
        let values: Vec<Typed> =
            columns.iter().zip(&origins).map(convert).collect::<Result<_>>()?;
        let (plan, _) = self.project(relation.plan, values)?;
        let output = Output { plan, columns, updates: relation.updates.is_some() };
        Ok((output, Target { name: table.name.clone(), sink: sink.sink, parallelism, primary_key }))
    }
}

/// For each of a table's `columns`, the column of the query that fills it.
fn origins<'r>(
    table: &str,
    columns: &[Column],
    listed: &[Ident],
    query: &'r Relation,
) -> Result<Vec<Option<&'r NamedColumn>>> {
    let wanted = if listed.is_empty() { columns.len() } else { listed.len() };
    if wanted != query.columns.len() {
        return Err(Error::invalid(format_args!(
            "the INSERT into `{table}` needs {wanted} columns, but the query has {}",
            query.columns.len()
        )));
    }
    if listed.is_empty() {
        return Ok(query.columns.iter().map(Some).collect());
    }
    let mut origins = vec![None; columns.len()];
    for (name, origin) in listed.iter().zip(&query.columns) {
        let fault = |problem: &str| {
            Error::invalid(format_args!("column `{}` {problem}", name.value)).at(ident_place(name))
        };
        let position =
            columns.iter().position(|column| column.name == name.value).ok_or_else(|| {
                fault(&format!("is not stored in `{table}`"))
                    .suggesting(&name.value, columns.iter().map(|column| &column.name))
            })?;
        if origins[position].replace(origin).is_some() {
            return Err(fault("is listed twice"));
        }
    }
    match columns.iter().zip(&origins).find(|(column, origin)| origin.is_none() && !column.nullable)
    {
        Some((column, _)) => Err(Error::invalid(format_args!(
            "column `{}` of `{table}` is NOT NULL, so it must be listed",
            column.name
        ))),
        None => Ok(origins),
    }
}

/// A keyed sink keeps the last row of each key. That is right for rows that are only added, and for
/// updates whose own key is part of the sink's.
fn check_conflicts(
    table: &TableDefinition,
    on_conflict: Option<OnConflict>,
    updates: Option<&Updates>,
    key_origins: &[&NamedColumn],
) -> Result<()> {
    if table.primary_key.is_empty() {
        return on_conflict.map_or(Ok(()), |_| {
            Err(Error::invalid(format_args!(
                "ON CONFLICT needs a primary key, and `{}` has none",
                table.name
            )))
        });
    }
    let is_in_sink_key = |id: &String| key_origins.iter().any(|origin| origin.id == *id);
    let keeps_key = updates.is_some_and(|updates| {
        updates.key.as_ref().is_some_and(|key| key.iter().all(is_in_sink_key))
    });
    match (on_conflict, updates) {
        _ if keeps_key => Ok(()),
        (None | Some(OnConflict::Deduplicate), None) => Ok(()),
        (Some(_), None) => Err(Error::unsupported("ON CONFLICT DO ERROR or DO NOTHING")),
        (_, Some(updates)) => Err(Error::unsupported(format_args!(
            "ON CONFLICT, which `{}` needs because its primary key is not the key of the query's {},",
            table.name, updates.cause
        ))),
    }
}
