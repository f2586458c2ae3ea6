//! Which step of the watermark fires a timer.

use tidelink_runtime::Millis;

/// The watermarks before and after the step that reaches `time`, on the way from `from` to `limit`.
/// A timer that is overdue waits for the next step. Without `steps` the way is one step.
pub(crate) fn step_reaching(
    steps: &[Millis],
    time: Millis,
    (from, limit): (Millis, Millis),
) -> Option<(Millis, Millis)> {
    if limit <= from || limit < time {
        return None;
    }
    let (before, after) = steps.split_at(steps.partition_point(|step| *step < time.max(from + 1)));
    let previous = before.last().map_or(from, |step| from.max(*step));
    Some((previous, after.first().map_or(limit, |step| limit.min(*step))))
}

/// Orders the firings of one step by their times.
pub(crate) fn rank(time: Millis) -> u64 {
    (time ^ Millis::MIN) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_step_that_reaches_a_timer() {
        let step = |time, way| step_reaching(&[5, 10, 20, 30], time, way);
        assert_eq!(step(11, (5, 30)), Some((10, 20)));
        assert_eq!(step(20, (5, 30)), Some((10, 20)));
        assert_eq!(step(3, (10, 30)), Some((10, 20)), "overdue");
        assert_eq!(step(3, (10, 10)), None);
        assert_eq!(step(21, (5, 20)), None);
        assert_eq!(step(31, (5, Millis::MAX)), Some((30, Millis::MAX)));
        assert_eq!(step_reaching(&[], 7, (5, 30)), Some((5, 30)));
    }
}
