//! Matches arguments against a function's accepted forms.
//!
//! The forms are text, so that one declaration serves the check, its error and the manual.
//! `|` separates forms, `?` marks an argument that may be left out, and `...` one that repeats.

use crate::SqlType::{self, *};

/// The types to which arguments are cast, under the first of `forms` that accepts them.
pub(super) fn parameters(forms: &str, args: &[&SqlType]) -> Option<Vec<SqlType>> {
    forms.split(" | ").find_map(|form| {
        let kinds: Vec<_> = form.split(", ").filter(|kind| !kind.is_empty()).collect();
        let required = kinds.iter().filter(|kind| !kind.contains('?')).count();
        let repeated = kinds.last().filter(|kind| kind.ends_with("..."));
        let params = args.iter().enumerate().map(|(index, ty)| {
            parameter(kinds.get(index).or(repeated)?.trim_end_matches(['?', '.']), ty)
        });
        params.collect::<Option<Vec<_>>>().filter(|params| params.len() >= required)
    })
}

/// The type as which an argument of type `ty` is passed for a parameter of this kind.
fn parameter(kind: &str, ty: &SqlType) -> Option<SqlType> {
    let keep = |accepted: bool, of_null| {
        if *ty == Null { Some(of_null) } else { accepted.then(|| ty.clone()) }
    };
    let convert = |accepted: bool, to| (accepted || *ty == Null).then_some(to);
    match kind {
        "any" => Some(ty.clone()),
        "boolean" => keep(*ty == Boolean, Boolean),
        "text" | "keyword" => keep(ty.is_text(), SqlType::STRING),
        "bytes" => keep(ty.is_binary(), SqlType::BYTES),
        "int" => convert(ty.is_integer(), Int),
        "bigint" => convert(ty.is_integer(), BigInt),
        "double" => convert(ty.is_numeric(), Double),
        "number" => keep(ty.is_numeric(), Int),
        "timestamp" => keep(ty.is_timestamp(), Timestamp(3)),
        "temporal" => keep(ty.is_timestamp() || matches!(ty, Date | Time(_)), Timestamp(3)),
        "interval" => keep(matches!(ty, IntervalMonths | IntervalMillis), IntervalMillis),
        "array" => keep(matches!(ty, Array(_)), Array(Null.into())),
        "map" => matches!(ty, Map(..) | Multiset(_)).then(|| ty.clone()),
        "row" => matches!(ty, Row(_)).then(|| ty.clone()),
        _ => unreachable!("`{kind}` is not a kind of parameter"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_may_have_optional_and_repeated_arguments() {
        let forms = "text, int? | double, double...";
        assert_eq!(parameters(forms, &[&Char(1)]), Some(vec![Char(1)]));
        assert_eq!(parameters(forms, &[&Null, &BigInt]), Some(vec![SqlType::STRING, Int]));
        assert_eq!(parameters(forms, &[&Int, &Int, &Float]), Some(vec![Double; 3]));
        assert_eq!(parameters(forms, &[&Int]), None);
        assert_eq!(parameters(forms, &[&Char(1), &Int, &Int]), None);
        assert_eq!(parameters("", &[]), Some(vec![]));
    }
}
