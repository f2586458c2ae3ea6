//! The `raw` format: each line is the text of the table's only column.

use arrow::array::ArrayRef;
use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{Changes, SqlType, TableShape, text};

use super::spell::or_null;
use super::{Decoder, Format, Input, LineEnds, Stop, explain, is_utf8};
use crate::column::ColumnBuilder;

#[derive(Clone, Copy)]
pub(super) struct Raw {
    /// Whether the query needs the text, and not only the number of lines.
    is_read: bool,
}

impl Raw {
    pub(super) fn new(
        table: &TableShape,
        projection: &[usize],
        options: &mut Options,
    ) -> Result<Self> {
        options.choice("raw.charset", &[("UTF-8", ())])?;
        if !matches!(&table.columns[..], [only] if only.ty.is_text()) {
            return Err(Error::unsupported("the raw format for anything but one column of text")
                .at(options.place("format")));
        }
        Ok(Self { is_read: !projection.is_empty() })
    }
}

impl Format for Raw {
    fn decoder(&self) -> Box<dyn Decoder<Changes>> {
        Box::new(*self)
    }

    fn lines<'a>(&'a self, columns: &'a [ArrayRef]) -> text::Writer<'a> {
        let write = or_null(&columns[0], "", text::printer(&columns[0], &SqlType::STRING));
        Box::new(move |row, out| {
            write(row, out);
            out.push('\n');
        })
    }
}

impl Decoder<Changes> for Raw {
    fn decode(&mut self, input: Input) -> Result<(Changes, usize), Stop> {
        let Input { bytes, starts, is_last, .. } = input;
        let mut column = self.is_read.then(|| ColumnBuilder::new(&SqlType::STRING));
        let (mut start, mut rows) = (starts.start, 0);
        while start < starts.end {
            let end = LineEnds::Lf.next_line(&bytes[start..]).map(|length| start + length);
            let end = end.or(is_last.then_some(bytes.len())).ok_or(Stop::Incomplete(start))?;
            if let Some(column) = &mut column {
                let line = &bytes[start..end];
                let line = line.strip_suffix(b"\n").unwrap_or(line);
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                if !is_utf8(line) {
                    return Err(Stop::Bad(start, explain::not_utf8(line)));
                }
                column.push_slice(&bytes, start..start + line.len());
            }
            (start, rows) = (end, rows + 1);
        }
        // SAFETY: inputs are short enough and stay unchanged, and each line was checked for UTF-8.
        let changes = unsafe { ColumnBuilder::finish(Vec::from_iter(column), rows, bytes) };
        Ok((changes.map_err(|error| Stop::Bad(start, error))?, start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{TestTable, assert_mentions};

    #[test]
    fn takes_each_line_as_it_is() {
        let table = TestTable::new(&[SqlType::STRING]).with("format", "raw");
        for step in [1, 3, 100] {
            let rows = table.read_in_steps(b"a, \"b\r\n\n  c", step).unwrap();
            assert_eq!(rows, ["a, \"b", "", "  c"]);
        }
        assert_mentions(&table.error(b"a\nb\xff\n"), &["line 2", "UTF-8"]);
        let numbers = TestTable::new(&[SqlType::Int]).with("format", "raw");
        assert_mentions(&numbers.error(""), &["one column of text"]);
    }
}
