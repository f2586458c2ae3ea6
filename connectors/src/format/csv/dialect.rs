//! The `csv.*` options.

use tidelink_runtime::{Error, Options, Result};

/// How a table's CSV is written, and what to do about bad rows.
#[derive(Clone, Debug)]
pub(super) struct Dialect {
    // These three are ASCII, so cutting at them keeps UTF-8 valid. None is a line break.
    pub(super) delimiter: u8,
    pub(super) quote: Option<u8>,
    pub(super) escape: Option<u8>,
    pub(super) element_delimiter: String,
    pub(super) null_literal: Option<String>,
    pub(super) empty_is_null: bool,
    pub(super) comments: bool,
    pub(super) trim_spaces: bool,
    pub(super) ignore_errors: bool,
    pub(super) ignore_extra_fields: bool,
    pub(super) allow_trailing_delimiter: bool,
    pub(super) fail_on_missing_fields: bool,
    /// Whether files begin with the columns' names. `None` if the table does not say.
    pub(super) header: Option<bool>,
    /// How many lines come before the header or the first record.
    pub(super) skipped_lines: usize,
}

impl Dialect {
    pub(super) fn new(options: &mut Options) -> Result<Self> {
        let delimiter = character(options, "csv.field-delimiter")?.unwrap_or(b',');
        let escape = character(options, "csv.escape-character")?;
        let unquoted = options.flag("csv.disable-quote-character")?.unwrap_or(false);
        let quote = match character(options, "csv.quote-character")? {
            Some(_) if unquoted => {
                return Err(Error::invalid(
                    "'csv.quote-character' cannot be set together with 'csv.disable-quote-character'",
                )
                .at(options.place("csv.quote-character")));
            }
            quote => (!unquoted).then_some(quote.unwrap_or(b'"')),
        };
        if [quote, escape].contains(&Some(delimiter)) {
            return Err(Error::invalid(
                "'csv.field-delimiter' must differ from the quote and escape characters",
            )
            .at(options.place("csv.field-delimiter")));
        }
        let element_delimiter =
            options.parsed("csv.array-element-delimiter", "some text", |text| {
                (!text.is_empty()).then(|| text.to_owned())
            })?;
        // Flink's writer of files pays no heed to this one either.
        options.flag("csv.write-bigdecimal-in-scientific-notation")?;
        let null_literal = options.text("csv.null-literal");
        let header = options.flag("csv.header")?;
        let skipped_lines = options.number("csv.skip-lines", 0..=1_000_000)?.unwrap_or(0);
        let mut flag = |key, default| options.flag(key).map(|value| value.unwrap_or(default));
        Ok(Self {
            delimiter,
            quote,
            // A doubled quote stands for one anyway.
            escape: escape.filter(|_| escape != quote),
            element_delimiter: element_delimiter.unwrap_or_else(|| ";".into()),
            null_literal,
            header,
            skipped_lines,
            empty_is_null: flag("csv.empty-string-as-null", false)?,
            comments: flag("csv.allow-comments", false)?,
            trim_spaces: flag("csv.trim-spaces", false)?,
            ignore_errors: flag("csv.ignore-parse-errors", false)?,
            ignore_extra_fields: flag("csv.ignore-trailing-unmappable", false)?,
            allow_trailing_delimiter: flag("csv.allow-trailing-comma", true)?,
            fail_on_missing_fields: flag("csv.fail-on-missing-columns", false)?,
        })
    }

    /// Whether any text stands for NULL.
    pub(super) fn has_nulls(&self) -> bool {
        self.empty_is_null || self.null_literal.is_some()
    }

    #[inline]
    pub(super) fn is_null(&self, field: &[u8]) -> bool {
        (self.empty_is_null && field.is_empty())
            || self.null_literal.as_ref().is_some_and(|literal| literal.as_bytes() == field)
    }
}

/// Reads one character, which may be written as a Java escape such as `\t` or `\u0001`.
fn character(options: &mut Options, key: &str) -> Result<Option<u8>> {
    options.parsed(key, "one ASCII character other than a line break", |text| {
        let byte = match text.as_bytes() {
            [byte] | [b'\\', byte @ (b'\\' | b'"' | b'\'')] => *byte,
            b"\\t" => b'\t',
            b"\\b" => 0x08,
            b"\\f" => 0x0c,
            [b'\\', b'u', _, _, _, _] => u8::from_str_radix(&text[2..], 16).ok()?,
            [b'\\', ..] => u8::from_str_radix(&text[1..], 8).ok()?,
            _ => return None,
        };
        (byte.is_ascii() && !matches!(byte, b'\n' | b'\r')).then_some(byte)
    })
}
