//! Comparisons, and the predicates that are made of them.

use std::sync::Arc;

use arrow::array::{ArrowPrimitiveType, AsArray, BooleanArray};
use arrow::datatypes::{Float32Type, Float64Type};
use datafusion_expr::{BinaryExpr, Expr, Operator, binary_expr};
use tidelink_runtime::{Error, Result};
use tidelink_table::SqlType;
use tidelink_table::cast::comparison_type;
use tidelink_table::functions::{Call, Datum, Kernel, Session};

use super::conditional::case;
use super::{Typed, kernel};

/// The comparison with this name.
pub(super) fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "=" => Operator::Eq,
        "<>" | "!=" => Operator::NotEq,
        "<" => Operator::Lt,
        "<=" => Operator::LtEq,
        ">" => Operator::Gt,
        ">=" => Operator::GtEq,
        "IS DISTINCT FROM" => Operator::IsDistinctFrom,
        "IS NOT DISTINCT FROM" => Operator::IsNotDistinctFrom,
        _ => return None,
    })
}

pub(super) fn compare(left: Typed, op: Operator, right: Typed, session: &Session) -> Result<Typed> {
    let ty = meeting_type(&left, std::slice::from_ref(&right), session)?;
    let is_order = matches!(op, Operator::Lt | Operator::LtEq | Operator::Gt | Operator::GtEq);
    // Flink reads text as a number to order it, but not to test it for equality.
    let parses_number = ty.is_numeric() && (left.ty.is_text() || right.ty.is_text());
    if is_order && ty.arrow().is_nested() || !is_order && parses_number {
        return Err(incomparable(&left.ty, &right.ty));
    }
    let (left, right) = (left.assign(&ty, session)?, right.assign(&ty, session)?);
    let is_null_safe = matches!(op, Operator::IsDistinctFrom | Operator::IsNotDistinctFrom);
    // Flink's planner decides `x = x` without looking at the values, as DataFusion's does.
    if !ty.is_float() || is_null_safe || left.expr == right.expr {
        return Ok(Typed::boolean(binary_expr(left.expr, op, right.expr)));
    }
    let has_constant = left.expr.as_literal().or(right.expr.as_literal()).is_some();
    let (params, kernel) = (vec![ty; 2], Arc::new(FloatComparison(op)));
    let call = Call { params, returns: SqlType::Boolean, kernel, volatile: false };
    let operands = vec![left.repeat()?.expr, right.repeat()?.expr];
    let comparison = kernel::apply(op.to_string(), call, operands, session);
    Ok(if op == Operator::Eq && !has_constant {
        // The plain equality adds nothing, but a join finds its key in it.
        Typed::boolean(left.expr.eq(right.expr).and(comparison.expr))
    } else {
        comparison
    })
}

pub(super) fn in_list(value: Typed, list: Vec<Typed>, session: &Session) -> Result<Typed> {
    let ty = meeting_type(&value, &list, session)?;
    let value = value.assign(&ty, session)?;
    let list =
        list.into_iter().map(|item| item.assign(&ty, session)).collect::<Result<Vec<_>>>()?;
    let is_plain = !ty.is_float() && !ty.arrow().is_nested();
    if is_plain && list.iter().all(|item| item.expr.as_literal().is_some()) {
        let list = list.into_iter().map(|item| item.expr).collect();
        return Ok(Typed::boolean(value.expr.in_list(list, false)));
    }
    let tests = list.into_iter().map(|item| compare(value.repeat()?, Operator::Eq, item, session));
    Ok(any(tests.collect::<Result<_>>()?))
}

pub(super) fn between(value: Typed, low: Typed, high: Typed, session: &Session) -> Result<Typed> {
    let above = compare(value.repeat()?, Operator::GtEq, low, session)?;
    let below = compare(value, Operator::LtEq, high, session)?;
    Ok(Typed::boolean(above.expr.and(below.expr)))
}

/// `(a, b) = (c, d)`, which unlike the equality of ROW values is unknown where a field is NULL.
pub(super) fn rows_equal(left: Vec<Typed>, right: Vec<Typed>, session: &Session) -> Result<Typed> {
    if left.len() != right.len() {
        let (left, right) = (left.len(), right.len());
        return Err(Error::invalid(format!("cannot compare rows of {left} and {right} fields")));
    }
    let tests = left.into_iter().zip(right).map(|(a, b)| compare(a, Operator::Eq, b, session));
    Ok(joined(tests.collect::<Result<_>>()?, Operator::And))
}

/// Whether two periods share an instant. The ends of each may come in either order.
pub(super) fn overlaps(left: [Typed; 2], right: [Typed; 2], session: &Session) -> Result<Typed> {
    let in_order = |[a, b]: [Typed; 2]| {
        let is_ordered = compare(a.repeat()?, Operator::LtEq, b.repeat()?, session)?.expr;
        let start = case("OVERLAPS", vec![(is_ordered.clone(), a.clone())], b.clone(), session)?;
        Result::<_>::Ok((start, case("OVERLAPS", vec![(is_ordered, b)], a, session)?))
    };
    let ((left_start, left_end), (right_start, right_end)) = (in_order(left)?, in_order(right)?);
    let tests = vec![
        compare(left_end, Operator::GtEq, right_start, session)?,
        compare(right_end, Operator::GtEq, left_start, session)?,
    ];
    Ok(joined(tests, Operator::And))
}

/// NOT, which Flink moves into comparisons: `NOT x > 1` is `x <= 1`, and so is false for NaN too.
pub(super) fn not(condition: Expr, session: &Session) -> Result<Typed> {
    if let Some((name, [ty, _], [left, right])) = kernel::as_call(&condition)
        && let Some(opposite) = operator(name).and_then(|op| op.negate())
    {
        let operand = |expr: &Expr| Typed { expr: expr.clone(), ty: ty.clone() };
        return compare(operand(left), opposite, operand(right), session);
    }
    Ok(Typed::boolean(match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
            let dual = if op == Operator::And { Operator::Or } else { Operator::And };
            binary_expr(not(*left, session)?.expr, dual, not(*right, session)?.expr)
        }
        other => !other,
    }))
}

pub(super) fn any(conditions: Vec<Typed>) -> Typed {
    joined(conditions, Operator::Or)
}

/// Joins conditions with AND or OR in a balanced tree, which stays shallow however many there are.
fn joined(mut conditions: Vec<Typed>, op: Operator) -> Typed {
    if conditions.len() < 2 {
        let neutral = Typed::literal(op == Operator::And, SqlType::Boolean);
        return conditions.pop().unwrap_or(neutral);
    }
    let right = conditions.split_off(conditions.len() / 2);
    Typed::boolean(binary_expr(joined(conditions, op).expr, op, joined(right, op).expr))
}

/// The type in which `value` is compared with each of `others`.
fn meeting_type(value: &Typed, others: &[Typed], session: &Session) -> Result<SqlType> {
    if others.iter().all(|other| fits(other, &value.ty, session)) {
        return Ok(value.ty.clone());
    }
    let ty = others.iter().try_fold(value.ty.clone(), |ty, other| {
        comparison_type(&ty, &other.ty).ok_or_else(|| incomparable(&ty, &other.ty))
    })?;
    Ok(if ty == SqlType::Null { SqlType::Boolean } else { ty })
}

/// Whether `constant` is an exact number that `ty` holds, so that a column of it needs no cast.
fn fits(constant: &Typed, ty: &SqlType, session: &Session) -> bool {
    let is_exact = |ty: &SqlType| ty.is_numeric() && !ty.is_float();
    let round_trip = || constant.clone().cast(ty, session)?.cast(&constant.ty, session);
    is_exact(ty)
        && is_exact(&constant.ty)
        && constant.expr.as_literal().is_some()
        && round_trip().is_ok_and(|back| back.expr == constant.expr)
}

fn incomparable(left: &SqlType, right: &SqlType) -> Error {
    Error::invalid(format_args!("cannot compare {left} with {right}"))
}

/// Compares as Java does: NaN is neither less than, equal to nor greater than anything. Arrow puts
/// it above all numbers.
struct FloatComparison(Operator);

impl Kernel for FloatComparison {
    fn evaluate(&self, args: &[Datum], rows: usize) -> Result<Datum> {
        let (Datum::Array(first) | Datum::Scalar(first)) = &args[0];
        Ok(Datum::Array(Arc::new(if *first.data_type() == Float32Type::DATA_TYPE {
            self.of::<Float32Type>(args, rows)
        } else {
            self.of::<Float64Type>(args, rows)
        })))
    }
}

impl FloatComparison {
    fn of<T: ArrowPrimitiveType>(&self, args: &[Datum], rows: usize) -> BooleanArray {
        match self.0 {
            Operator::Eq => test::<T>(args, rows, |a, b| a == b),
            Operator::Lt => test::<T>(args, rows, |a, b| a < b),
            Operator::LtEq => test::<T>(args, rows, |a, b| a <= b),
            Operator::Gt => test::<T>(args, rows, |a, b| a > b),
            Operator::GtEq => test::<T>(args, rows, |a, b| a >= b),
            _ => test::<T>(args, rows, |a, b| a != b),
        }
    }
}

fn test<T: ArrowPrimitiveType>(
    args: &[Datum],
    rows: usize,
    holds: impl Fn(T::Native, T::Native) -> bool,
) -> BooleanArray {
    let left = args[0].clone().into_array(rows);
    match &args[1] {
        Datum::Scalar(right) if right.is_valid(0) => {
            let right = right.as_primitive::<T>().value(0);
            BooleanArray::from_unary(left.as_primitive::<T>(), |left| holds(left, right))
        }
        right => {
            let right = right.clone().into_array(rows);
            BooleanArray::from_binary(left.as_primitive::<T>(), right.as_primitive::<T>(), holds)
        }
    }
}
