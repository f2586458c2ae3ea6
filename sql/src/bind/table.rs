//! A table in FROM: its connector, its computed columns and its watermark.

use std::sync::Arc;

use sqlparser::ast::{self, BinaryOperator};
use tidelink_runtime::{Error, Millis, Options, Result};
use tidelink_table::{SqlType, TableShape};

use super::relation::{NamedColumn, Relation, RowScope};
use super::{Binder, Role};
use crate::catalog::{ColumnDefinition, TableDefinition, Watermark};
use crate::exec::window::WindowClock;
use crate::expr::{self, Resolver, Typed};
use crate::parse::Hint;
use crate::plan::{self, Endpoint, Operation, Scan, ScanTime};

/// Whether `expr` makes a processing-time attribute.
pub(super) fn is_proctime(expr: &ast::Expr) -> bool {
    matches!(expr, ast::Expr::Function(call) if call.name.to_string().eq_ignore_ascii_case("PROCTIME"))
}

/// Resolves the names of a table's columns, computed ones too, to their values.
struct TableScope<'v>(&'v [(String, Typed)]);

impl Resolver for TableScope<'_> {
    fn column(&mut self, name: &[ast::Ident]) -> Result<(Typed, usize)> {
        let found = self.0.iter().find(|(column, _)| *column == name[0].value);
        found
            .map(|(_, value)| (value.clone(), 1))
            .ok_or_else(|| Error::internal("the catalog checks names"))
    }
}

impl Binder<'_> {
    /// Finds a table's connector, and lets `open` read the options. Any that are left are refused.
    /// Returns the value of the option `parallelism_key` too.
    pub(super) fn endpoint<T>(
        &self,
        table: &TableDefinition,
        hints: &[Hint],
        parallelism_key: &str,
        open: impl FnOnce(&Endpoint, &mut Options) -> Result<T>,
    ) -> Result<(Endpoint, T, Option<usize>)> {
        let mut options = table.options.clone();
        for hint in hints {
            if hint.name != "OPTIONS" {
                let error = Error::unsupported(format_args!("the hint {} on a table", hint.name));
                return Err(error.at(hint.place).suggesting(&hint.name, ["OPTIONS"]));
            }
            options.overlay(&hint.options);
        }
        let opened = (|| {
            let name = options.required("connector")?;
            let connector =
                self.connectors.iter().find(|known| known.name() == name).ok_or_else(|| {
                    let names: Vec<_> = self.connectors.iter().map(|known| known.name()).collect();
                    Error::unsupported(format_args!("the connector '{name}'"))
                        .at(options.place("connector"))
                        .with_hint(format_args!("the connectors are {}", names.join(", ")))
                        .suggesting(&name, names)
                })?;
            let stored = table.columns.iter().filter_map(|column| match column {
                ColumnDefinition::Stored(column) => Some(column.clone()),
                ColumnDefinition::Computed { .. } => None,
            });
            let columns: Vec<_> = stored.collect();
            let position = |name: &String| columns.iter().position(|column| column.name == *name);
            let partitioned_by = table.partitioned_by.iter().filter_map(position).collect();
            let shape = TableShape { name: table.name.clone(), columns, partitioned_by };
            let endpoint =
                Endpoint { connector: Arc::clone(connector), shape, options: options.clone() };
            let opened = open(&endpoint, &mut options)?;
            // A table may be both read and written.
            let _ = (options.text("scan.parallelism"), options.text("sink.parallelism"));
            let parallelism = options.number(parallelism_key, 1..=1 << 15)?;
            options.refuse_unread(format_args!("the connector '{name}'"))?;
            Ok((endpoint, opened, parallelism))
        })();
        opened.map_err(|error: Error| {
            error.context(format_args!("table `{}`", table.name)).at(table.place)
        })
    }

    pub(super) fn scan(&mut self, table: &TableDefinition, hints: &[Hint]) -> Result<Relation> {
        let (endpoint, source, parallelism) =
            self.endpoint(table, hints, "scan.parallelism", |table, options| {
                let all: Vec<usize> = (0..table.shape.columns.len()).collect();
                table.connector.source(&table.shape, &all, options)
            })?;
        let stored = endpoint.shape.columns.iter().map(|column| NamedColumn {
            name: column.name.clone(),
            id: self.new_id(),
            ty: column.ty.clone(),
        });
        let stored = Relation { columns: stored.collect(), ..self.single_row()? };
        let value = |column: &ColumnDefinition| {
            let value = match column {
                ColumnDefinition::Stored(_) => stored.find(&[column.name().into()])?.0.value(),
                ColumnDefinition::Computed { expr, .. } => {
                    expr::bind(expr, &mut RowScope(&stored, "a computed column"), self.session)?
                }
            };
            Ok((column.name().to_owned(), value))
        };
        let mut values: Vec<_> = table.columns.iter().map(value).collect::<Result<_>>()?;
        let mut fields: Vec<_> =
            stored.columns.iter().map(|column| (column.id.clone(), column.ty.arrow())).collect();

        let mut event_time = None;
        if let Some(watermark) = &table.watermark {
            let (time, ty) = self.event_time(&table.name, watermark, &mut values)?;
            fields.extend(time.computed.as_ref().map(|_| (time.column.clone(), ty.arrow())));
            event_time = Some(time);
        }
        let scan = Scan { table: endpoint, parallelism, bounded: source.is_bounded(), event_time };
        let plan = plan::node(Operation::Scan(Box::new(scan)), None, fields)?;
        let relation = self.select_values(Relation::appending(plan, Vec::new()), values)?;
        let key = relation.columns.iter().filter(|column| table.primary_key.contains(&column.name));
        self.primary_keys.push(key.map(|column| column.id.clone()).collect());
        for (definition, column) in table.columns.iter().zip(&relation.columns) {
            if matches!(definition, ColumnDefinition::Computed { expr, .. } if is_proctime(expr)) {
                self.mark_processing_time(column);
            }
        }
        Ok(relation)
    }

    pub(super) fn mark_processing_time(&mut self, column: &NamedColumn) {
        let clock = WindowClock { zone: Some(self.session.zone), processing: true };
        self.roles.insert(column.id.clone(), Role::Time(clock));
    }

    /// Binds a watermark. A computed time attribute becomes a column of the scan, so that the watermark
    /// and the query see the same value.
    fn event_time(
        &mut self,
        table: &str,
        watermark: &Watermark,
        values: &mut [(String, Typed)],
    ) -> Result<(ScanTime, SqlType)> {
        let (_, value) = values
            .iter_mut()
            .find(|(name, _)| *name == watermark.column)
            .ok_or_else(|| Error::internal("the catalog checks names"))?;
        let ty = value.ty.clone();
        let (column, computed) = match value.expr.try_as_col() {
            Some(stored) => (stored.name.clone(), None),
            None => {
                let id = self.new_id();
                let computed = std::mem::replace(value, Typed::column(&id, ty.clone()));
                (id, Some(computed.expr))
            }
        };
        let zone = matches!(ty, SqlType::TimestampLtz(_)).then_some(self.session.zone);
        self.roles.insert(column.clone(), Role::Time(WindowClock { zone, processing: false }));
        let bind = |expr| expr::bind(expr, &mut TableScope(values), self.session);
        let is_time = |expr: &ast::Expr| matches!(expr, ast::Expr::Identifier(name) if name.value == watermark.column);
        let delay: Option<Millis> = match &watermark.expr {
            ast::Expr::BinaryOp { left, op: BinaryOperator::Minus, right } if is_time(left) => {
                Some(bind(right)?)
                    .filter(|delay| delay.ty == SqlType::IntervalMillis)
                    .and_then(|delay| delay.as_i64())
            }
            other => is_time(other).then_some(0),
        };
        let name = format!("`{table}`.`{}`", watermark.column);
        Ok((ScanTime { name, column, computed, watermark: bind(&watermark.expr)?.expr, delay }, ty))
    }
}
