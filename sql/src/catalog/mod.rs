//! The tables and views of a session, in memory.
//!
//! There is one catalog, with any number of databases. A temporary object hides a permanent one of
//! the same name, and needs no database to live in.

mod table;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sqlparser::ast::{self, Ident};
use tidelink_runtime::{Error, Result};
use tidelink_table::functions::Session;

pub(crate) use self::table::{ColumnDefinition, TableDefinition, Watermark};
use crate::parse::{CreateTable, Ddl, ObjectKind, ident_place};

const CATALOG: &str = "default_catalog";
const DEFAULT_DATABASE: &str = "default_database";

/// What a name in FROM or INSERT INTO refers to.
#[derive(Clone, Debug)]
pub(crate) enum Relation {
    Table(Arc<TableDefinition>),
    View(Arc<ViewDefinition>),
}

#[derive(Debug)]
pub(crate) struct ViewDefinition {
    /// Empty if the query's own names hold.
    pub columns: Vec<Ident>,
    pub query: Box<ast::Query>,
    /// The current database when the view was created, in which its query's names are resolved.
    pub database: String,
}

impl Relation {
    fn kind(&self) -> ObjectKind {
        match self {
            Self::Table(_) => ObjectKind::Table,
            Self::View(_) => ObjectKind::View,
        }
    }
}

/// The full name of a table or view.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
struct Path {
    database: String,
    name: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    current_database: String,
    databases: BTreeSet<String>,
    permanent: BTreeMap<Path, Relation>,
    temporary: BTreeMap<Path, Relation>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            current_database: DEFAULT_DATABASE.to_owned(),
            databases: [DEFAULT_DATABASE.to_owned()].into(),
            permanent: BTreeMap::new(),
            temporary: BTreeMap::new(),
        }
    }
}

impl Catalog {
    pub fn current_database(&self) -> &str {
        &self.current_database
    }

    /// Finds a table or view. A name of one part is in `current_database`.
    pub fn lookup(&self, name: &[Ident], current_database: &str) -> Result<Relation> {
        let path = path(name, current_database)?;
        if let Some(relation) = self.temporary.get(&path).or_else(|| self.permanent.get(&path)) {
            return Ok(relation.clone());
        }
        if let [.., database, _] = name {
            self.check_database(database)?;
        }
        Err(self.unknown("table", name, &path))
    }

    /// Runs a statement. If it fails, nothing has changed.
    pub fn apply(&mut self, ddl: Ddl, session: &Session) -> Result<()> {
        match ddl {
            Ddl::CreateTable(table) => self.create_table(*table, session),
            Ddl::CreateView { name, temporary, if_not_exists, columns, query } => {
                table::check_distinct(columns.iter(), "the view")?;
                let database = self.current_database.clone();
                let view = ViewDefinition { columns, query, database };
                self.create(&name, Relation::View(Arc::new(view)), temporary, if_not_exists)
            }
            Ddl::Drop { kind, name, temporary, if_exists } => {
                self.drop_relation(kind, &name, temporary, if_exists)
            }
            Ddl::CreateDatabase { name, if_not_exists } => {
                let name = database_name(&name)?;
                let is_new = self.databases.insert(name.value.clone());
                if is_new || if_not_exists {
                    Ok(())
                } else {
                    Err(fault("database", name, "already exists"))
                }
            }
            Ddl::DropDatabase { name, if_exists, cascade } => {
                self.drop_database(database_name(&name)?, if_exists, cascade)
            }
            Ddl::UseCatalog(name) => check_catalog(&name),
            Ddl::UseDatabase(name) => {
                let name = database_name(&name)?;
                self.check_database(name)?;
                self.current_database.clone_from(&name.value);
                Ok(())
            }
        }
    }

    fn create_table(&mut self, table: CreateTable, session: &Session) -> Result<()> {
        let base = match &table.like {
            None => None,
            Some(like) => match self.lookup(&like.table, &self.current_database)? {
                Relation::Table(base) => Some(base),
                Relation::View(_) => {
                    return Err(fault("view", last(&like.table)?, "is no table for LIKE to copy"));
                }
            },
        };
        let definition =
            table::define(&last(&table.name)?.value, &table, base.as_deref(), session)?;
        let relation = Relation::Table(Arc::new(definition));
        self.create(&table.name, relation, table.temporary, table.if_not_exists)
    }

    fn create(
        &mut self,
        name: &[Ident],
        relation: Relation,
        temporary: bool,
        if_not_exists: bool,
    ) -> Result<()> {
        let path = path(name, &self.current_database)?;
        if let ([.., database, _], false) = (name, temporary) {
            self.check_database(database)?;
        }
        let relations = if temporary { &mut self.temporary } else { &mut self.permanent };
        match relations.get(&path) {
            Some(old) if !if_not_exists => {
                Err(fault(noun(old.kind(), temporary), last(name)?, "already exists"))
            }
            _ => {
                relations.entry(path).or_insert(relation);
                Ok(())
            }
        }
    }

    fn drop_relation(
        &mut self,
        kind: ObjectKind,
        name: &[Ident],
        temporary: bool,
        if_exists: bool,
    ) -> Result<()> {
        let path = path(name, &self.current_database)?;
        if let Some(hiding) = self.temporary.get(&path).filter(|_| !temporary) {
            return Err(fault(noun(hiding.kind(), true), last(name)?, "is in the way")
                .with_hint("drop it first, with DROP TEMPORARY"));
        }
        let relations = if temporary { &mut self.temporary } else { &mut self.permanent };
        match relations.get(&path).map(Relation::kind) {
            Some(found) if found == kind => {
                relations.remove(&path);
                Ok(())
            }
            _ if if_exists => Ok(()),
            Some(found) => {
                let problem = format!("is not a {}", noun(kind, false));
                Err(fault(noun(found, temporary), last(name)?, &problem))
            }
            None => Err(self.unknown(noun(kind, temporary), name, &path)),
        }
    }

    fn drop_database(&mut self, name: &Ident, if_exists: bool, cascade: bool) -> Result<()> {
        if !if_exists {
            self.check_database(name)?;
        }
        if name.value == self.current_database {
            return Err(fault("database", name, "is in use").with_hint("USE another one first"));
        }
        if !cascade && self.permanent.keys().any(|path| path.database == name.value) {
            return Err(fault("database", name, "is not empty").with_hint("add CASCADE"));
        }
        self.permanent.retain(|path, _| path.database != name.value);
        self.databases.remove(&name.value);
        Ok(())
    }

    fn check_database(&self, name: &Ident) -> Result<()> {
        if self.databases.contains(&name.value) {
            return Ok(());
        }
        Err(Error::invalid(format_args!("unknown database `{}`", name.value))
            .at(ident_place(name))
            .suggesting(&name.value, &self.databases))
    }

    /// Suggests a near name in the same database, or else the same name in another.
    fn unknown(&self, noun: &str, name: &[Ident], path: &Path) -> Error {
        let others = || self.temporary.keys().chain(self.permanent.keys()).filter(|o| *o != path);
        let mut error = Error::invalid(format_args!("unknown {noun} `{}`", path.name));
        if let Some(Path { database, name }) = others().find(|other| other.name == path.name) {
            error = error.with_hint(format_args!("did you mean `{database}`.`{name}`?"));
        }
        let neighbours = others().filter(|other| other.database == path.database);
        error
            .suggesting(&path.name, neighbours.map(|other| &other.name))
            .at(name.last().and_then(ident_place))
    }
}

fn path(name: &[Ident], current_database: &str) -> Result<Path> {
    let database = match name.split_last() {
        Some((_, qualifier @ [_, ..])) => &database_name(qualifier)?.value,
        _ => current_database,
    };
    Ok(Path { database: database.to_owned(), name: last(name)?.value.clone() })
}

fn database_name(name: &[Ident]) -> Result<&Ident> {
    match name {
        [database] => Ok(database),
        [catalog, database] => check_catalog(catalog).map(|()| database),
        _ => {
            Err(Error::invalid("the name has too many parts")
                .at(name.first().and_then(ident_place)))
        }
    }
}

fn check_catalog(name: &Ident) -> Result<()> {
    if name.value == CATALOG {
        return Ok(());
    }
    Err(Error::invalid(format_args!("unknown catalog `{}`", name.value))
        .at(ident_place(name))
        .suggesting(&name.value, [CATALOG]))
}

fn last(name: &[Ident]) -> Result<&Ident> {
    name.last().ok_or_else(|| Error::internal("a name has no parts"))
}

fn noun(kind: ObjectKind, temporary: bool) -> &'static str {
    match (kind, temporary) {
        (ObjectKind::Table, false) => "table",
        (ObjectKind::Table, true) => "temporary table",
        (ObjectKind::View, false) => "view",
        (ObjectKind::View, true) => "temporary view",
    }
}

/// An error such as "table `t` already exists", at the name.
fn fault(noun: &str, name: &Ident, problem: &str) -> Error {
    Error::invalid(format_args!("{noun} `{}` {problem}", name.value)).at(ident_place(name))
}
