//! What sqlparser needs to know about Flink's SQL, and the way into our expression grammar.

use std::cell::RefCell;

use sqlparser::ast::Expr;
use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::TokenWithSpan;
use tidelink_runtime::{Error, Result};

use super::reader::Reader;
use super::{keywords, operands, operators, tokens};

/// Parses all of `tokens` with `read`.
pub(super) fn parse<T>(
    tokens: Vec<TokenWithSpan>,
    read: impl FnOnce(&mut Reader) -> Result<T>,
) -> Result<T> {
    let dialect = Flink::default();
    // One pair of parentheses takes up to three of sqlparser's levels.
    let parser = Parser::new(&dialect).with_recursion_limit(4 * tokens::MAX_NESTING);
    let mut parser = parser.with_tokens_with_locations(tokens);
    let mut reader = Reader::new(&mut parser);
    let parsed = read(&mut reader).and_then(|parsed| reader.expect_end().map(|()| parsed));
    parsed.map_err(|error| dialect.failure.take().unwrap_or(error))
}

#[derive(Debug, Default)]
pub(super) struct Flink {
    /// The first error in an expression. sqlparser's own errors hold nothing but text.
    failure: RefCell<Option<Error>>,
}

impl Flink {
    /// Keeps `error`, and unwinds with the only error after which sqlparser does not backtrack.
    fn abort(&self, error: Error) -> ParserError {
        self.failure.borrow_mut().get_or_insert(error);
        ParserError::RecursionLimitExceeded
    }
}

impl Dialect for Flink {
    fn is_identifier_start(&self, ch: char) -> bool {
        ch.is_alphabetic() || ch == '_' || ch == '$'
    }

    fn is_identifier_part(&self, ch: char) -> bool {
        self.is_identifier_start(ch) || ch.is_numeric()
    }

    fn is_delimited_identifier_start(&self, ch: char) -> bool {
        ch == '`'
    }

    fn is_column_alias(&self, keyword: &Keyword, _: &mut Parser) -> bool {
        !keywords::is_reserved(*keyword)
    }

    fn is_table_alias(&self, keyword: &Keyword, _: &mut Parser) -> bool {
        !keywords::is_reserved(*keyword)
    }

    fn supports_comment_optimizer_hint(&self) -> bool {
        true
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn supports_group_by_expr(&self) -> bool {
        true
    }

    fn supports_string_escape_constant(&self) -> bool {
        true
    }

    fn supports_table_versioning(&self) -> bool {
        true
    }

    fn supports_unicode_string_literal(&self) -> bool {
        true
    }

    fn supports_window_function_null_treatment_arg(&self) -> bool {
        true
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Result<Expr, ParserError>> {
        Some(operands::operand(&mut Reader::new(parser)).map_err(|error| self.abort(error)))
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Result<u8, ParserError>> {
        let [first, second] = parser.peek_tokens_ref();
        Some(Ok(operators::precedence(&first.token, &second.token)))
    }

    fn parse_infix(
        &self,
        parser: &mut Parser,
        left: &Expr,
        _precedence: u8,
    ) -> Option<Result<Expr, ParserError>> {
        let predicate = operators::predicate(&mut Reader::new(parser), left);
        predicate.map_err(|error| self.abort(error)).transpose()
    }
}
