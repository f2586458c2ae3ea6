//! Reads the lines of a `print` sink, and folds them into the rows that they amount to.

use std::collections::BTreeMap;

/// The kind and the fields of each line like `2> +I[a, b]`. Other lines are skipped.
pub fn changes(output: &str) -> impl Iterator<Item = (&str, &str)> {
    output.split('\n').filter_map(|line| {
        let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let change = after_number.strip_prefix("> ").unwrap_or(line);
        let (kind, row) = change.strip_suffix(']')?.split_once('[')?;
        ["+I", "+U", "-U", "-D"].contains(&kind).then_some((kind, row))
    })
}

/// The rows in their order, if all are inserts.
pub fn appended(output: &str) -> Result<Vec<&str>, String> {
    let insert = |(kind, row)| match kind {
        "+I" => Ok(row),
        _ => Err(format!("only +I is allowed, got {kind}[{row}]")),
    };
    changes(output).map(insert).collect()
}

/// The rows that remain, sorted, once each retraction has cancelled an equal row.
pub fn retracted(output: &str) -> Result<Vec<&str>, String> {
    let mut counts = BTreeMap::<_, isize>::new();
    for (kind, row) in changes(output) {
        *counts.entry(row).or_default() += if kind.starts_with('+') { 1 } else { -1 };
    }
    let mut rows = Vec::new();
    for (row, count) in counts {
        let count = usize::try_from(count)
            .map_err(|_| format!("[{row}] was retracted more often than added"))?;
        rows.extend(std::iter::repeat_n(row, count));
    }
    Ok(rows)
}

/// The last row of each key that was not cleared. `key` holds positions of fields, from 0.
pub fn upserted<'a>(output: &'a str, key: &[usize]) -> Vec<&'a str> {
    let mut table = BTreeMap::new();
    for (kind, row) in changes(output) {
        let key: Vec<_> = key.iter().map(|&field| row.split(", ").nth(field)).collect();
        if kind.starts_with('+') {
            table.insert(key, row);
        } else {
            table.remove(&key);
        }
    }
    table.into_values().collect()
}

/// The rows of an insert-only output, sorted.
#[track_caller]
pub fn rows(output: &str) -> Vec<&str> {
    let mut rows = appended(output).unwrap();
    rows.sort_unstable();
    rows
}
