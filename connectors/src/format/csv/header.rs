//! What comes before a file's first record: titles and a header, declared or not.

use tidelink_runtime::Error;
use tidelink_table::{Column, SqlType};

use super::record::{Cursor, Fault};
use super::{Csv, hints};
use crate::format::explain::{self, excerpt};
use crate::format::{LineEnds, Stop};

/// How many records and bytes are searched for a header or a title that the table did not declare.
const LOOKED_AT: usize = 10;
const LOOKED_AT_BYTES: usize = 64 << 10;

/// A record that is not blank.
struct Line {
    start: usize,
    end: usize,
    fields: Vec<Vec<u8>>,
    fault: Option<Fault>,
}

/// Tells where the first record begins, and how the file's records are laid out if a header says so.
pub(super) fn read(
    table: &Csv,
    bytes: &[u8],
    mut start: usize,
    is_last: bool,
) -> Result<(usize, Option<Csv>), Stop> {
    for _ in 0..table.dialect.skipped_lines {
        let rest = &bytes[start..];
        let length = LineEnds::Any.next_line(rest).or(is_last.then_some(rest.len()));
        start += length.ok_or(Stop::Incomplete(start))?;
    }
    let (lines, wants_more) = first_lines(table, bytes, start, is_last);
    let has_header = table.dialect.header == Some(true);
    if wants_more && (bytes.len() < LOOKED_AT_BYTES || (has_header && lines.is_empty())) {
        return Err(Stop::Incomplete(start));
    }
    let Some(first) = lines.first() else { return Ok((start, None)) };
    let file = Opening { table, bytes, first, lines: &lines };
    let bad = |error| Stop::Bad(first.start, error);
    if has_header {
        return Ok((first.end, Some(file.layout().map_err(bad)?)));
    }
    // With ignored errors a header is a row, as in Flink, and jobs filter it out themselves.
    if table.dialect.header.is_none() && !table.dialect.ignore_errors {
        file.check_undeclared().map_err(bad)?;
    }
    Ok((start, None))
}

/// The first records, and whether more bytes would show more of them.
fn first_lines(table: &Csv, bytes: &[u8], start: usize, is_last: bool) -> (Vec<Line>, bool) {
    let dialect = &table.dialect;
    let mut cursor = Cursor { dialect, bytes, is_last, at: start };
    let (mut lines, mut raw, mut resolved) = (Vec::new(), Vec::new(), bytes.to_vec());
    while lines.len() < LOOKED_AT && (cursor.at < bytes.len() || !is_last) {
        let start = cursor.at;
        let fault = cursor.record(true, &mut raw).err();
        if fault == Some(Fault::Incomplete) {
            return (lines, true);
        }
        let ranges: Vec<_> = raw.iter().map(|raw| raw.resolve(dialect, &mut resolved)).collect();
        let fields: Vec<_> =
            ranges.into_iter().map(|range| resolved[range].trim_ascii().to_vec()).collect();
        if fault.is_some() || !fields.is_empty() {
            lines.push(Line { start, end: cursor.at, fields, fault });
        }
    }
    (lines, false)
}

/// Whether `field` is a column's name, give or take case, spaces and punctuation.
fn resembles(field: &[u8], name: &str) -> bool {
    let plain = |text: &str| -> String {
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let name = plain(name);
    !name.is_empty() && plain(&String::from_utf8_lossy(field)) == name
}

/// The start of a file.
struct Opening<'a> {
    table: &'a Csv,
    bytes: &'a [u8],
    first: &'a Line,
    /// From `first` on.
    lines: &'a [Line],
}

impl Opening<'_> {
    fn text(&self, line: &Line) -> &[u8] {
        self.bytes[line.start..line.end].trim_ascii_end()
    }

    /// Whether `line` names more than half of the columns. One word alone may well be data, and so
    /// may single letters.
    fn is_header(&self, line: &Line) -> bool {
        let columns = &self.table.columns;
        let is_named = |column: &&Column| line.fields.iter().any(|f| resembles(f, &column.name));
        let named = columns.iter().filter(|column| column.name.len() > 1).filter(is_named).count();
        named >= 2 && 2 * named > columns.len()
    }

    /// The option that skips all before `line`.
    fn skip_to(&self, line: &Line) -> String {
        format!("'csv.skip-lines' = '{}'", LineEnds::Any.count(&self.bytes[..line.start]))
    }

    fn check_undeclared(&self) -> Result<(), Error> {
        let first = self.first;
        let shown = excerpt(self.text(first));
        if self.is_header(first) {
            return Err(Error::failed(format_args!("{shown} looks like a header line"))
                .with_hint("set 'csv.header' = 'true', or 'false' if it is a row"));
        }
        let hint = if let Some(header) = self.lines.iter().find(|line| self.is_header(line)) {
            format!("set {} and 'csv.header' = 'true'", self.skip_to(header))
        } else if let Some(body) = self.line_after_title() {
            format!("set {}, or 'csv.header' = 'false' if it is a row", self.skip_to(body))
        } else {
            return Ok(());
        };
        Err(Error::failed(format_args!("{shown} looks like a title")).with_hint(hint))
    }

    /// The first row, if what stands before it has the shape of a title.
    fn line_after_title(&self) -> Option<&Line> {
        let (first, width) = (self.first, self.table.columns.len());
        let is_sparse =
            |line: &Line| line.fault.is_none() && line.fields.iter().skip(1).all(Vec::is_empty);
        let body = self.lines.iter().position(|line| !is_sparse(line));
        // Excel's way to name the delimiter.
        if matches!(self.text(first), [b's', b'e', b'p', b'=', _]) && width > 1 {
            return self.lines.get(1);
        }
        let (before, body) = (&self.lines[..body?], &self.lines[body?]);
        // A spreadsheet pads a title with empty fields, so it takes words and an empty row to tell.
        let is_padded_title = || {
            first.fields[0].contains(&b' ') && before.iter().any(|line| line.fields[0].is_empty())
        };
        let is_title = !before.is_empty() && (first.fields.len() == 1 || is_padded_title());
        (is_title && body.fields.len() == width).then_some(body)
    }

    /// The table, for records whose fields the first line names.
    fn layout(&self) -> Result<Csv, Error> {
        let Self { table, first, .. } = *self;
        if let Some(fault) = first.fault {
            return Err(hints::bad_quoting(table, fault, first.fields.len(), self.text(first)));
        }
        let other = |name: &Vec<u8>| Column::new(String::from_utf8_lossy(name), SqlType::STRING);
        let mut columns: Vec<_> = first.fields.iter().map(other).collect();
        let mut fields: Vec<usize> = Vec::new();
        for column in &table.columns {
            let field = self.field_of(&column.name)?;
            columns[field] = column.clone();
            fields.push(field);
        }
        Ok(Csv {
            skips_blank_lines: table.skips_blank_lines || columns.len() > 1,
            columns,
            projection: table.projection.iter().map(|&column| fields[column]).collect(),
            ..table.clone()
        })
    }

    /// The field with this name or, failing that, with one like it that is no other column's.
    fn field_of(&self, name: &str) -> Result<usize, Error> {
        let fields = &self.first.fields;
        let is_taken = |field: &[u8]| self.table.columns.iter().any(|c| c.name.as_bytes() == field);
        let mut found: Vec<_> =
            (0..fields.len()).filter(|&at| fields[at] == name.as_bytes()).collect();
        if found.is_empty() {
            let suits = |field: &[u8]| resembles(field, name) && !is_taken(field);
            found.extend((0..fields.len()).filter(|&at| suits(&fields[at])));
        }
        let header = self.text(self.first);
        match found[..] {
            [field] => Ok(field),
            [] if str::from_utf8(header).is_err() => Err(explain::not_utf8(header)),
            [] => Err(self.missing(name)),
            _ => Err(Error::failed(format_args!(
                "the header {} names column `{name}` more than once",
                excerpt(header)
            ))),
        }
    }

    fn missing(&self, name: &str) -> Error {
        let header = self.text(self.first);
        let error =
            Error::failed(format_args!("the header {} has no column `{name}`", excerpt(header)));
        let names_it = |line: &&Line| line.fields.iter().any(|field| resembles(field, name));
        if let Some(later) = self.lines[1..].iter().find(names_it) {
            return error
                .with_hint(format_args!("if this is a title, set {}", self.skip_to(later)));
        }
        match hints::delimiter_hint(self.table, header) {
            Some(hint) => error.with_hint(hint),
            None => error
                .with_hint("with 'csv.header' = 'true' columns are matched by name")
                .suggesting(name, self.first.fields.iter().map(|f| String::from_utf8_lossy(f))),
        }
    }
}

#[cfg(test)]
mod tests {
    use tidelink_table::SqlType::{self, Int};

    use crate::testing::{TestTable, assert_mentions};

    fn table() -> TestTable {
        TestTable::new(&[Int, SqlType::STRING]).with("format", "csv")
    }

    fn texts() -> TestTable {
        TestTable::new(&[SqlType::STRING, SqlType::STRING, SqlType::STRING])
            .named(&["id", "item", "unit_price"])
            .with("format", "csv")
    }

    #[test]
    fn matches_columns_by_name_in_any_chunk() {
        let table = table().with("csv.header", "true").with("csv.skip-lines", "1");
        let content = "\u{feff}A \"title\r\n\r\n\" B \",\"x\ny\",a\r\np,,1\r\n\"q,\",,2";
        for step in [1, 2, 7, 100] {
            assert_eq!(table.read_in_steps(content.as_bytes(), step).unwrap(), ["1, p", "2, q,"]);
        }
        assert_eq!(table.reading(&[1]).rows(content), ["p", "q,"]);
        assert_eq!(table.rows("title\nb,a"), [""; 0]);
    }

    #[test]
    fn explains_a_header_that_does_not_fit() {
        let table = table().with("csv.header", "true");
        for (content, cause) in [
            ("a,c\n1,2\n", "no column `b`"),
            ("a;b\n1;2\n", "'csv.field-delimiter' = ';'"),
            ("Report,\n\na,b\n1,2\n", "'csv.skip-lines' = '2'"),
            ("a,b,a\n", "more than once"),
            ("a,b,c\n1,2\n", "line 2: expected 3 fields"),
            ("b,a\nx,y\n", "line 2: column 2 (`a`)"),
        ] {
            assert_mentions(&table.error(content), &[cause]);
        }
    }

    #[test]
    fn notices_what_was_not_declared_even_if_it_could_be_read() {
        for (content, option) in [
            ("ID,Item,Unit price\n1,2,3\n", "'csv.header' = 'true'"),
            ("Sales,,\nID,Item,Cost\n", "'csv.skip-lines' = '1' and 'csv.header'"),
            ("Sales\n\n1,2,3\n", "'csv.skip-lines' = '2'"),
            ("Sales in May,,\n,,\n1,2,3\n", "'csv.skip-lines' = '2'"),
            ("sep=,\n1,2,3\n", "'csv.skip-lines' = '1'"),
            ("x;1,5;y\n", "'csv.field-delimiter' = ';'"),
        ] {
            assert_mentions(&texts().reading(&[0]).error(content), &["line 1", option]);
        }
        assert_eq!(texts().with("csv.header", "false").rows("id,item,c\n"), ["id, item, c"]);
        assert_eq!(texts().rows("x,,\n,,\n1,2,3\n").len(), 3);
    }
}
