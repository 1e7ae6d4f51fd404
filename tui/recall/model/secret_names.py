"""Secrets that are known by the name beside them, as in `DB_PASSWORD=…` or `the token is …`.

The looser the tie between a name and a value, the more the value has to look like a secret.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

from recall.model.secret_values import (
    Span,
    compiled,
    is_code,
    is_name,
    is_placeholder,
    is_random,
    is_term,
    looks_made_up,
    same_length_lower,
)

HINTS = ("token", "key", "pass", "secret", "pw")  # one is part of each name below
_NAME = r"""(?x)
    (?: pass(?:wor[dt]|wd|phrase|code|(?<=[a-z]_pass)|(?<=storepass)|(?<=keypass)|(?<=requirepass))
      | pwd | (?<![a-z])pw(?=[ ]?[:=])
      | (?<![a-z])pass(?=[ ]?=|:[ ]["']) | (?<=[\s,][ ])pass(?=:)
      | secret(?:[_ -]?key(?:_base)?)? | token(?<!publickeytoken)
      | (?: api | access | account | private | signing | encryption | master | subscription
          | license | auth | client ) [_ -]?key )
"""
_FOREIGN_PASSWORDS = ("密码", "密碼", "口令", "パスワード", "비밀번호", "ароль", "ontraseña")
FOREIGN_NAMES = (*_FOREIGN_PASSWORDS, "密钥", "令牌", "トークン", "토큰")
_SUFFIX = r"[0-9]{0,2}(?:[_-][A-Za-z0-9]{1,16}|[A-Z][a-z]{1,15}){0,4}+(?:(?![\w-])|(?=__:))"
# `PASSWORD_EU` is a password, `PASSWORD_FILE` is not, and `PASSWORD_BILLING` may be.
_PLACE = r"""(?ix)
    (?: [_-][a-z]{2}(?![a-z]) | [_-]?
        (?:[0-9]|prod(?:uction)?|staging|dev|test|local|old|new|primary|replica|readonly|admin) )*
"""
_DESCRIPTION = r"""(?ix) (?: [_-] | (?-i:(?=[A-Z][a-z])) )
    (?: ids? | file | path | dir | ur[il] | arn | name | ref | type | hash(?:e[rd])? | digest
      | fingerprint | prefix | address | header | endpoint | version | regex | pattern | at | ms )
    (?-i:(?![a-z]))
"""
_OPENING, _CLOSING = "“‘„«「『＂", "”’“»」』＂"
_NAME_END = r"(?:\\?[\"'`”’]\]?)?(?:\*\*?|__)?"
_SIGN = rf"""(?x)
    (?P<below> {_NAME_END} : (?:\*\*|[ ][|>]-?)? \r?\n (?:```\n)? [ ]{{0,40}}+
               (?=\S{{1,256}}+(?![^\r\n])) )
  | (?P<sign> {_NAME_END} (?:[ ]\([^()\n]{{1,24}}\)(?:\*\*)?(?=:))? [ \t]{{0,16}}+
              (?: :[ ]?str(?:ing)?[ ]?= | := | => | =(?!=) | :-(?=\S) | :(?!:) | [：＝] )
              (?:(?:\*\*?|__)(?=[ ]))? [ \t]{{0,16}}+ )
  | (?P<pair> ["']? (?: ,?\s{{1,40}}+ (?:(?:type:|description:|\#)[^\n]{{1,80}}+\s{{1,40}}+)?
                      ["']? \w{{0,12}} [Vv]alue ["']?
                    | [ ]content(?==) | [ ]\{{\s{{1,40}}+ default )
              [ ]{{0,8}}[:=][ ]? | </key>\s{{0,40}}+<string> | >(?=[^<\s]{{1,256}}</) )
  | (?P<said> {_NAME_END} (?: (?:[ ](?:for|of|on|in)(?:[ ][\w.@'-]{{1,32}}){{1,4}}?)?
                              (?:[ ](?:is|was)(?:[ ]now|[ ]set[ ]to)?:?[ ] | :[ ])
                            | [ ]?[是为は]:?[ ]? ) )
  | (?P<near> {_NAME_END} (?: [ ]{{0,40}}+\|(?!\|)[ ]{{0,40}}+ | [ ](?:to|or|\|\||\?\?|->|[-–—→])[ ]
              | [ ] | \t{{1,8}}+ )
              | (?:["'],[ ]?|\()(?=["']) )
"""
_VALUE = rf"""(?x)
    [bN]?(?P<quote>"{{3}}|\\?["'`]) (?P<quoted>[^\n]{{1,256}}?) (?<!\\)(?P=quote)
  | (?:[{_OPENING}]|\*\*(?=[^\s*]{{1,256}}\*\*)) (?P<set_off>[^\n]{{1,256}}?) (?:[{_CLOSING}]|\*\*)
  | ["'`]? (?P<bare> [!#-&(-<>-_a-~]{{6,256}}+ (?<![,;:)\]}}>\\|]) (?![^\r\n])
                   | [!#-&*+\--:=?-Z^_a-z|~\xa1-\u1fff]{{1,256}}+ )
"""
# The value must open its item, or it could be that of the name before it.
_VALUE_FIRST = r"""(?:\{|-[ ]|<\w{1,20}[ ])\s{0,40}+["']?\w{0,12}([Vv]alue["']?[ ]?[:=][ ]?)"""
_NAME_FIELD = r"""(?x)
    [,\s]{1,40}+ ["']? \w{0,12}(?:[Nn]ame|[Kk]ey) ["']? [ ]?[:=][ ]? ["']? ([\w.:/-]{1,80})
"""
_REFERENCE = r"(?i)pass|pwd|secret|token|key|cred|auth|^(?:self|this|env|args|config|os)\b"
_COMMON_WORDS = (
    "none null nil true false undefined empty unset default required optional hidden masked "
    "string bytes boolean number object unknown varchar text value input prompt disabled "
    "enabled encrypted hashed missing invalid incorrect expired unchanged bcrypt scrypt"
)
_NUMBERED_THING = r"(?i)(?:input|field|form|box|label|value|text|prompt|screen|page|option)[0-9]"
# A coin's public address, or a design token such as `fontSizeBase300`.
_OTHER_TOKEN = r"0x[0-9A-Fa-f]{40}|[a-z]{3,}(?:[A-Z][a-z]{2,})+[0-9]{1,3}"
_TABLE = r"(?m)^[ ]{0,8}\|([^\n]*+)\n[ ]{0,8}\|[ :|-]++\r?\n((?:[ ]{0,8}\|[^\n]*+\n?)+)"


class _Tie(IntEnum):
    NEAR = 1  # `password hunter2`, or the next cell or argument
    SAID = 2  # `the password is hunter2`
    ASSIGNED = 3


_TIES = {
    "sign": _Tie.ASSIGNED,
    "pair": _Tie.ASSIGNED,
    "said": _Tie.SAID,
    "near": _Tie.NEAR,
    "below": _Tie.NEAR,
}


def named_values(text: str) -> Iterator[Span]:
    position = 0
    for start, end in _names(text):
        if start < position or not _may_have_value(text, end):
            continue
        if not (suffix := compiled(_SUFFIX).match(text, end)):
            continue
        link = compiled(_SIGN).match(text, suffix.end())
        found = link and compiled(_VALUE).match(text, link.end())
        if not link or not found or (suffix[0] and compiled(_DESCRIPTION).search(suffix[0])):
            continue
        tie = _TIES[link.lastgroup or ""]
        is_other = suffix[0] and not compiled(_PLACE).fullmatch(suffix[0])
        if is_other or (
            text[start:end].lower() in ("pass", "pw") and text[start - 1 : start] != "_"
        ):
            tie = _Tie.NEAR
        elif link[0] == " " and text[max(start - 32, 0) : start].rpartition(" ")[2][:2] == "--":
            tie = _Tie.SAID
        value = _Value(text[start:end], link[0], tie, found)
        if value.is_secret():
            yield (span := value.span())
            position = span[1]
        elif found["bare"]:
            # Only the tail of a rejected word can be the name of the next value.
            position = value.end - 32


def values_before_names(text: str) -> Iterator[Span]:
    """Find the secret in `{"value": …, "name": "DB_PASSWORD"}`, and its like in YAML and XML."""
    for lead in compiled(_VALUE_FIRST).finditer(text):
        found = compiled(_VALUE).match(text, lead.end())
        if found and (field := compiled(_NAME_FIELD).match(text, found.end())):
            name = field[1]
            for start, end in _names(name)[-1:]:
                if compiled(_PLACE).fullmatch(name, end):
                    value = _Value(name[start:end], lead[1], _Tie.ASSIGNED, found)
                    yield from [value.span()] if value.is_secret() else ()


def table_columns(text: str) -> Iterator[Span]:
    """Find the secrets in a Markdown table's column that is headed by a secret's name."""
    for table in compiled(_TABLE).finditer(text):
        heads = [head.strip(" *`") for head in table[1].split("|")]
        names = {
            column: head[start:]
            for column, head in enumerate(heads)
            for start, end in _names(head)
            if end == len(head)
        }
        rows = compiled(r"\|[^\n]*").finditer(text, *table.span(2)) if names else ()
        for row in rows:
            for column, cell in enumerate(compiled(r"\| *([^|]*)").finditer(text, *row.span())):
                found = column in names and compiled(_VALUE).match(text, *cell.span(1))
                if found and (value := _Value(names[column], "|", _Tie.NEAR, found)).is_secret():
                    yield value.span()


def _names(text: str) -> list[tuple[int, int]]:
    # Looking only around the hints, in a lower-case copy of the same length, is many times faster.
    lower = same_length_lower(text)
    hints = (at.start() for hint in HINTS if hint in lower for at in compiled(hint).finditer(lower))
    names, position = [], 0
    for hint in sorted(hints):
        name = compiled(_NAME).search(lower, max(position, hint - 13), hint + 20)
        if name and name.start() <= hint:
            names.append(name.span())
            position = name.end()
    for word in () if text.isascii() else FOREIGN_NAMES:
        names += [each.span() for each in compiled(word).finditer(text)] if word in text else ()
    return sorted(names)


def _may_have_value(text: str, end: int) -> bool:
    """Rule out most names in prose cheaply, to spare compiling and running the larger patterns."""
    signs = (
        r"[\w\"'`”’\]\\*-]{0,64}+[ \t]{0,16}+[:=：＝>]|[^\n]{0,100}?(?:[0-9=]|[a-z][A-Z]|[\"'<“‘])"
    )
    return bool(compiled(signs + r"|.{0,24}\n(?:.{0,99}\n)?.{0,40}value").match(text, end))


class _Value:
    """What follows a secret's name, which is the secret itself, or code, or prose."""

    def __init__(self, name: str, sign: str, tie: _Tie, found: re.Match[str]) -> None:
        self.name, self.sign, self.tie, self.found = name, sign, tie, found
        self.is_password = name.lower().startswith(("pass", "pw", *_FOREIGN_PASSWORDS))
        group = found.lastgroup or "bare"
        self.is_bare, self.start, self.text = group == "bare", found.start(group), found[group]
        if self.is_bare:
            end = r"\|" if "|" in sign else r"&\w{1,32}=|</"
            self.text = compiled(end).split(self.text, maxsplit=1)[0]
            if not self.text.endswith("..."):
                self.text = self.text.rstrip(".:" if tie is _Tie.ASSIGNED else ".:?")
        self.end = self.start + len(self.text)
        self.after = found.string[self.end : self.end + 1]

    def span(self) -> Span:
        """Return the value's span. A very long one is judged by its start, and masked whole."""
        rest = compiled(r"[\w+/=-][\w+/=.-]*").match(self.found.string, self.end)
        kind = "password" if self.is_password else "secret"
        return self.start, rest.end() if rest else self.end, kind

    def is_secret(self) -> bool:
        if len(self.text) < 4 or self.text.lower() in _COMMON_WORDS.split():
            return False
        return self._is_plausible() and not self._is_code() and not is_placeholder(self.text)

    def _is_plausible(self) -> bool:
        text, tie = self.text, self.tie
        is_token = self.name.lower() == "token"
        if is_token and compiled(_OTHER_TOKEN).fullmatch(text):
            return False
        if tie is _Tie.NEAR and compiled(_NUMBERED_THING).fullmatch(text):
            return False
        if is_random(text):
            return self.is_password or tie is _Tie.ASSIGNED or len(text) >= 16
        if looks_made_up(text):
            if self.is_password:
                return len(text) >= 5 if tie > _Tie.NEAR else len(text) >= 6 and not is_name(text)
            if tie > _Tie.NEAR and len(text) >= 8 and (self._is_variable() or not is_name(text)):
                return True
        # What is left reads as plain words, so the way it is written has to vouch for it.
        if tie is _Tie.SAID and self.is_password and not self.is_bare:
            return self._is_quoted_secret()
        if tie is not _Tie.ASSIGNED or (self.is_bare and is_term(text) and self.sign != "="):
            return False
        if is_token and not (len(text) >= 20 and text.isalpha()):
            return False
        return self._is_bare_secret() if self.is_bare else self._is_quoted_secret()

    def _is_code(self) -> bool:
        if self.found["quote"] == "`":
            return is_code(self.text) and not is_random(self.text)
        if self.is_bare and self.after in ("(", "[", "<", "{") and not self._ends_element():
            return bool(compiled(r"[\w.:&*!-]+").fullmatch(self.text)) or is_code(self.text)
        return self.is_bare and is_code(self.text)

    def _is_variable(self) -> bool:
        return self.name.isupper() and self.sign == "="

    def _ends_element(self) -> bool:
        return self.found.string.startswith("</", self.end)

    def _is_quoted_secret(self) -> bool:
        text = self.text
        if self.found["quote"] == "`" or self.found[0].startswith("**") or is_term(text):
            return False
        if " " in text:
            is_phrase = text.islower() and text.replace(" ", "").isalpha()
            return self.is_password and is_phrase and "pass" not in text
        if (text.isupper() and "_" in text) or (text.isalpha() and not text.isascii()):
            return False
        return self.is_password or len(text) >= 12

    def _is_bare_secret(self) -> bool:
        """Judge an unquoted value, as in an environment file, a connection string or YAML."""
        text = self.text
        if self._is_variable():
            return not (text.isupper() and "_" in text)
        if not self.is_password or len(text) < 6 or "_" in text or not text.isascii():
            return False
        if compiled(_REFERENCE).search(text):
            return False
        if self.sign in ("=", ">", ":-"):
            return self.after not in (",", ")")
        is_yaml = self.sign == ": " or self.sign.endswith("value: ")
        return is_yaml and self.after in ("", "\r", "\n") and not text.istitle()
