//! Exact parsing of numbers in spreadsheet formats.

use serde::{Deserialize, Serialize};

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];
/// Thousands separators that are valid with either decimal mark.
const GROUP_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
/// Further digits are dropped; they exceed the precision of clingo's integers.
const MAX_SIGNIFICAND: i64 = 10_i64.pow(17);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// `digits × 10^exponent`, where `digits` does not end in 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    digits: i64,
    exponent: i32,
}

impl Number {
    pub fn from_text(text: &str, mark: DecimalMark) -> Option<Number> {
        let (decimal, grouping) = match mark {
            DecimalMark::Point => ('.', ','),
            DecimalMark::Comma => (',', '.'),
        };
        let (text, is_negative) = strip_sign(strip_currency(text));
        let text = strip_currency(text);
        let (text, percent) = text.strip_suffix('%').map_or((text, 0), |it| (it.trim_end(), 2));
        let (text, power) = match text.split_once(['e', 'E']) {
            Some((text, power)) => (text, i32::from(power.parse::<i16>().ok()?)),
            None => (text, 0),
        };
        let (integer_part, fraction) = text.split_once(decimal).unwrap_or((text, ""));
        let is_separator = |it: char| it == grouping || GROUP_SEPARATORS.contains(&it);
        if integer_part.len() + fraction.len() == 0 || !is_grouped(integer_part, is_separator) {
            return None;
        }
        let mut number = Number { digits: 0, exponent: power - percent - fraction.len() as i32 };
        for character in
            integer_part.chars().filter(|it| !is_separator(*it)).chain(fraction.chars())
        {
            let digit = i64::from(character.to_digit(10)?);
            match number.digits < MAX_SIGNIFICAND {
                true => number.digits = number.digits * 10 + digit,
                false => number.exponent += 1,
            }
        }
        if number.digits == 0 {
            return Some(Number { digits: 0, exponent: 0 });
        }
        while number.digits % 10 == 0 {
            number = Number { digits: number.digits / 10, exponent: number.exponent + 1 };
        }
        Some(Number { digits: if is_negative { -number.digits } else { number.digits }, ..number })
    }

    pub fn count_decimals(self) -> i32 {
        (-self.exponent).max(0)
    }

    /// Returns the maximum number of decimals with which the scaled value fits in nine digits, or
    /// `None` for zero.
    pub fn compute_max_decimals(self) -> Option<i32> {
        Some(8 - self.digits.abs().checked_ilog10()? as i32 - self.exponent)
    }

    /// Multiplies by `10^decimals`. Both rounding down and saturation preserve
    /// `value >= threshold`.
    pub fn to_scaled(self, decimals: i32) -> i32 {
        let shift = self.exponent.saturating_add(decimals);
        let (digits, factor) = (i128::from(self.digits), 10_i128.pow(shift.unsigned_abs().min(19)));
        let value = if shift < 0 { digits.div_euclid(factor) } else { digits * factor };
        value.clamp((-i32::MAX).into(), i32::MAX.into()) as i32
    }
}

fn strip_currency(text: &str) -> &str {
    text.trim_matches(CURRENCIES).trim()
}

/// Returns the unsigned text and whether it is negative. Accounting formats use parentheses or a
/// trailing minus sign.
fn strip_sign(text: &str) -> (&str, bool) {
    let strip_parentheses = || text.strip_prefix('(')?.strip_suffix(')');
    match text.strip_prefix(MINUS_SIGNS).or(text.strip_suffix('-')).or_else(strip_parentheses) {
        Some(rest) => (rest, true),
        None => (text.strip_prefix('+').unwrap_or(text), false),
    }
}

/// Whether the separators in `integer_part` form valid thousands or lakh groups.
fn is_grouped(integer_part: &str, is_separator: impl Fn(char) -> bool) -> bool {
    let mut groups = integer_part.split(is_separator);
    let first = groups.next().unwrap_or_default();
    let Some(last) = groups.next_back() else { return true };
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && groups.all(|group| (2..=3).contains(&group.len()))
}
