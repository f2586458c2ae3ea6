//! Window Top-N and window deduplication: `ROW_NUMBER()` over a window, limited by a later condition.

use std::sync::{Arc, OnceLock};

use arrow::compute::SortOptions;
use datafusion_common::ScalarValue;
use datafusion_expr::utils::split_conjunction;
use datafusion_expr::{BinaryExpr, Expr, Operator};
use sqlparser::ast::{self, OrderBySort, WindowType};
use tidelink_runtime::{Error, Place, Result};
use tidelink_table::SqlType;

use super::aggregates::arguments;
use super::relation::Relation;
use super::select::SelectScope;
use super::{Binder, Role};
use crate::expr::Typed;
use crate::parse::place;
use crate::plan::{self, Bound, Id, Operation, Rank};

/// The `ROW_NUMBER() OVER (...)` of a SELECT.
pub(super) struct RowNumber {
    window: ast::WindowSpec,
    partition: Vec<Typed>,
    order: Vec<(Typed, SortOptions)>,
    output: Id,
    place: Option<Place>,
}

impl SelectScope<'_, '_> {
    pub(super) fn over(&mut self, call: &ast::Function) -> Result<Typed> {
        let is_row_number = call.name.to_string().eq_ignore_ascii_case("ROW_NUMBER");
        let window = match &call.over {
            Some(WindowType::WindowSpec(window)) if is_row_number => window,
            _ => return Err(Error::unsupported(format_args!("{} with OVER", call.name))),
        };
        if window.order_by.is_empty()
            || window.window_frame.is_some()
            || call.filter.is_some()
            || !arguments(call)?.is_empty()
        {
            return Err(Error::invalid(
                "ROW_NUMBER() needs ORDER BY, and takes no argument, filter or frame",
            ));
        }
        let mut order = Vec::new();
        for item in &window.order_by {
            let descending = item.options.sort == Some(OrderBySort::Desc);
            // NULL is the lowest value.
            let nulls_first = item.options.nulls_first.unwrap_or(!descending);
            order.push((self.bind(&item.expr)?, SortOptions { descending, nulls_first }));
        }
        let partition =
            window.partition_by.iter().map(|key| self.bind(key)).collect::<Result<_>>()?;
        let row_number = self.row_number.get_or_insert_with(|| RowNumber {
            window: window.clone(),
            partition,
            order,
            output: self.binder.new_id(),
            place: place(call),
        });
        if row_number.window != *window {
            return Err(Error::unsupported("a second OVER window in one SELECT"));
        }
        Ok(Typed::column(&row_number.output, SqlType::BigInt))
    }
}

impl Binder<'_> {
    pub(super) fn rank(&mut self, input: Relation, row_number: RowNumber) -> Result<Relation> {
        let RowNumber { partition, order, output, place, .. } = row_number;
        let bound = |wanted| {
            partition.iter().enumerate().find_map(|(position, key)| match self.role(&key.expr) {
                Some(Role::Window(bound, clock)) if *bound == wanted => Some((position, *clock)),
                _ => None,
            })
        };
        let Some((end, clock)) = bound(Bound::Start).and(bound(Bound::End)) else {
            return Err(Error::unsupported(
                "ROW_NUMBER() whose PARTITION BY lacks window_start and window_end",
            )
            .at(place));
        };
        if input.updates.is_some() {
            return Err(
                Error::unsupported("ROW_NUMBER() in windows of rows that are updated").at(place)
            );
        }
        let is_time =
            |key: &Typed| matches!(self.role(&key.expr), Some(Role::Time(_) | Role::WindowedTime));
        let latest_first =
            matches!(&order[..], [(key, options)] if options.descending && is_time(key));

        let passed = input.plan.schema().columns().into_iter().map(Expr::Column);
        let passed: Vec<_> = passed.map(|expr| Typed { expr, ty: SqlType::Null }).collect();
        let (passed_count, partition_count) = (passed.len(), partition.len());
        let operands = partition.into_iter().chain(order.iter().map(|(key, _)| key.clone()));
        let (plan, ids) = self.project(input.plan, passed.into_iter().chain(operands))?;
        let (partition, order_ids) = ids[passed_count..].split_at(partition_count);
        let mut partition = partition.to_vec();
        let window_end = partition.remove(end);
        let order =
            order_ids.iter().cloned().zip(order.iter().map(|(_, options)| *options)).collect();

        let limit = Arc::new(OnceLock::new());
        self.roles.insert(output.clone(), Role::Rank(Arc::clone(&limit)));
        let field = (output.clone(), SqlType::BigInt.arrow());
        let rank = Rank { clock, window_end, partition, order, latest_first, limit, output, place };
        Ok(Relation { plan: plan::node(Operation::Rank(rank), Some(plan), [field])?, ..input })
    }

    /// Filters, and tells each row number that `condition` bounds how many rows to keep.
    pub(super) fn filter_ranks(&self, input: Relation, condition: Typed) -> Result<Relation> {
        let mut limits: Vec<_> =
            split_conjunction(&condition.expr).into_iter().filter_map(upper_bound).collect();
        limits.sort_by_key(|(_, limit)| *limit);
        for (column, limit) in limits {
            if let Some(Role::Rank(cell)) = self.role(column) {
                cell.get_or_init(|| usize::try_from(limit).unwrap_or(0));
            }
        }
        input.filter(condition)
    }
}

/// An expression, and the greatest value of it for which `condition` can be true.
fn upper_bound(condition: &Expr) -> Option<(&Expr, i64)> {
    let constant = |expr: &Expr| match expr.as_literal()? {
        ScalarValue::Int64(value) => *value,
        _ => None,
    };
    match condition {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let (value, op, bound) = match constant(right) {
                Some(bound) => (left, *op, bound),
                None => (right, op.swap()?, constant(left)?),
            };
            match op {
                Operator::Eq | Operator::LtEq => Some((value, bound)),
                Operator::Lt => Some((value, bound.saturating_sub(1))),
                _ => None,
            }
        }
        Expr::Between(range) if !range.negated => Some((&range.expr, constant(&range.high)?)),
        _ => None,
    }
}
