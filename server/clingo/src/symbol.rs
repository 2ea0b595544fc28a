//! Ground terms, interned by clingo for the life of the process.

use std::cell::Cell;
use std::cmp::Ordering;
use std::ffi::{CStr, c_char};
use std::{fmt, ptr};

use clingo_sys::*;

use crate::error::{Error, assert_success, check_status, to_c_string};
use crate::with_symbol_lock;

/// A ground term, ordered by clingo's `<`. Its hash differs between runs, so no result may depend
/// on the iteration order of a hash table of symbols.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(pub(crate) clingo_symbol_t);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Infimum,
    Number,
    String,
    /// Also a constant or a tuple.
    Function,
    Supremum,
}

/// An interned function name, compared by address. The name of a tuple is empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identifier(*const c_char);

// SAFETY: interned strings are immutable and never freed.
unsafe impl Send for Identifier {}
unsafe impl Sync for Identifier {}

impl Identifier {
    pub fn new(name: &str) -> Identifier {
        let name = to_c_string(name).expect("a name contains no NUL");
        let mut interned = ptr::null();
        // SAFETY: clingo copies the name.
        assert_success(with_symbol_lock(|| unsafe {
            clingo_add_string(name.as_ptr(), &mut interned)
        }));
        Identifier(interned)
    }

    pub fn as_str(self) -> &'static str {
        // SAFETY: the pointer is to an interned string.
        unsafe { read_interned_string(self.0) }
    }
}

/// # Safety
/// `text` must come from clingo's table of strings.
unsafe fn read_interned_string(text: *const c_char) -> &'static str {
    unsafe { CStr::from_ptr(text) }.to_str().expect("clingo only gets UTF-8")
}

// SAFETY, for each call below: a `Symbol` always comes from clingo, which never frees one, and
// each accessor is called only after the symbol's kind is checked.
impl Symbol {
    pub fn from_number(number: i32) -> Symbol {
        let mut symbol = 0;
        unsafe { clingo_symbol_create_number(number, &mut symbol) };
        Symbol(symbol)
    }

    pub fn from_string(text: &str) -> Result<Symbol, Error> {
        let mut symbol = 0;
        let text = to_c_string(text)?;
        check_status(with_symbol_lock(|| unsafe {
            clingo_symbol_create_string(text.as_ptr(), &mut symbol)
        }))?;
        Ok(Symbol(symbol))
    }

    /// `negated` is classical negation.
    pub fn function(name: Identifier, arguments: &[Symbol], negated: bool) -> Symbol {
        const CACHE_BITS: u32 = 12;
        thread_local! {
            /// Joins build the same few terms repeatedly. This cache avoids taking the global lock
            /// for them.
            static CACHE: Box<[Cell<Option<Symbol>>]> = vec![Cell::new(None); 1 << CACHE_BITS].into();
        }
        let mix_hash = |hash: u64, word: u64| {
            (hash.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let hash = arguments
            .iter()
            .fold(mix_hash(0, name.0.addr() as u64), |hash, it| mix_hash(hash, it.0));
        CACHE.with(|cache| {
            let slot = &cache[(hash >> (u64::BITS - CACHE_BITS)) as usize];
            let is_match = |it: &Symbol| {
                it.arguments() == arguments && it.name() == Some(name) && it.is_negated() == negated
            };
            slot.get().filter(is_match).unwrap_or_else(|| {
                let (start, mut symbol) = (arguments.as_ptr().cast(), 0);
                assert_success(with_symbol_lock(|| unsafe {
                    clingo_symbol_create_function(
                        name.0,
                        start,
                        arguments.len(),
                        !negated,
                        &mut symbol,
                    )
                }));
                slot.set(Some(Symbol(symbol)));
                Symbol(symbol)
            })
        })
    }

    pub fn infimum() -> Symbol {
        let mut symbol = 0;
        unsafe { clingo_symbol_create_infimum(&mut symbol) };
        Symbol(symbol)
    }

    pub fn supremum() -> Symbol {
        let mut symbol = 0;
        unsafe { clingo_symbol_create_supremum(&mut symbol) };
        Symbol(symbol)
    }

    pub fn kind(self) -> SymbolKind {
        #[allow(non_upper_case_globals, reason = "the names are those of the C header")]
        match unsafe { clingo_symbol_type(self.0) } as clingo_symbol_type_e {
            clingo_symbol_type_e_clingo_symbol_type_number => SymbolKind::Number,
            clingo_symbol_type_e_clingo_symbol_type_string => SymbolKind::String,
            clingo_symbol_type_e_clingo_symbol_type_function => SymbolKind::Function,
            clingo_symbol_type_e_clingo_symbol_type_infimum => SymbolKind::Infimum,
            _ => SymbolKind::Supremum,
        }
    }

    pub fn as_number(self) -> Option<i32> {
        (self.kind() == SymbolKind::Number).then(|| {
            let mut number = 0;
            assert_success(unsafe { clingo_symbol_number(self.0, &mut number) });
            number
        })
    }

    pub fn as_string(self) -> Option<&'static str> {
        (self.kind() == SymbolKind::String).then(|| {
            let mut text = ptr::null();
            assert_success(unsafe { clingo_symbol_string(self.0, &mut text) });
            unsafe { read_interned_string(text) }
        })
    }

    /// The name of a function, constant or tuple.
    pub fn name(self) -> Option<Identifier> {
        (self.kind() == SymbolKind::Function).then(|| {
            let mut name = ptr::null();
            assert_success(unsafe { clingo_symbol_name(self.0, &mut name) });
            Identifier(name)
        })
    }

    /// Empty for anything but a function or tuple.
    pub fn arguments(self) -> &'static [Symbol] {
        if self.kind() != SymbolKind::Function {
            return &[];
        }
        let (mut start, mut length) = (ptr::null(), 0);
        assert_success(unsafe { clingo_symbol_arguments(self.0, &mut start, &mut length) });
        unsafe { crate::slice_from_c(start.cast(), length) }
    }

    /// Whether this is a classically negated function.
    pub fn is_negated(self) -> bool {
        let mut negated = false;
        if self.kind() == SymbolKind::Function {
            assert_success(unsafe { clingo_symbol_is_negative(self.0, &mut negated) });
        }
        negated
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        if self == other {
            Ordering::Equal
        // SAFETY: both symbols come from clingo.
        } else if unsafe { clingo_symbol_is_less_than(self.0, other.0) } {
            Ordering::Less
        } else {
            Ordering::Greater
        }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(number) = self.as_number() {
            return number.fmt(formatter);
        }
        let mut size = 0;
        // SAFETY: the buffer has the size that clingo reports, including the final NUL.
        assert_success(unsafe { clingo_symbol_to_string_size(self.0, &mut size) });
        let mut text = vec![0u8; size];
        assert_success(unsafe { clingo_symbol_to_string(self.0, text.as_mut_ptr().cast(), size) });
        formatter.write_str(&String::from_utf8_lossy(&text[..size - 1]))
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl fmt::Debug for Identifier {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
