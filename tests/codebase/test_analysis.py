import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.codebase.analysis import analyse
from recall.codebase.languages.comments import first_paragraph, first_sentence

PYTHON = '''\
#!/usr/bin/env python
"""Charges cards. Never refunds."""
import os
from typing import overload

#: Attempts before giving up.
RETRIES = 5
NOTE = "# TODO: only a string"

@dataclass(frozen=True)
class Card(Base[int], metaclass=Meta):
    """A :class:`~Card` on file.

    More."""
    number: str
    def charge(
        self,  # the card
        cents: int = 0,
    ) -> bool:
        # FIXME(ann): rounds down, which
        # loses a cent.
        return os.environ["STRIPE_URL"]
    def _audit(self): ...

@overload
def find(key: int) -> Card: ...
async def find(key): ...

try:
    def old():
        """Gone soon.

        .. deprecated:: 2.0
        """
except ImportError:
    pass
def _helper(): ...
if __name__ == "__main__":
    cards = []
'''
TYPESCRIPT = """\
// Copyright 2026 Someone. Licensed under MIT.

/** Shopping carts. */
import type { Item } from "./item";

/**
 * Adds up {@link Item}s.
 * @param items what is in the cart
 */
export const total = async (items: Item[]): Promise<number> => { return 1; };
/** @deprecated use total */
export function sum() {}
@Injectable()
export default class Cart<T> extends Base<T> implements Priced {
  private secret = 1;
  #hidden() {}
  /** Empties it. */
  clear(): void { /* TODO: emit an event */ process.env.CART_TTL; }
}
export interface Priced { price(): number }
export type Id = string;
export enum Size { S, M }
function listed() {}
function internal() {}
export { listed };
export { a as b } from "./a";
"""
COMMONJS = """\
const { x } = require("./x");
/** Opens it. */
function open(path) {}
function unused() {}
exports.close = function (handle) {};
module.exports = { open, x };
"""
GO = """\
//go:build linux

// Package pay charges cards.
package pay

// Limit is in cents.
const Limit = 100 // not a doc
var cache = 1

// Card is on file.
//
// Deprecated: use Token.
type Card struct {
	Number string
	cvc    int
}

// Charge takes money.
func (c *Card) Charge(cents int) error { return nil } // BUG(bo): ignores cents.
func (w Wallet) Open() {}
type Payer interface{ Pay() error }
func New[T any](
	number string,
) *Card { os.Getenv("PAY_URL"); return nil }
"""
RUST = """\
//! Charges cards.
pub use self::card::{Token, vault::Key as VaultKey};

/// A [`Card`] on file.
#[derive(Debug)]
pub struct Card { pub number: String, cvc: u8 }
impl Card {
    /// Takes money.
    pub async fn charge(&self, cents: u64) -> Result<(), Error> { todo!() } // HACK: no retry
    fn audit(&self) {}
}
impl fmt::Display for Card { fn fmt(&self) {} }
pub enum Kind { Debit, Credit(u8) }
pub(crate) trait Pay { fn pay(&self); }
#[deprecated]
pub fn old() { std::env::var("PAY_URL"); }
fn main() {}
#[cfg(test)]
mod tests { #[test] fn works() {} }
"""


def api(symbols):
    found = []
    for symbol in (each for each in symbols if each.public):
        found.append(symbol.signature + f" | {symbol.doc}" * bool(symbol.doc))
        found += [f"  {line}" for line in api(symbol.members)]
    return found


def notes(file):
    todos = [(todo.marker, todo.text, todo.line) for todo in file.todos]
    return (
        file.doc,
        todos,
        file.environment_variables,
        [s.name for s in file.symbols if s.deprecated],
    )


def test_python():
    file = analyse("pay.py", PYTHON)
    assert api(file.symbols) == [
        "RETRIES = 5 | Attempts before giving up.",
        'NOTE = "# TODO: only a string"',
        "class Card(Base[int], metaclass=Meta) | A `Card` on file.",
        "  number: str",
        "  def charge(self, cents: int = 0) -> bool",
        "async def find(key)",
        "def old() | Gone soon.",
    ]
    todo = ("FIXME", "rounds down, which loses a cent.", 20)
    assert notes(file) == ("Charges cards. Never refunds.", [todo], ("STRIPE_URL",), ["old"])
    card = file.symbols[2]
    assert (card.line, card.bases, card.decorators) == (11, ("Base",), ("@dataclass(frozen=True)",))
    assert file.entry_point


def test_dunder_all_decides_what_is_public():
    file = analyse("a.py", "from b import c\n__all__ = ['_d', 'c']\ndef _d(): ...\ndef e(): ...")
    assert (api(file.symbols), file.reexports) == (["def _d()"], ("c",))


def test_typescript():
    file = analyse("cart.ts", TYPESCRIPT)
    assert api(file.symbols) == [
        "const total = async (items: Item[]): Promise<number> => | Adds up `Item`s.",
        "function sum()",
        "export default class Cart<T> extends Base<T> implements Priced",
        "  clear(): void | Empties it.",
        "interface Priced",
        "  price(): number",
        "type Id = string",
        "enum Size { S, M }",
        "function listed()",
    ]
    assert notes(file) == (
        "Shopping carts.",
        [("TODO", "emit an event", 18)],
        ("CART_TTL",),
        ["sum"],
    )
    assert file.reexports == ("b",)
    assert (file.symbols[2].bases, file.symbols[2].decorators) == (
        ("Base", "Priced"),
        ("@Injectable()",),
    )


def test_commonjs_and_jsx():
    file = analyse("io.js", COMMONJS)
    assert api(file.symbols) == [
        "function open(path) | Opens it.",
        "exports.close = function (handle)",
    ]
    assert file.reexports == ("x",)
    page = analyse("Page.tsx", "export default function () { return <a href='x'>b</a> }")
    assert [(symbol.name, symbol.kind) for symbol in page.public_symbols] == [
        ("default", "function")
    ]


def test_go():
    file = analyse("pay.go", GO)
    assert api(file.symbols) == [
        "const Limit = 100 | Limit is in cents.",
        "type Card struct | Card is on file.",
        "  Number string",
        "  func (c *Card) Charge(cents int) error | Charge takes money.",
        "type Payer interface",
        "  Pay() error",
        "func New[T any](number string) *Card",
        "func (w Wallet) Open()",
    ]
    todo = ("BUG", "ignores cents.", 19)
    assert notes(file) == ("Package pay charges cards.", [todo], ("PAY_URL",), ["Card"])
    assert (file.build_constraint, file.entry_point) == ("linux", False)


def test_rust():
    file = analyse("main.rs", RUST)
    assert api(file.symbols) == [
        "pub struct Card | A `Card` on file.",
        "  pub number: String",
        "  pub async fn charge(&self, cents: u64) -> Result<(), Error> | Takes money.",
        "pub enum Kind",
        "  Debit",
        "  Credit(u8)",
        "pub(crate) trait Pay",
        "  fn pay(&self)",
        "pub fn old()",
    ]
    assert notes(file) == ("Charges cards.", [("HACK", "no retry", 9)], ("PAY_URL",), ["old"])
    assert file.symbols[0].bases == ("Display",) and file.reexports == ("Token", "Key")
    assert file.entry_point


def test_other_languages_generated_code_and_broken_code():
    java = analyse("A.java", "/** Bills. */\nclass A {} // TODO: split\n")
    assert (java.doc, java.todos[0].text, java.symbols) == ("Bills.", "split", ())
    assert analyse("notes.txt", "TODO: x") is None
    assert analyse("a.go", "// Code generated by protoc. DO NOT EDIT.\npackage a").generated
    assert analyse("a.js", "var a=1;" * 1000).generated
    assert not analyse("a.py", '"""Reads generated files."""').generated
    assert "def good()" in api(analyse("a.py", "def good(): ...\n\ndef bad(:\n").symbols)
    assert analyse("a.rs", "mod a {" * 1500 + "}\n" * 1500).language == "Rust"


@pytest.mark.parametrize(
    ("doc", "sentence"),
    [
        ("Title\n=====\n\nParses it, e.g. JSON. Fast.", "Parses it, e.g. JSON."),
        ("Calls `a. B` twice. More.", "Calls `a. B` twice."),
        ("config.toml. Read once. More.", "config.toml. Read once."),
        ("Reads a row. rowID is its key.", "Reads a row."),
        ('Adds "..." if cut. More.', 'Adds "..." if cut.'),
        ("Tries: 1. title 2. name. More.", "Tries: 1. title 2. name."),
        ("Sends it.\n:param x: y", "Sends it."),
        ("解析配置。然后缓存。", "解析配置。"),
        ("# Safety\n\nCall it once.", ""),
    ],
)
def test_first_sentences(doc, sentence):
    assert first_sentence(first_paragraph(doc)) == sentence


@given(
    st.sampled_from(
        [("py", PYTHON), ("ts", TYPESCRIPT), ("js", COMMONJS), ("go", GO), ("rs", RUST)]
    ),
    st.data(),
)
def test_half_edited_code_still_gives_facts_about_its_own_lines(sample, data):
    suffix, text = sample
    start, end = sorted(data.draw(st.integers(0, len(text))) for _ in range(2))
    file = analyse(f"a.{suffix}", text[:start] + data.draw(st.text(max_size=3)) + text[end:])
    assert all(1 <= each.line <= file.lines for each in (*file.symbols, *file.todos))
    assert not any("\n" in symbol.signature for symbol in file.symbols)


def test_a_to_do_does_not_run_on_into_the_documentation_below_it():
    script = analyse("a.ts", "// TODO: page\n// by id\n/** Lists. */\nexport function list() {}")
    crate = analyse("a.rs", "// TODO: page\n// by id\n/// Lists.\npub fn list() {}")
    assert [todo.text for todo in (*script.todos, *crate.todos)] == ["page by id"] * 2


@pytest.mark.parametrize(
    ("path", "text", "folder"),
    [
        ("db/__init__.py", "", "db"),
        ("index.tsx", "", ""),
        ("db/open.go", "// Package db stores rows.\npackage db", "db"),
        ("src/db/mod.rs", "", "src/db"),
        ("src/db.rs", "", "src/db"),
        ("db/open.go", "package db", None),
        ("db/rows.py", "", None),
    ],
)
def test_each_language_knows_which_file_speaks_for_a_folder(path, text, folder):
    assert analyse(path, text).index_of == folder


def test_what_only_rusts_unit_tests_read_is_not_the_files_environment():
    text = 'fn a() { env::var("URL"); }\n#[cfg(test)]\nmod tests { fn b() { env::var("HOME"); } }'
    assert analyse("a.rs", text).environment_variables == ("URL",)
