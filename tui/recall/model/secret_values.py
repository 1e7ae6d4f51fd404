"""Telling a secret's value from a placeholder, from code and from a technical term."""

import re
from functools import cache

Span = tuple[int, int, str]  # start, end, kind

_PLACEHOLDER = r"""(?ix)
    ^[$%<{\[(*@:~/.=-](?![^\s{}()<>/]*[0-9][^\s{}()<>/]*$) | ^\$(?-i:[A-Z_][A-Z0-9_]*)(?:\[|$)
    | \$[{(] | \{\w*\} | \{\{ | %[s(] | :// | \[\w-\w | \.\.\. | … | \*\*\* | •• | \[masked[ ]
    | xxxx | [_-]xxx$ | ^token$ | (?:^|[_-])(?:your|insert|enter|replace)[_ -] | ^replaceme
    | ^(?=\D*$).*?(?:example|placeholder|redacted|dummy|change[_-]?(?:me|this)|[_-]here$)
    | ^change[_-](?:me|this)[_-] | ^(?:arn|vault): | /secrets?/
    | ^(?:(?:new|old|my|your|user)[_-]?)?(?:pass(?:word|wd|phrase)?|pwd?)$
"""
# A dotted name, a call, a numbered variable (`api_key2`), a flag, a file or a type (`RsaKey`).
_CODE = r"""(?x)
    [&*]?[A-Za-z_]\w{0,19} (?:(?:\.|->|::)[A-Za-z_][A-Za-z_]{0,31}[0-9]?)+
    | [A-Za-z_][A-Za-z_.]{2,} [(\[<] .*
    | (?:[a-z_]*_(?:pass(?:word|wd)|token|key|secret) | token | key) _?[0-9]
    | 0x[0-9A-Fa-f]{1,8}
    | [\w./-]+ \.(?:md|json|ya?ml|toml|pem|txt|env|[jt]sx?|py|go|rs|sh) (?::[0-9]+)?
    | (?:\w{1,20}\.){0,4} [A-Z]\w{0,40}(?:Key|Token|KeyTypes?)
"""
# Numbers that mean something: in the name of a type, a cipher or a version, or with a unit.
_TERM_WITH_NUMBER = r"""(?x)
    (?: (?<![A-Za-z0-9]) | (?<=[a-z])(?=[A-Z]) )
    (?i: (?: (?:big)?u?int | float | bytes | [ui] | sha3? | aes | rsa | [rhep]s | secp | p | base
           | utf | ed | x | curve | x?chacha | poly ) -?
         (?:8|16|20|32|58|64|128|192|256|384|509|512|1305|2048|3072|4096|25519) (?:[kr]1)?
       | (?: oauth | argon | pbkdf | blake | web | fido | md | v ) [0-9] | auth0 | bip-?3[29]
       | 1password | 2fa | e2e | k8s | sha-?[123] | (?:[bs]crypt|(?:var)?char)[-/]?n?[0-9]{1,5}
       | (?:issue|pr|phase|step|rfc)[-\#]?[0-9]{1,6} | (?-i:[A-Z]{2,4}(?:-[0-9]{1,5}[A-Z]?)+$)
       | [0-9]{4}-[01][0-9]-[0-3][0-9] (?:T[0-9:.]{5,18}+(?:Z|[+-][0-9:]{4,5})?)?
       | [0-9][0-9,.]{0,6} \+? -?
         (?: (?: bit | byte | char | character | digit | word | token | second | sec | minute
               | min | hour | hr | day | week | month | year | time ) s? | ms | [smhdk] )
         (?![a-z0-9]) )
    (?![0-9])
"""
_NAME_PART = r"(?:[A-Za-z]+[0-9]{0,2}|[0-9]{1,4}[a-z]{0,2})"
_NAME_OF_PARTS = rf"[-$]{{0,2}}{_NAME_PART}(?:[-_./:@]{{1,2}}{_NAME_PART})+"
_HEX = r"(?i)(?:0x)?(?=[0-9-]*[a-f])(?=[a-f-]*[0-9])[0-9a-f]{8}(?:-?[0-9a-f]){8,}"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def same_length_lower(text: str) -> str:
    """Return a copy in which to look for hints: ASCII is in lower case, and all else is `?`."""
    return text.encode("ascii", "replace").lower().decode()


def is_placeholder(value: str) -> bool:
    return bool(compiled(_PLACEHOLDER).search(value))


def is_code(value: str) -> bool:
    return bool(compiled(_CODE).fullmatch(value))


def is_name(value: str) -> bool:
    """Detect words and small numbers joined as in `space-inline-200` or `prod/db-v2`."""
    return bool(compiled(_NAME_OF_PARTS).fullmatch(value))


def is_random(value: str) -> bool:
    """Detect what a machine drew: it changes between cases and digits too often to be words."""
    value = value[:256]
    if len(value) < 12 or " " in value or is_name(value):
        return False
    if compiled(_HEX).fullmatch(value):
        return True
    pieces = compiled(_PIECE).findall(compiled(_TERM_WITH_NUMBER).sub("", value))
    words = (each for each in pieces if len(each) > 2 and compiled("(?i)[aeiouy]").search(each))
    size = sum(map(len, pieces))
    is_choppy = len(pieces) >= 8 and len(pieces) * 3 > size
    return is_choppy or (len(pieces) >= 5 and sum(map(len, words)) * 5 < size * 3)


def looks_made_up(value: str) -> bool:
    """Detect one word that is random, or mixes letters with digits that mean nothing."""
    if " " in value or not compiled("[A-Za-z]").search(value):
        return False
    has_digits = compiled("[0-9]").search(compiled(_TERM_WITH_NUMBER).sub("", value))
    return bool(has_digits) or is_random(value)


def is_term(value: str) -> bool:
    """Detect a few words whose numbers all mean something, as in `ECDSA-P256` or `30-day`."""
    is_technical = len(value) <= 24 and compiled(_TERM_WITH_NUMBER).search(value)
    return bool(is_technical) and not looks_made_up(value)
