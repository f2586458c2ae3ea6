//! Hands the fields of a row to serde.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use tidelink_runtime::{Error, Result};

use super::hints;
use super::row::{Row, column};
use crate::decode::explain::{excerpt, shortened};
use crate::typed::parser::Record;

/// Keeps a recursive type from overflowing the stack.
const MAX_DEPTH: usize = 128;

pub(in crate::typed) fn read<T: DeserializeOwned>(record: Record<'_>) -> Result<T> {
    let mut fields = record.fields.expect("a CSV record has fields");
    let value = T::deserialize(&mut fields).map_err(|fault| fields.explain(fault))?;
    fields.check_none_left().map(|()| value)
}

/// What the fields of `T` go by, aliases included, if it is a struct.
pub(in crate::typed) fn field_names<T: DeserializeOwned>() -> &'static [&'static str] {
    // A struct tells its names before it asks for the first field, which an empty row refuses.
    let row = Row::default();
    let mut fields = Fields::new(&row, None);
    let _ = T::deserialize(&mut fields);
    fields.names
}

#[derive(Debug)]
pub(in crate::typed) enum Fault {
    TooFewFields,
    NoColumn(&'static str),
    BadValue(String),
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewFields => f.write_str("too few fields"),
            Self::NoColumn(name) => write!(f, "the header has no column `{name}`"),
            Self::BadValue(cause) => f.write_str(&shortened(cause)),
        }
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::BadValue(cause.to_string())
    }

    fn missing_field(name: &'static str) -> Self {
        Self::NoColumn(name)
    }
}

pub(in crate::typed) struct Fields<'a> {
    row: &'a Row,
    header: Option<&'a Row>,
    /// How many fields were taken.
    taken: usize,
    /// The field that a fault would lie in.
    current: Option<usize>,
    /// Whether fields are being matched by name, so that each value is a single one.
    is_by_name: bool,
    depth: usize,
    /// The names of the outermost struct.
    names: &'static [&'static str],
}

impl<'a> Fields<'a> {
    pub(super) fn new(row: &'a Row, header: Option<&'a Row>) -> Self {
        Self { row, header, taken: 0, current: None, is_by_name: false, depth: 0, names: &[] }
    }

    fn explain(&self, fault: Fault) -> Error {
        let (error, line) = (Error::failed(&fault), excerpt(self.row.written.as_bytes()));
        match (&fault, self.current) {
            (Fault::TooFewFields, _) => Error::failed(format_args!(
                "{fault}: column {} is missing from {line}",
                self.taken + 1
            ))
            .with_hint("remove titles and totals; an empty field still needs its delimiter"),
            (Fault::BadValue(_), Some(index)) if self.row.get(index) == Some("") => {
                let hint = if self.row.iter().all(str::is_empty) {
                    "remove rows whose fields are all empty"
                } else {
                    "a field that may be empty must be an `Option`"
                };
                error.context(column(self.header, index)).with_hint(hint)
            }
            (Fault::BadValue(_), Some(index)) => error.context(column(self.header, index)),
            (Fault::BadValue(_), None) => Error::failed(format_args!("{fault} in {line}")),
            (Fault::NoColumn(name), _) => {
                let columns = self.header.into_iter().flat_map(Row::iter);
                error.suggesting(name, columns.filter(|column| !self.names.contains(column)))
            }
        }
    }

    fn check_none_left(&self) -> Result<()> {
        if self.taken == self.row.len() {
            return Ok(());
        }
        Err(hints::bad_width(self.row, self.taken, "as the record type has"))
    }

    fn take(&mut self) -> Result<&'a str, Fault> {
        let field = self.row.get(self.taken).ok_or(Fault::TooFewFields)?;
        (self.current, self.taken) = (Some(self.taken), self.taken + 1);
        Ok(field)
    }

    fn parse<V: FromStr>(&mut self, ty: &str) -> Result<V, Fault> {
        let field = self.take()?;
        field.trim_ascii().parse().map_err(|_| cannot_read(field, ty))
    }

    fn descend(&mut self) -> Result<(), Fault> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Fault::BadValue(format!("the record is nested over {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    fn check_may_nest(&mut self) -> Result<(), Fault> {
        if self.is_by_name {
            self.current = Some(self.taken);
            return Err(Fault::BadValue("one column cannot fill a struct, list or map".to_owned()));
        }
        self.descend()
    }

    fn by_position<V: Visitor<'a>>(&mut self, most: usize, visitor: V) -> Result<V::Value, Fault> {
        self.check_may_nest()?;
        let value = visitor.visit_seq(Elements { fields: self, left: most })?;
        self.depth -= 1;
        Ok(value)
    }

    fn by_name<V: Visitor<'a>>(&mut self, visitor: V) -> Result<V::Value, Fault> {
        self.check_may_nest()?;
        self.is_by_name = true;
        visitor.visit_map(self)
    }
}

fn cannot_read(field: &str, ty: &str) -> Fault {
    Fault::BadValue(format!("cannot read {} as {ty}", excerpt(field.as_bytes())))
}

macro_rules! numbers {
    ($($ty:ident $method:ident $visit:ident,)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.$visit(self.parse::<$ty>(stringify!($ty))?)
        }
    )*};
}

macro_rules! texts {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.visit_borrowed_str(self.take()?)
        }
    )*};
}

impl<'a> Deserializer<'a> for &mut Fields<'a> {
    type Error = Fault;

    numbers! {
        i8 deserialize_i8 visit_i8,
        i16 deserialize_i16 visit_i16,
        i32 deserialize_i32 visit_i32,
        i64 deserialize_i64 visit_i64,
        i128 deserialize_i128 visit_i128,
        u8 deserialize_u8 visit_u8,
        u16 deserialize_u16 visit_u16,
        u32 deserialize_u32 visit_u32,
        u64 deserialize_u64 visit_u64,
        u128 deserialize_u128 visit_u128,
        f32 deserialize_f32 visit_f32,
        f64 deserialize_f64 visit_f64,
    }

    texts!(deserialize_char deserialize_str deserialize_string deserialize_identifier);

    /// A type that does not say what it wants gets a number or a boolean only if no spelling is lost.
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let field = self.take()?;
        if let Ok(flag) = field.parse() {
            visitor.visit_bool(flag)
        } else if let Some(whole) = field.parse().ok().filter(|n: &i64| n.to_string() == field) {
            visitor.visit_i64(whole)
        } else if let Some(number) = field.parse().ok().filter(|n: &f64| format!("{n:?}") == field)
        {
            visitor.visit_f64(number)
        } else {
            visitor.visit_borrowed_str(field)
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.take()?.trim_ascii() {
            field if field.eq_ignore_ascii_case("true") => visitor.visit_bool(true),
            field if field.eq_ignore_ascii_case("false") => visitor.visit_bool(false),
            field => Err(cannot_read(field, "true or false")),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.take()?.as_bytes())
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.row.get(self.taken).is_none_or(str::is_empty) {
            self.take()?;
            return visitor.visit_none();
        }
        self.descend()?;
        let value = visitor.visit_some(&mut *self)?;
        self.depth -= 1;
        Ok(value)
    }

    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.take()?;
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.check_may_nest()?;
        let left = self.row.len() - self.taken;
        let value = visitor.visit_seq(Rest(Elements { fields: self, left }))?;
        self.depth -= 1;
        Ok(value)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.by_position(len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.by_position(len, visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.header.is_none() {
            self.current = None;
            return Err(Fault::BadValue("only a header can name the keys of a map".to_owned()));
        }
        self.by_name(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if self.depth == 0 {
            self.names = names;
        }
        match self.header {
            Some(_) => self.by_name(visitor),
            None => self.by_position(names.len(), visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.take()?))
    }
}

impl<'a> de::MapAccess<'a> for Fields<'a> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, key: K) -> Result<Option<K::Value>, Fault> {
        let name = self.header.and_then(|header| header.get(self.taken));
        self.current = name.map(|_| self.taken);
        name.map(|name| key.deserialize(BorrowedStrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, value: V) -> Result<V::Value, Fault> {
        value.deserialize(self)
    }
}

/// The parts of a struct or tuple, which must all be there.
struct Elements<'f, 'a> {
    fields: &'f mut Fields<'a>,
    left: usize,
}

impl<'a> de::SeqAccess<'a> for Elements<'_, 'a> {
    type Error = Fault;

    fn next_element_seed<E: DeserializeSeed<'a>>(
        &mut self,
        element: E,
    ) -> Result<Option<E::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        element.deserialize(&mut *self.fields).map(Some)
    }
}

/// The elements of a list, which ends with the row.
struct Rest<'f, 'a>(Elements<'f, 'a>);

impl<'a> de::SeqAccess<'a> for Rest<'_, 'a> {
    type Error = Fault;

    fn next_element_seed<E: DeserializeSeed<'a>>(
        &mut self,
        element: E,
    ) -> Result<Option<E::Value>, Fault> {
        let Fields { row, taken, .. } = self.0.fields;
        if *taken == row.len() { Ok(None) } else { self.0.next_element_seed(element) }
    }
}
