//! The versions of one key of a temporal join's right side.
//!
//! What a row finds here depends on the watermarks under which it and the versions came, and never
//! on when older versions were pruned.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use tidelink_runtime::{Millis, OrderKey};

use super::timing::Stamp;

#[derive(Serialize, Deserialize)]
pub(super) struct Version {
    pub time: Millis,
    /// As in a [`Stamp`].
    pub late_under: Millis,
    /// Of versions with equal times, the last in this order counts.
    pub order: OrderKey,
    /// `None` if the key was deleted.
    pub row: Option<ByteBuf>,
}

/// By time and order.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Versions(Vec<Version>);

impl Stamp {
    /// The watermark at which a left row is joined, and from which on all left rows see a version.
    pub fn due(self) -> Millis {
        self.time.max(self.late_under.saturating_add(1))
    }
}

impl Versions {
    /// Returns whether there are others.
    pub fn add(&mut self, version: Version) -> bool {
        let at =
            self.0.partition_point(|old| (old.time, old.order) <= (version.time, version.order));
        self.0.insert(at, version);
        self.0.len() > 1
    }

    /// The row that was valid at the time of a left row. A late one finds none if that version had
    /// been superseded when it came.
    pub fn valid_for(&self, left: Stamp) -> Option<&[u8]> {
        let newest = self.newest(left.time.max(left.late_under), left.due())?;
        let version = &self.0[newest];
        version.row.as_ref().filter(|_| version.time <= left.time).map(|row| &row[..])
    }

    /// Drops the versions that no row can find once all that were due at `watermark` are joined.
    pub fn prune(&mut self, watermark: Millis) {
        self.0.drain(..self.newest(watermark, watermark).unwrap_or(0));
    }

    /// The last version up to `time` that had come before the watermark reached `due`.
    fn newest(&self, time: Millis, due: Millis) -> Option<usize> {
        let end = self.0.partition_point(|version| version.time <= time);
        self.0[..end].iter().rposition(|version| version.late_under < due)
    }
}
