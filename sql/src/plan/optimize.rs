//! The rules of DataFusion's optimiser that keep Flink's answers.
//!
//! Type coercion is left out, because the binder has made every cast. Unused columns are dropped
//! while the plan is lowered, where it is known whether a watermark is needed.

use std::sync::Arc;

use datafusion_expr::LogicalPlan;
use datafusion_optimizer::common_subexpr_eliminate::CommonSubexprEliminate;
use datafusion_optimizer::simplify_expressions::SimplifyExpressions;
use datafusion_optimizer::{Optimizer, OptimizerContext};
use tidelink_runtime::Result;

use super::filters::PushFilters;
use crate::expr::from_datafusion;

pub(crate) fn optimize(plan: LogicalPlan) -> Result<LogicalPlan> {
    let optimizer = Optimizer::with_rules(vec![
        Arc::new(SimplifyExpressions::new()),
        Arc::new(PushFilters),
        Arc::new(CommonSubexprEliminate::new()),
    ]);
    let context = OptimizerContext::new().with_max_passes(1);
    optimizer.optimize(plan, &context, |_, _| ()).map_err(from_datafusion)
}
