//! Converts the fields of one column into values.

use std::ops::Range;

use tidelink_table::SqlType;

use super::dialect::Dialect;
use super::split::Field;
use crate::column::ColumnBuilder;
use crate::format::is_utf8;
use crate::format::numbers::trimmed;
use crate::format::pattern::Patterns;
use crate::format::scalar::{Scalar, Spelling};

#[derive(Clone)]
pub(super) enum Reader {
    Scalar(Scalar),
    Array(Scalar),
    Row(Vec<Scalar>),
}

impl Reader {
    /// Gives `None` for a type that CSV cannot hold.
    pub(super) fn new(ty: &SqlType, patterns: &Patterns) -> Option<Self> {
        let scalar = |ty| Scalar::declared(ty, Spelling::Csv, patterns);
        match ty {
            SqlType::Array(element) => scalar(element).map(Self::Array),
            SqlType::Row(fields) => {
                fields.iter().map(|(_, ty)| scalar(ty)).collect::<Option<_>>().map(Self::Row)
            }
            _ => scalar(ty).map(Self::Scalar),
        }
    }

    pub(super) fn has_text(&self) -> bool {
        match self {
            Self::Scalar(scalar) | Self::Array(scalar) => matches!(scalar, Scalar::Text),
            Self::Row(scalars) => scalars.iter().any(|scalar| matches!(scalar, Scalar::Text)),
        }
    }

    /// Adds the values of `fields` to `out`, or tells where the first bad one is.
    pub(super) fn push_all(
        &mut self,
        dialect: &Dialect,
        input: &[u8],
        fields: &[Field],
        known_utf8: bool,
        out: &mut ColumnBuilder,
    ) -> Result<(), Range<usize>> {
        if !known_utf8 && self.has_text() {
            let is_bad = |field: &Field| field.range().is_some_and(|range| !is_utf8(&input[range]));
            if let Some(bad) = fields.iter().position(is_bad) {
                // As in Flink this is never ignored, because it means that the encoding is wrong.
                self.push_all(dialect, input, &fields[..bad], true, out)?;
                return fields[bad].range().map_or(Ok(()), Err);
            }
        }
        let mut column = Fields { dialect, input, fields, out };
        match *self {
            // The compiler makes a loop without a switch for each type that is spelled out here.
            Self::Scalar(Scalar::Text) => column.push_scalars(Scalar::Text),
            Self::Scalar(Scalar::Integer { max }) => column.push_scalars(Scalar::Integer { max }),
            Self::Scalar(Scalar::Timestamp(reader, _)) => {
                column.push_scalars(Scalar::Timestamp(reader, Spelling::Csv))
            }
            _ => column.push_each(|range, out| self.push(dialect, input, range, out)),
        }
    }

    fn push(
        &mut self,
        dialect: &Dialect,
        input: &[u8],
        range: Range<usize>,
        out: &mut ColumnBuilder,
    ) -> Option<()> {
        let mut parts = elements(dialect, input, range.clone());
        let push_part =
            |scalar: &mut Scalar, part: Option<Range<usize>>, out: &mut ColumnBuilder| {
                match part.filter(|part| !dialect.is_null(&input[part.clone()])) {
                    Some(part) if scalar.push(input, part.clone(), out).is_some() => {}
                    Some(_) if !dialect.ignore_errors => return None,
                    _ => out.push_null(),
                }
                Some(())
            };
        match self {
            Self::Scalar(scalar) => return scalar.push(input, range, out),
            Self::Array(scalar) => {
                parts.try_for_each(|part| push_part(scalar, Some(part), &mut out.children[0]))?;
            }
            Self::Row(_) if range.is_empty() => {
                out.push_null();
                return Some(());
            }
            Self::Row(scalars) => {
                if !dialect.ignore_errors
                    && elements(dialect, input, range).count() != scalars.len()
                {
                    return None;
                }
                for (scalar, child) in scalars.iter_mut().zip(&mut out.children) {
                    push_part(scalar, parts.next(), child)?;
                }
            }
        }
        out.push_nested();
        Some(())
    }
}

/// One column of a block, and where its values go.
struct Fields<'a> {
    dialect: &'a Dialect,
    input: &'a [u8],
    fields: &'a [Field],
    out: &'a mut ColumnBuilder,
}

impl Fields<'_> {
    #[inline(always)]
    fn push_scalars(&mut self, mut scalar: Scalar) -> Result<(), Range<usize>> {
        let input = self.input;
        self.push_each(
            #[inline(always)]
            |range, out| scalar.push(input, range, out),
        )
    }

    #[inline(always)]
    fn push_each(
        &mut self,
        mut push: impl FnMut(Range<usize>, &mut ColumnBuilder) -> Option<()>,
    ) -> Result<(), Range<usize>> {
        for field in self.fields {
            match field.range() {
                Some(range) if push(range.clone(), self.out).is_some() => {}
                Some(range) if !self.dialect.ignore_errors => return Err(range),
                _ => self.out.push_null(),
            }
        }
        Ok(())
    }
}

/// The elements of the array or row in `field`. An empty field has none.
fn elements<'a>(
    dialect: &'a Dialect,
    input: &'a [u8],
    field: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let delimiter = dialect.element_delimiter.as_bytes();
    let mut next = (!field.is_empty()).then_some(field.start);
    std::iter::from_fn(move || {
        let start = next?;
        let length =
            input[start..field.end].windows(delimiter.len()).position(|at| at == delimiter);
        next = length.map(|length| start + length + delimiter.len());
        let element = start..length.map_or(field.end, |length| start + length);
        Some(if dialect.trim_spaces { trimmed(input, element) } else { element })
    })
}
