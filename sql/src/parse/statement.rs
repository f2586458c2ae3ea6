//! Scripts, and the statements that are not about the catalog.

use sqlparser::ast::{self, Ident};
use sqlparser::tokenizer::{Location, Token, TokenWithSpan};
use tidelink_runtime::{Error, Place, Result};

use super::keywords::is_one_of;
use super::reader::Reader;
use super::{Ddl, Hint, ddl, dialect, hints, span_place, tokens};

/// A statement and where it begins.
#[derive(Clone, Debug)]
pub(crate) struct Located {
    pub statement: Statement,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// `place` is that of the key.
    Set {
        key: String,
        value: String,
        place: Place,
    },
    /// Resets one key, or all.
    Reset(Option<String>),
    Ddl(Ddl),
    /// One INSERT, or those of a statement set.
    Insert(Vec<Insert>),
    Query(Box<ast::Query>),
}

#[derive(Clone, Debug)]
pub(crate) struct Insert {
    pub table: Vec<Ident>,
    pub hints: Vec<Hint>,
    /// The columns and values in `PARTITION (a = 1)`.
    pub partition: Vec<(Ident, ast::Expr)>,
    /// Empty if no columns are listed.
    pub columns: Vec<Ident>,
    pub query: Box<ast::Query>,
    pub on_conflict: Option<OnConflict>,
    pub place: Place,
}

/// What `ON CONFLICT DO` says about different rows with the same primary key.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum OnConflict {
    Error,
    Nothing,
    Deduplicate,
}

/// The first words of Flink's statements that we do not run.
#[rustfmt::skip]
const REFUSED: &[&str] = &[
    "ADD JAR", "ALTER", "ANALYZE", "CALL", "CLEAR", "COMPILE", "DELETE", "DESC", "DESCRIBE",
    "EXECUTE PLAN", "EXIT", "EXPLAIN", "HELP", "LOAD MODULE", "MERGE", "QUIT", "REMOVE JAR",
    "REPLACE TABLE", "SHOW", "STOP JOB", "TRUNCATE", "UNLOAD MODULE", "UPDATE", "UPSERT",
    "USE MODULES",
];

/// The tokens between two semicolons, from the first that means something.
struct Piece<'a> {
    tokens: &'a [TokenWithSpan],
    place: Place,
}

/// Parses all statements of a script.
pub(crate) fn parse_script(text: &str) -> Result<Vec<Located>> {
    parse_each(text)?.into_iter().collect()
}

/// The same, but it goes on after a statement that is at fault, and after such an INSERT of a set.
pub(crate) fn parse_each(text: &str) -> Result<Vec<Result<Located>>> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let tokens = tokens::tokenize(text, Location::new(1, 1))?;
    let mut pieces = tokens.split(|token| token.token == Token::SemiColon).filter_map(Piece::new);
    let mut statements = Vec::new();
    while let Some(piece) = pieces.next() {
        let statement = if piece.after("SET").is_some() || piece.after("RESET").is_some() {
            setting(&piece)
        } else if let Some(first) = piece.statement_set() {
            let members = Piece::new(first).into_iter().chain(&mut pieces);
            statement_set(members, piece.place, |error| statements.push(Err(error)))
        } else {
            piece.parse(|reader| statement(reader, piece.place))
        };
        statements.push(statement.map(|statement| Located { statement, place: piece.place }));
    }
    Ok(statements)
}

impl<'a> Piece<'a> {
    fn new(tokens: &'a [TokenWithSpan]) -> Option<Self> {
        let start = tokens.iter().position(|token| !matches!(token.token, Token::Whitespace(_)))?;
        Some(Self { tokens: &tokens[start..], place: span_place(tokens[start].span)? })
    }

    /// The tokens after `phrase`, if the piece begins with it.
    fn after(&self, phrase: &str) -> Option<&'a [TokenWithSpan]> {
        phrase.split(' ').try_fold(self.tokens, |tokens, word| {
            let (first, rest) = Self::new(tokens)?.tokens.split_first()?;
            is_one_of(&first.token, word).then_some(rest)
        })
    }

    /// The tokens after the opening words of a statement set.
    fn statement_set(&self) -> Option<&'a [TokenWithSpan]> {
        let openings =
            ["EXECUTE STATEMENT SET BEGIN", "STATEMENT SET BEGIN", "BEGIN STATEMENT SET"];
        openings.iter().find_map(|opening| self.after(opening))
    }

    fn parse<T>(&self, read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        // Before the rewrites, which know nothing of these statements' syntax.
        if let Some(phrase) = REFUSED.iter().find(|phrase| self.after(phrase).is_some()) {
            return Err(Error::unsupported(phrase).at(self.place));
        }
        let tokens = tokens::prepare(self.tokens)?;
        dialect::parse(tokens.clone(), read)
            .map_err(|error| error_in_subquery(&tokens, &error).unwrap_or(error).at(self.place))
    }
}

/// The error of the innermost faulty subquery around `error`. When a subquery in FROM is faulty,
/// sqlparser tries to read it as a join, and reports only what is wrong with that.
fn error_in_subquery(tokens: &[TokenWithSpan], error: &Error) -> Option<Error> {
    let culprit = tokens.iter().position(|token| span_place(token.span) == error.place())?;
    let mut subqueries = Vec::new();
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.token {
            Token::LParen => open.push(index),
            Token::RParen => subqueries.extend(open.pop().map(|start| start..index + 1)),
            _ => {}
        }
    }
    subqueries.extend(open.into_iter().rev().map(|start| start..tokens.len()));
    subqueries.retain(|range| {
        tokens
            .get(range.start + 1)
            .is_some_and(|first| is_one_of(&first.token, tokens::QUERY_START))
    });
    let around = subqueries.iter().find(|range| range.contains(&culprit))?;
    let mut inside = subqueries.iter().filter(|range| around.contains(&range.start));
    inside.find_map(|range| {
        dialect::parse(tokens[range.clone()].to_vec(), |r| r.parenthesized(Reader::query)).err()
    })
}

fn statement(reader: &mut Reader, place: Place) -> Result<Statement> {
    if let Some(ddl) = ddl::read(reader, place)? {
        return Ok(Statement::Ddl(ddl));
    }
    reader.eat("EXECUTE");
    if reader.at("INSERT") {
        Ok(Statement::Insert(vec![insert(reader, place)?]))
    } else if reader.at_query() || *reader.peek(0) == Token::LParen {
        reader.query().map(Statement::Query)
    } else {
        Err(reader.expected("a statement"))
    }
}

fn statement_set<'a>(
    pieces: impl Iterator<Item = Piece<'a>>,
    place: Place,
    mut report: impl FnMut(Error),
) -> Result<Statement> {
    let mut inserts = Vec::new();
    for (number, piece) in pieces.enumerate() {
        if piece.after("END").is_none() {
            inserts.extend(piece.parse(|reader| insert(reader, piece.place)).map_err(&mut report));
        } else if number == 0 {
            return Err(Error::invalid("the statement set has no INSERT").at(place));
        } else {
            piece.parse(|reader| reader.expect("END"))?;
            return Ok(Statement::Insert(inserts));
        }
    }
    Err(Error::invalid("the statement set has no END").at(place))
}

fn insert(reader: &mut Reader, place: Place) -> Result<Insert> {
    reader.refuse("", &["INSERT OVERWRITE"])?;
    reader.expect("INSERT INTO")?;
    let table = reader.path()?;
    let has_hints = *reader.peek(1) == Token::LParen && reader.eat("WITH");
    let hints = if has_hints { reader.parenthesized(hints::read)? } else { Vec::new() };
    let mut partition = Vec::new();
    if reader.eat("PARTITION") {
        let value = |reader: &mut Reader| {
            let name = reader.name()?;
            reader.expect_token(Token::Eq)?;
            Ok((name, reader.expr()?))
        };
        partition = reader.parenthesized(|reader| reader.list(value))?;
    }
    let has_columns = *reader.peek(0) == Token::LParen && super::keywords::is_name(reader.peek(1));
    let columns = if has_columns { reader.names()? } else { Vec::new() };
    let query = reader.query()?;
    let mut on_conflict = None;
    if reader.eat("ON CONFLICT") {
        reader.expect("DO")?;
        on_conflict = Some(match reader.expect_any(&["ERROR", "NOTHING", "DEDUPLICATE"])? {
            "ERROR" => OnConflict::Error,
            "NOTHING" => OnConflict::Nothing,
            _ => OnConflict::Deduplicate,
        });
    }
    Ok(Insert { table, hints, partition, columns, query, on_conflict, place })
}

/// SET or RESET. Keys and values without quotes are not SQL, so this works on the raw tokens.
fn setting(piece: &Piece) -> Result<Statement> {
    let rest = Piece::new(&piece.tokens[1..]);
    if piece.after("RESET").is_some() {
        return Ok(Statement::Reset(rest.map(|key| setting_text(key.tokens)).transpose()?));
    }
    let Some(Piece { tokens, place }) = rest else {
        return Err(Error::unsupported("listing the settings with SET").at(piece.place));
    };
    let malformed = || Error::invalid("syntax error: expected SET 'key' = 'value'").at(place);
    let equals = tokens.iter().position(|token| token.token == Token::Eq).ok_or_else(malformed)?;
    let value = Piece::new(&tokens[equals + 1..]).ok_or_else(malformed)?;
    let key = setting_text(&tokens[..equals])?;
    Ok(Statement::Set { key, value: setting_text(value.tokens)?, place })
}

fn setting_text(tokens: &[TokenWithSpan]) -> Result<String> {
    let is_quoted = |token: &TokenWithSpan| {
        matches!(token.token, Token::SingleQuotedString(_) | Token::DoubleQuotedString(_))
    };
    if tokens.iter().any(is_quoted) {
        return dialect::parse(tokens::prepare(tokens)?, |reader| reader.string());
    }
    let text = tokens.iter().map(|token| match &token.token {
        Token::Whitespace(_) => " ".to_owned(),
        token => token.to_string(),
    });
    Ok(text.collect::<String>().trim().to_owned())
}
