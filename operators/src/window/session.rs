//! Session windows: each record opens a window of one gap, and windows that touch merge.

use tidelink_runtime::Millis;

/// A session and what it holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Session<T> {
    /// The time of its earliest record.
    pub start: Millis,
    /// The time of its latest record, plus the gap.
    pub end: Millis,
    /// Its contents, or a handle to them.
    pub contents: T,
}

/// The sessions of one key, in the order of their ends.
///
/// A session that has closed stays until it is taken, but merges no more. So an operator can judge
/// each record by the watermark under which it was read, and fire later.
#[derive(Clone, Debug)]
pub struct Sessions<T>(Vec<Session<T>>);

impl<T> Default for Sessions<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> FromIterator<Session<T>> for Sessions<T> {
    /// Takes sessions in the order that [`Sessions::as_slice`] gave.
    fn from_iter<I: IntoIterator<Item = Session<T>>>(sessions: I) -> Self {
        Self(sessions.into_iter().collect())
    }
}

/// Where a record went.
#[derive(Debug, Eq, PartialEq)]
pub struct Joined<T> {
    /// The contents of its session.
    pub contents: T,
    /// The contents of the sessions that it bridged, which are to be merged into those.
    pub absorbed: Vec<T>,
    /// Whether the session is new and ends before all others, and so needs a timer.
    pub is_earliest: bool,
}

impl<T: Copy> Sessions<T> {
    /// Adds a record whose own window is `start..end`. It is late, and gives `None`, only if that
    /// window has closed and touches no open session.
    #[inline]
    pub fn add(
        &mut self,
        (start, end): (Millis, Millis),
        has_closed: impl Fn(Millis) -> bool,
        new_contents: impl FnOnce() -> T,
    ) -> Option<Joined<T>> {
        // Open sessions do not overlap and end after the closed ones, so those touched are adjacent.
        let sessions = &mut self.0;
        let first = sessions.partition_point(|other| other.end < start || has_closed(other.end));
        let touched = sessions[first..].iter().take_while(|other| other.start <= end).count();
        if touched == 0 {
            if has_closed(end) {
                return None;
            }
            let contents = new_contents();
            sessions.insert(first, Session { start, end, contents });
            return Some(Joined { contents, absorbed: Vec::new(), is_earliest: first == 0 });
        }
        let end = end.max(sessions[first + touched - 1].end);
        let absorbed = match touched {
            1 => Vec::new(),
            _ => sessions.drain(first + 1..first + touched).map(|other| other.contents).collect(),
        };
        let session = &mut sessions[first];
        (session.start, session.end) = (session.start.min(start), end);
        Some(Joined { contents: session.contents, absorbed, is_earliest: false })
    }

    /// Removes the sessions that have closed.
    pub fn take_closed(
        &mut self,
        has_closed: impl Fn(Millis) -> bool,
    ) -> impl Iterator<Item = Session<T>> {
        let closed = self.0.partition_point(|session| has_closed(session.end));
        self.0.drain(..closed)
    }

    /// All sessions.
    pub fn as_slice(&self) -> &[Session<T>] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(sessions: &mut Sessions<i64>, time: i64, watermark: i64) -> Option<(i64, Vec<i64>)> {
        let joined = sessions.add((time, time + 10), |end| end - 1 <= watermark, || time)?;
        Some((joined.contents, joined.absorbed))
    }

    fn bounds(sessions: &Sessions<i64>) -> Vec<(i64, i64)> {
        sessions.as_slice().iter().map(|session| (session.start, session.end)).collect()
    }

    #[test]
    fn a_record_bridges_the_sessions_that_it_touches() {
        let mut sessions = Sessions::default();
        for time in [20, 0, 41] {
            assert_eq!(add(&mut sessions, time, -1), Some((time, vec![])));
        }
        assert_eq!(add(&mut sessions, 10, -1), Some((0, vec![20])));
        assert_eq!(bounds(&sessions), [(0, 30), (41, 51)]);
    }

    #[test]
    fn a_closed_session_merges_no_more_and_an_open_one_saves_a_late_record() {
        let mut sessions = Sessions::default();
        add(&mut sessions, 0, -1);
        assert_eq!(add(&mut sessions, 10, 9), Some((10, vec![])));
        assert_eq!(add(&mut sessions, 1, 15), Some((10, vec![])));
        assert_eq!(add(&mut sessions, -20, 15), None);
        assert_eq!(bounds(&sessions), [(0, 10), (1, 20)]);
        assert_eq!(sessions.take_closed(|end| end <= 16).count(), 1);
    }
}
