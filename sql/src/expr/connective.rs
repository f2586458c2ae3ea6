//! AND and OR that never fail on a row which their left side decides, as in `b <> 0 AND a / b > 1`.
//!
//! DataFusion's skip such rows only where that is faster. Ours replace them after optimisation, so
//! that the optimiser still sees plain conjunctions.

use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{Array, AsArray, BooleanArray, RecordBatch};
use arrow::compute::{and_kleene, or_kleene};
use arrow::datatypes::{DataType, Schema};
use datafusion_common::Result;
use datafusion_common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion_expr::{ColumnarValue, Operator};
use datafusion_physical_expr::expressions::BinaryExpr;
use datafusion_physical_expr::{PhysicalExpr, ScalarFunctionExpr};

type Operand = Arc<dyn PhysicalExpr>;

/// Filtering a batch copies all its columns, which pays once at most one row in this many is left.
const SELECTIVE: usize = 5;

/// Replaces each AND and OR whose right side calls a kernel, as only kernels can fail.
pub(super) fn make_lazy(expr: Operand) -> Result<Operand> {
    expr.transform_up(|expr| match expr.downcast_ref::<BinaryExpr>() {
        Some(binary)
            if matches!(binary.op(), Operator::And | Operator::Or)
                && binary.right().exists(|node| Ok(node.is::<ScalarFunctionExpr>()))? =>
        {
            let sides = [binary.left().clone(), binary.right().clone()];
            Ok(Transformed::yes(Connective::operand(*binary.op(), sides)))
        }
        _ => Ok(Transformed::no(expr)),
    })
    .data()
}

#[derive(Debug)]
struct Connective {
    op: Operator,
    sides: [Operand; 2],
    /// Whether the right side has failed on a whole batch, so that trying again would be a waste.
    is_guard: AtomicBool,
}

impl Connective {
    fn operand(op: Operator, sides: [Operand; 2]) -> Operand {
        Arc::new(Self { op, sides, is_guard: AtomicBool::new(false) })
    }

    /// The right side, at least in the rows that are `open`.
    fn right(&self, batch: &RecordBatch, open: &BooleanArray) -> Result<ColumnarValue> {
        let [_, right] = &self.sides;
        if open.true_count() * SELECTIVE > open.len() && !self.is_guard.load(Ordering::Relaxed) {
            match right.evaluate(batch) {
                Ok(values) => return Ok(values),
                Err(_) => self.is_guard.store(true, Ordering::Relaxed),
            }
        }
        right.evaluate_selection(batch, open)
    }
}

impl PhysicalExpr for Connective {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let is_and = self.op == Operator::And;
        let left = self.sides[0].evaluate(batch)?.into_array(batch.num_rows())?;
        let values = left.as_boolean().values();
        let mut open = if is_and { values.clone() } else { !values };
        if let Some(nulls) = left.nulls() {
            open = &open | &!nulls.inner();
        }
        if open.count_set_bits() == 0 {
            return Ok(ColumnarValue::Array(left));
        }
        let right = self.right(batch, &open.into())?.into_array(batch.num_rows())?;
        let combine = if is_and { and_kleene } else { or_kleene };
        Ok(ColumnarValue::Array(Arc::new(combine(left.as_boolean(), right.as_boolean())?)))
    }

    fn children(&self) -> Vec<&Operand> {
        self.sides.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Operand>) -> Result<Operand> {
        Ok(Self::operand(self.op, [children[0].clone(), children[1].clone()]))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Display for Connective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({} {} {})", self.sides[0], self.op, self.sides[1])
    }
}

impl PartialEq for Connective {
    fn eq(&self, other: &Self) -> bool {
        (self.op, &self.sides) == (other.op, &other.sides)
    }
}

impl Eq for Connective {}

impl Hash for Connective {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.op, &self.sides).hash(state);
    }
}
