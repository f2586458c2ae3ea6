//! The words that have a meaning of their own.
//!
//! sqlparser gets to see only these as keywords, which hides other databases' clauses from it.
//! Flink reserves many more words; taking those as names breaks no script that Flink runs.

use sqlparser::keywords::Keyword;
use sqlparser::keywords::Keyword::*;
use sqlparser::tokenizer::Token;

/// Words that need backticks to be names.
#[rustfmt::skip]
const RESERVED: &[Keyword] = &[
    ALL, AND, AS, BETWEEN, BY, CASE, CROSS, DISTINCT, ELSE, END, EXCEPT, FETCH, FROM, FULL, GROUP,
    HAVING, IN, INNER, INTERSECT, IS, JOIN, LATERAL, LEFT, LIKE, LIMIT, NATURAL, NOT, NULL, OFFSET,
    ON, OR, ORDER, OUTER, OVER, PARTITION, QUALIFY, RIGHT, SELECT, TABLE, THEN, UNION, USING,
    VALUES, WHEN, WHERE, WINDOW, WITH,
];

/// Words that are keywords only within some clause of a query.
#[rustfmt::skip]
const CONTEXTUAL: &[Keyword] = &[
    ANY, ASC, CUBE, CURRENT, DESC, FILTER, FIRST, FOLLOWING, FOR, GROUPING, IGNORE, LAST, NEXT,
    NULLS, OF, ONLY, ORDINALITY, PRECEDING, RANGE, RECURSIVE, RESPECT, ROLLUP, ROW, ROWS, SETS,
    SOME, SYSTEM_TIME, UNBOUNDED, WITHIN,
];

/// Words of statements that are worth suggesting.
const STATEMENT_WORDS: &str = "BEGIN COMMENT CREATE DATABASE DROP ENFORCED EXECUTE EXISTS INSERT \
    INTERVAL INTO KEY PRIMARY RESET STATEMENT TEMPORARY VIEW WATERMARK";

pub(super) fn is_reserved(keyword: Keyword) -> bool {
    RESERVED.contains(&keyword)
}

pub(super) fn is_keyword(keyword: Keyword) -> bool {
    is_reserved(keyword) || CONTEXTUAL.contains(&keyword)
}

/// Whether `token` can be the name of a table or column.
pub(super) fn is_name(token: &Token) -> bool {
    matches!(token, Token::Word(word) if !is_reserved(word.keyword))
}

/// The text of a word that is not in backticks.
pub(super) fn bare_word(token: &Token) -> Option<&str> {
    match token {
        Token::Word(word) if word.quote_style.is_none() => Some(&word.value),
        _ => None,
    }
}

/// Whether `token` is one of the space-separated `words`, in any case.
pub(super) fn is_one_of(token: &Token, words: &str) -> bool {
    bare_word(token).is_some_and(|found| words.split(' ').any(|w| w.eq_ignore_ascii_case(found)))
}

/// The keyword from which `token` is one slip of the finger away.
pub(super) fn misspelt(token: &Token) -> Option<String> {
    let word = bare_word(token).filter(|word| word.len() > 2)?.to_uppercase();
    let of_queries = RESERVED.iter().chain(CONTEXTUAL).map(|keyword| format!("{keyword:?}"));
    let (distance, nearest) = of_queries
        .chain(STATEMENT_WORDS.split(' ').map(str::to_owned))
        .filter(|keyword| keyword.len() > 3)
        .map(|keyword| (strsim::osa_distance(&word, &keyword), keyword))
        .min()?;
    (distance == 1).then_some(nearest)
}
