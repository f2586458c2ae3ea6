//! The nodes that put rows in an order, outside windows.

use std::sync::{Arc, OnceLock};

use arrow::compute::SortOptions;
use tidelink_runtime::Place;

use super::{AggregateCall, Id};
use crate::exec::over::Frame;
use crate::exec::window::WindowClock;

pub(crate) type SortKeys = Vec<(Id, SortOptions)>;

/// `ROW_NUMBER()` or `LIMIT`. It adds the number, and keeps only rows up to the limit.
pub(crate) struct TopN {
    pub partition: Vec<Id>,
    pub order: SortKeys,
    /// Set if the rows are sorted by a time attribute alone.
    pub clock: Option<WindowClock>,
    /// A condition further out in the query may set this.
    pub limit: Arc<OnceLock<usize>>,
    pub output: Id,
    /// Whether the query says `LIMIT`.
    pub is_limit: bool,
    pub place: Option<Place>,
}

/// How a [`TopN`] finds its rows. All but the last only append.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum RankMethod {
    FirstToArrive,
    FirstInTime,
    NumberInTime,
    Ranking,
}

impl TopN {
    pub fn is_descending(&self) -> bool {
        self.order.iter().any(|(_, options)| options.descending)
    }

    pub fn method(&self, input_updates: bool) -> RankMethod {
        match (self.clock, self.limit.get()) {
            _ if input_updates || self.is_descending() => RankMethod::Ranking,
            _ if self.order.is_empty() => RankMethod::FirstToArrive,
            (Some(clock), _) if clock.processing => RankMethod::FirstToArrive,
            (Some(_), Some(1)) => RankMethod::FirstInTime,
            (Some(_), None) => RankMethod::NumberInTime,
            _ => RankMethod::Ranking,
        }
    }
}

/// The aggregates of one `OVER` window. It adds a column for each.
pub(crate) struct Over {
    pub partition: Vec<Id>,
    pub order: (Id, SortOptions),
    /// Set if the rows are sorted by a time attribute.
    pub clock: Option<WindowClock>,
    pub frame: Frame,
    pub calls: Vec<AggregateCall>,
}

/// `ORDER BY` without a limit. The first key is a time attribute.
pub(crate) struct Sort {
    pub order: SortKeys,
    pub clock: WindowClock,
}
