//! A decimal as a term of clingo: `_decimal(F,"D")` is `F + 0.D`, so `-2.25` is `_decimal(-3,"75")`.
//!
//! `D` does not end in 0, and a decimal without a fraction is an integer. So equal values are
//! equal terms, and the pairs `(F,"D")` and `(N,"")` are ordered by value. No digit is lost.

use std::borrow::Cow;

use las_syntax::{Name, Term, TermKind};

pub const DECIMAL_FUNCTION: &str = "_decimal";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Decimal {
    pub floor: i32,
    /// The digits of the value minus `floor`, without trailing zeros.
    pub fraction: Name,
}

impl Decimal {
    /// `None` if `text` is not a decimal, or its floor does not fit in 32 bits.
    pub fn parse(text: &str) -> Option<Decimal> {
        let (whole, fraction) = split_decimal(text)?;
        let (whole, fraction) = (whole.parse::<i32>().ok()?, fraction.trim_end_matches('0'));
        Some(match text.starts_with('-') && !fraction.is_empty() {
            true => Decimal {
                floor: whole.checked_sub(1)?,
                fraction: complement_digits(fraction).into(),
            },
            false => Decimal { floor: whole, fraction: fraction.into() },
        })
    }

    /// The value of a decimal literal, as written or encoded.
    pub fn from_term(term: &Term) -> Option<Decimal> {
        match &term.kind {
            TermKind::Decimal(text) => Decimal::parse(text),
            TermKind::Function(name, arguments) if name == DECIMAL_FUNCTION => {
                let [floor, Term { kind: TermKind::String(fraction), .. }] = &arguments[..] else {
                    return None;
                };
                Some(Decimal { floor: floor.as_integer()?, fraction: fraction.clone() })
            }
            _ => None,
        }
    }

    pub fn to_term(&self) -> Term {
        let floor = Term::integer(self.floor);
        if self.fraction.is_empty() {
            return floor;
        }
        Term::function(DECIMAL_FUNCTION, [floor, Term::string(self.fraction.clone())])
    }
}

/// The signed whole part and the fraction of a text such as `-2.50`.
pub(super) fn split_decimal(text: &str) -> Option<(&str, &str)> {
    let (whole, fraction) = text.split_once('.')?;
    (is_digits(whole.strip_prefix('-').unwrap_or(whole)) && is_digits(fraction))
        .then_some((whole, fraction))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits of `1 - 0.fraction`. `fraction` must not end in 0.
fn complement_digits(fraction: &str) -> String {
    let digit = |(index, byte): (usize, u8)| {
        char::from(b'9' - (byte - b'0') + u8::from(index + 1 == fraction.len()))
    };
    fraction.bytes().enumerate().map(digit).collect()
}

/// Replaces `term` with its encoding, if it is a decimal literal.
pub(super) fn encode_decimal(term: &mut Term) {
    if let TermKind::Decimal(text) = &term.kind
        && let Some(decimal) = Decimal::parse(text)
    {
        term.kind = decimal.to_term().kind;
    }
}

/// Replaces each encoded decimal in printed terms with its literal, such as `2.5`.
pub fn decode_decimals(text: &str) -> Cow<'_, str> {
    let (mut decoded, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(DECIMAL_FUNCTION) {
        let is_suffix = text[..start].ends_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
        let arguments = &text[start + DECIMAL_FUNCTION.len()..];
        if let Some((literal, rest)) = decode_arguments(arguments).filter(|_| !is_suffix) {
            decoded.extend([&text[copied..start], &literal]);
            copied = text.len() - rest.len();
        }
    }
    if copied == 0 { text.into() } else { (decoded + &text[copied..]).into() }
}

/// The literal for the `(F,"D")` at the start of `text`, and the rest of `text`.
fn decode_arguments(text: &str) -> Option<(String, &str)> {
    let (floor, rest) = text.strip_prefix('(')?.split_once(',')?;
    let (fraction, rest) = rest.strip_prefix('"')?.split_once("\")")?;
    if !is_digits(fraction) || fraction.ends_with('0') {
        return None;
    }
    let literal = match floor.parse::<i32>().ok()? {
        floor @ 0.. => format!("{floor}.{fraction}"),
        floor => format!("-{}.{}", -(floor + 1), complement_digits(fraction)),
    };
    Some((literal, rest))
}
