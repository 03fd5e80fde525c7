//! What the generated harness needs in order to spell a Rust snippet's results.
#![allow(warnings)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::AtomicI64;

pub static CASE: AtomicI64 = AtomicI64::new(0);

extern "C" {
    fn benchbot_write(text: *const u8, length: usize);
}

pub trait Spell {
    fn spell(&self) -> String;
}

macro_rules! spell {
    ($(<$($generic:ident),*> $kind:ty),+ => |$value:ident| $text:expr) => {
        $(impl<$($generic: Spell),*> Spell for $kind {
            fn spell(&self) -> String { let $value = self; $text }
        })+
    };
}

fn list(items: impl Iterator<Item = String>, sorted: bool) -> String {
    let mut items: Vec<_> = items.collect();
    if sorted {
        items.sort();
    }
    format!("[{}]", items.join(", "))
}

spell!(<> bool, <> char, <> str, <> String, <> i8, <> i16, <> i32, <> i64, <> i128, <> isize,
    <> u8, <> u16, <> u32, <> u64, <> u128, <> usize => |value| format!("{value:?}"));
spell!(<> f32, <> f64 => |value| if value.is_nan() { format!("nan({:x})", value.to_bits()) } else { format!("{value:?}") });
spell!(<T> [T], <T> Vec<T>, <T> VecDeque<T>, <T> BTreeSet<T> => |items| list(items.iter().map(Spell::spell), false));
spell!(<T> HashSet<T> => |items| list(items.iter().map(Spell::spell), true));
spell!(<K, V> HashMap<K, V>, <K, V> BTreeMap<K, V> => |items| list(items.iter().map(|item| item.spell()), true));
spell!(<T> Option<T> => |value| value.as_ref().map_or("None".into(), |inner| format!("Some({})", inner.spell())));
spell!(<A, B> (A, B) => |t| format!("({}, {})", t.0.spell(), t.1.spell()));
spell!(<A, B, C> (A, B, C) => |t| format!("({}, {}, {})", t.0.spell(), t.1.spell(), t.2.spell()));
spell!(<A, B, C, D> (A, B, C, D) => |t| format!("({}, {}, {}, {})", t.0.spell(), t.1.spell(), t.2.spell(), t.3.spell()));

impl<T: Spell + ?Sized> Spell for &T {
    fn spell(&self) -> String { (**self).spell() }
}
impl<T: Spell + ?Sized> Spell for Box<T> {
    fn spell(&self) -> String { (**self).spell() }
}
impl<T: Spell, const N: usize> Spell for [T; N] {
    fn spell(&self) -> String { self[..].spell() }
}
impl<T: Spell, E: std::fmt::Debug> Spell for Result<T, E> {
    fn spell(&self) -> String {
        self.as_ref().map_or_else(|error| format!("Err({:?})", format!("{error:?}")), |value| format!("Ok({})", value.spell()))
    }
}

/// Method lookup tries `Comparable` first, and falls back to `Opaque` for types that cannot be spelled.
pub struct Returned<T>(pub T);
pub trait Comparable {
    fn line(&self) -> String;
}
impl<T: Spell> Comparable for Returned<T> {
    fn line(&self) -> String { format!("={}", self.0.spell()) }
}
pub trait Opaque {
    fn line(&self) -> String { "?".into() }
}
impl<T> Opaque for &Returned<T> {}

pub fn output(line: impl FnOnce() -> String) {
    let text = catch_unwind(AssertUnwindSafe(line)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("!panic: {:?}", message.unwrap_or(""))
    });
    unsafe { benchbot_write(text.as_ptr(), text.len()) }
}

/// Unwinding into the C driver would abort with a long backtrace that hides the message.
pub fn exit_on_panic(run: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(run)).is_err() {
        std::process::exit(101);
    }
}
