//! The statements that change the catalog.

use sqlparser::ast::{Expr, Ident, Query};
use sqlparser::tokenizer::Token;
use tidelink_runtime::{Error, Options, Place, Result};
use tidelink_table::SqlType;

use super::reader::Reader;
use super::types;

#[derive(Clone, Debug)]
pub(crate) enum Ddl {
    CreateTable(Box<CreateTable>),
    CreateView {
        name: Vec<Ident>,
        temporary: bool,
        if_not_exists: bool,
        columns: Vec<Ident>,
        query: Box<Query>,
    },
    CreateDatabase {
        name: Vec<Ident>,
        if_not_exists: bool,
    },
    Drop {
        kind: ObjectKind,
        name: Vec<Ident>,
        temporary: bool,
        if_exists: bool,
    },
    DropDatabase {
        name: Vec<Ident>,
        if_exists: bool,
        cascade: bool,
    },
    UseCatalog(Ident),
    UseDatabase(Vec<Ident>),
}

impl Ddl {
    /// The query and the column names of a new view.
    pub(crate) fn view_query(&self) -> Option<(&Query, &[Ident])> {
        match self {
            Self::CreateView { query, columns, .. } => Some((query, columns)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum ObjectKind {
    Table,
    View,
}

/// CREATE TABLE as written.
#[derive(Clone, Debug)]
pub(crate) struct CreateTable {
    pub name: Vec<Ident>,
    pub temporary: bool,
    pub if_not_exists: bool,
    pub columns: Vec<(Ident, ColumnBody)>,
    pub watermark: Option<(Ident, Expr)>,
    pub primary_key: Vec<Ident>,
    pub partitioned_by: Vec<Ident>,
    pub options: Options,
    pub like: Option<Like>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum ColumnBody {
    Stored { ty: SqlType, nullable: bool },
    Metadata { ty: SqlType, key: String, is_virtual: bool },
    Computed(Box<Expr>),
}

/// The table to copy from, and how each of its parts meets the new table's.
#[derive(Clone, Debug)]
pub(crate) struct Like {
    pub table: Vec<Ident>,
    pub constraints: Merge,
    pub generated: Merge,
    pub metadata: Merge,
    pub options: Merge,
    pub partitions: Merge,
    pub watermarks: Merge,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Merge {
    /// Copy, and fail on a clash.
    Including,
    Excluding,
    /// Copy, and let the new table win a clash.
    Overwriting,
}

const REFUSED_OBJECTS: &[&str] = &[
    "CATALOG",
    "CONNECTION",
    "FUNCTION",
    "MATERIALIZED TABLE",
    "MODEL",
    "OR ALTER",
    "OR REPLACE",
    "SYSTEM FUNCTION",
];

/// Reads CREATE, DROP or USE if one comes next.
pub(super) fn read(reader: &mut Reader, place: Place) -> Result<Option<Ddl>> {
    let verb = match reader.eat_any(&["CREATE", "DROP", "USE CATALOG", "USE"]) {
        None => return Ok(None),
        Some("USE CATALOG") => return Ok(Some(Ddl::UseCatalog(reader.name()?))),
        Some("USE") => return Ok(Some(Ddl::UseDatabase(reader.path()?))),
        Some(verb) => verb,
    };
    let temporary = reader.eat("TEMPORARY");
    reader.refuse(&format!("{verb} "), REFUSED_OBJECTS)?;
    let objects: &[_] = if temporary { &["TABLE", "VIEW"] } else { &["TABLE", "VIEW", "DATABASE"] };
    let object = reader.expect_any(objects)?;
    let lenient = reader.eat(if verb == "CREATE" { "IF NOT EXISTS" } else { "IF EXISTS" });
    let name = reader.path()?;
    Ok(Some(match (verb, object) {
        ("CREATE", "TABLE") => {
            let mut table = CreateTable {
                name,
                temporary,
                if_not_exists: lenient,
                columns: Vec::new(),
                watermark: None,
                primary_key: Vec::new(),
                partitioned_by: Vec::new(),
                options: Options::default(),
                like: None,
                place,
            };
            table.read_body(reader)?;
            Ddl::CreateTable(Box::new(table))
        }
        ("CREATE", "VIEW") => {
            let has_columns = *reader.peek(0) == Token::LParen;
            let columns = if has_columns { reader.names()? } else { Vec::new() };
            skip_comment(reader)?;
            reader.expect("AS")?;
            let query = reader.query()?;
            Ddl::CreateView { name, temporary, if_not_exists: lenient, columns, query }
        }
        ("CREATE", _) => {
            skip_comment(reader)?;
            // Free-form properties, which mean nothing to Flink's in-memory catalog either.
            options(reader)?;
            Ddl::CreateDatabase { name, if_not_exists: lenient }
        }
        (_, "DATABASE") => {
            let cascade = reader.eat_any(&["CASCADE", "RESTRICT"]) == Some("CASCADE");
            Ddl::DropDatabase { name, if_exists: lenient, cascade }
        }
        _ => {
            let kind = if object == "TABLE" { ObjectKind::Table } else { ObjectKind::View };
            Ddl::Drop { kind, name, temporary, if_exists: lenient }
        }
    }))
}

impl CreateTable {
    fn read_body(&mut self, reader: &mut Reader) -> Result<()> {
        if *reader.peek(0) == Token::LParen {
            reader.parenthesized(|reader| reader.list(|reader| self.read_element(reader)))?;
        }
        skip_comment(reader)?;
        reader.refuse("", &["DISTRIBUTED BY", "DISTRIBUTED INTO"])?;
        if reader.eat("PARTITIONED BY") {
            self.partitioned_by = reader.names()?;
        }
        self.options = options(reader)?;
        reader.refuse("CREATE TABLE ", &["AS"])?;
        self.like = reader.eat("LIKE").then(|| like(reader)).transpose()?;
        Ok(())
    }

    fn read_element(&mut self, reader: &mut Reader) -> Result<()> {
        let place = reader.place();
        if reader.eat("WATERMARK FOR") {
            let column = reader.name()?;
            if *reader.peek(0) == Token::Period {
                return Err(Error::invalid("a watermark cannot be for a nested field").at(place));
            }
            reader.expect("AS")?;
            return match self.watermark.replace((column, reader.expr()?)) {
                Some(_) => Err(Error::invalid("a table can have only one watermark").at(place)),
                None => Ok(()),
            };
        }
        if self.read_primary_key(reader, None)? {
            return Ok(());
        }
        let name = reader.name()?;
        let body = if reader.eat("AS") {
            ColumnBody::Computed(Box::new(reader.expr()?))
        } else {
            let (ty, nullable) = types::read(reader)?;
            if reader.eat("METADATA") {
                let key = if reader.eat("FROM") { reader.string()? } else { name.value.clone() };
                ColumnBody::Metadata { ty, key, is_virtual: reader.eat("VIRTUAL") }
            } else {
                self.read_primary_key(reader, Some(&name))?;
                ColumnBody::Stored { ty, nullable }
            }
        };
        self.columns.push((name, body));
        skip_comment(reader)
    }

    /// Reads the table's constraint, or that of `column`, if one comes next.
    fn read_primary_key(&mut self, reader: &mut Reader, column: Option<&Ident>) -> Result<bool> {
        let place = reader.place();
        let is_named = reader.eat("CONSTRAINT");
        if is_named {
            reader.name()?;
        }
        reader.refuse("the constraint ", &["UNIQUE"])?;
        if !is_named && !reader.at("PRIMARY") {
            return Ok(false);
        }
        reader.expect("PRIMARY KEY")?;
        if !self.primary_key.is_empty() {
            return Err(Error::invalid("a table can have only one primary key").at(place));
        }
        self.primary_key = column.map_or_else(|| reader.names(), |name| Ok(vec![name.clone()]))?;
        if !reader.eat("NOT ENFORCED") {
            return Err(Error::invalid("a PRIMARY KEY must be declared NOT ENFORCED").at(place));
        }
        Ok(true)
    }
}

fn skip_comment(reader: &mut Reader) -> Result<()> {
    reader.eat("COMMENT").then(|| reader.string()).transpose().map(drop)
}

/// Reads `WITH ('key' = 'value', ...)` if it comes next.
fn options(reader: &mut Reader) -> Result<Options> {
    let mut options = Options::default();
    let option = |reader: &mut Reader| {
        let place = reader.place();
        let key = reader.string()?;
        reader.expect_token(Token::Eq)?;
        options.set(key, reader.string()?, place);
        Ok(())
    };
    if reader.eat("WITH") {
        reader.parenthesized(|reader| match reader.peek(0) {
            Token::RParen => Ok(()),
            _ => reader.list(option).map(drop),
        })?;
    }
    Ok(options)
}

fn like(reader: &mut Reader) -> Result<Like> {
    const OVERWRITABLE: [&str; 4] = ["GENERATED", "METADATA", "OPTIONS", "WATERMARKS"];
    const OTHERS: [&str; 4] = ["ALL", "CONSTRAINTS", "DISTRIBUTION", "PARTITIONS"];
    let table = reader.path()?;
    let mut choices: Vec<(&str, Merge)> = Vec::new();
    if reader.eat_token(Token::LParen) {
        while !reader.eat_token(Token::RParen) {
            let place = reader.place();
            let merge = match reader.expect_any(&["INCLUDING", "EXCLUDING", "OVERWRITING"])? {
                "INCLUDING" => Merge::Including,
                "EXCLUDING" => Merge::Excluding,
                _ => Merge::Overwriting,
            };
            let part = match merge {
                Merge::Overwriting => reader.expect_any(&OVERWRITABLE)?,
                _ => reader.expect_any(&[OVERWRITABLE, OTHERS].concat())?,
            };
            if choices.iter().any(|(other, _)| *other == part) {
                return Err(Error::invalid(format_args!("LIKE names {part} twice")).at(place));
            }
            choices.push((part, merge));
        }
    }
    let chosen = |part| choices.iter().find(|(other, _)| *other == part).map(|(_, merge)| *merge);
    let merge = |part, default| chosen(part).or(chosen("ALL")).unwrap_or(default);
    Ok(Like {
        table,
        constraints: merge("CONSTRAINTS", Merge::Including),
        generated: merge("GENERATED", Merge::Including),
        metadata: merge("METADATA", Merge::Including),
        options: merge("OPTIONS", Merge::Overwriting),
        partitions: merge("PARTITIONS", Merge::Including),
        watermarks: merge("WATERMARKS", Merge::Including),
    })
}
