"""Finding and masking secrets in text.

Every write and every summary line passes through here. So a pattern is compiled, and run, only
after a substring test has found a hint of it. Matching is linear: each pattern either has a
bounded length, cannot start inside a run that it has already scanned, or cannot fail once begun.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from recall.model.text import one_line, shorten

_Span = tuple[int, int, str]  # start, end, kind

_EDGE = r"(?<![\w-])"
# Kind, hints (one is part of every match), pattern.
_TOKENS = (
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{36,}"),
    ("GitHub token", ("github_pat_",), r"github_pat_\w{40,}"),
    ("GitLab token", ("glpat-", "glrt-", "gldt-", "glptt-"), r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
    ("AWS key", ("AKIA", "ASIA"), r"(?<![A-Z0-9])A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Anthropic key", ("sk-ant-",), r"sk-ant-[\w-]{20,}"),
    ("OpenAI key", ("sk-",), _EDGE + r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|\w{20}[\w-]*)"),
    ("OpenRouter key", ("sk-or-",), r"sk-or-v1-[A-Za-z0-9]{32,}"),
    ("Groq key", ("gsk_",), r"gsk_[A-Za-z0-9]{48,}"),
    ("xAI key", ("xai-",), r"xai-[A-Za-z0-9]{60,}"),
    ("Hugging Face token", ("hf_",), _EDGE + r"hf_[A-Za-z0-9]{30,}"),
    ("Google key", ("AIza",), r"(?<![A-Za-z0-9+/])AIza[\w-]{35}(?![\w-])"),
    ("Google token", ("ya29.", "GOCSPX-"), r"(?:ya29\.|GOCSPX-)[\w-]{24,}"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-[0-9][A-Za-z0-9-]{14,}"),
    ("Slack webhook", ("hooks.slack.com/",), r"hooks\.slack\.com/[a-z]{1,12}/[A-Za-z0-9/]{24,}"),
    ("Discord webhook", ("/api/webhooks/",), r"/api/webhooks/[0-9]{17,20}/[\w-]{40,}"),
    ("Telegram token", (":AA",), r"(?<![0-9])[0-9]{8,10}:AA[\w-]{32,}"),
    ("Stripe key", ("k_live_", "k_test_"), r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    ("Stripe key", ("whsec_",), r"whsec_[A-Za-z0-9+/]{24,}"),
    ("SendGrid key", ("SG.",), r"SG\.[\w-]{22}\.[\w-]{43,}"),
    ("Shopify token", ("shp",), r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{36,}"),
    ("PyPI token", ("pypi-Ag",), r"pypi-Ag[\w-]{40,}"),
    ("Docker token", ("dckr_pat_",), r"dckr_pat_[\w-]{24,}"),
    ("DigitalOcean token", ("_v1_",), r"do[opr]_v1_[0-9a-f]{64,}"),
    ("Vault token", ("hvs.", "hvb."), r"hv[sb]\.[A-Za-z0-9]{8}[\w-]{16,}"),
    ("Linear key", ("lin_api_",), r"lin_api_[A-Za-z0-9]{40,}"),
    ("age key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{58,}"),
    ("JWT", (".eyJ",), _EDGE + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
)
# Every token above holds a run of 20 such characters, and few words do.
_TOKEN_BYTES = bytes(
    ord("a") if code < 128 and (chr(code).isalnum() or chr(code) in "_-.") else ord(" ")
    for code in range(256)
)
_LONG_RUN = b"a" * 20

_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BLOCK = _KEY_HEADER + r"([^-]*(?:-(?!----)[^-]*)*)(-----END [A-Z0-9 ]{0,44}-----)?"
_KEY_LINES = r"(?:[^\w+/=]{0,16}(?:\\[rn]|[\w-]{1,12}: [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}))+"

_URL_PASSWORD = r"://[^\s:/\"'<>\[\]]{0,128}+:(?![0-9]+[?#,])([^\s/\"'`]{1,256})@[\w\[$<{]"
_AUTHORIZATION = (
    r"(?i)(?:\bbearer|authorization[\"']?[:=,] ?[\"']?(?:basic|token)) ([\w.~+/=-]{12,})"
)
# Without a user before it, `-print` is more likely an option than the password "rint".
_MYSQL_OPTION = r"(?:-u ?\S{1,64} -p|-p(?![a-z]+\b))[\"']?"
# A program, and the option that gives it a password.
_COMMAND_PASSWORDS = (
    ("curl", r"(?:-u|--user|--proxy-user)[ =]?[\"']?[^\s:\"']{1,64}:"),
    ("mysql", _MYSQL_OPTION),
    ("mariadb", _MYSQL_OPTION),
    ("sshpass", r"-p ?[\"']?"),
    ("redis-cli", r"-a [\"']?"),
)
_IN_A_COMMAND = r"(?:[^\n|;&`,]|(?<=\\)\n)"
# `KEY` alone says little, so the value must hold a long run that no person would type.
_KEY_VARIABLE = r"""(?x)
    (?<!\w) (?P<name>[A-Z0-9_]{1,64}_KEY) ["']? [ ]? [=:] [ ]? ["']?
    (?P<value>[\w+/-]{20,}+={0,2}) (?![(\[]|\.\w)
"""
_HARMLESS_KEY = r"PUB|SITE|GPG|CACHE|IDEMPOTENCY|PARTITION|PRIMARY|OBJECT|STORAGE|SORT"
_NAME_HINTS = ("token", "key", "pass", "secret", "pwd")  # one is part of each name below
_SECRET_NAME = r"""(?x)
    (?: pass(?:word|wd|phrase|(?<=[a-z]_pass)) | pwd
      | secret(?:[_-]?key(?:_base)?)? | token(?<!publickeytoken)
      | a(?:pi|ccess|ccount)[_ -]?key | (?:private|signing|encryption|master)[_ -]?key )
    (?![\w-])
"""
_ASSIGNED_VALUE = r"""(?x)
    (?P<sign> (?:\\?["'`]\]?|\*\*)? [ \t]{0,16}+
              (?: :[ ]?str(?:ing)?[ ]?= | := | => | =(?!=) | :(?!:) | ： )
              (?:\*\*(?=[ ]))? [ \t]{0,16}+
            | [ ]is[ ] | [ ] )
    (?: b?(?P<quote>\\?["'`]) (?P<quoted>[^\n]{1,256}?) (?<!\\)(?P=quote)
      | ["'`]? (?P<bare> [!#-&(-<>-_a-~]{6,256}+ (?<![,;:)\]}>\\]) (?![^\r\n])  # ends its line
                       | [^\s"'`,;()\[\]{}<>\\\u2000-\uffff]{1,256}+ ) )
"""
_PLACEHOLDER = r"""(?ix)
    ^[$%<{\[(*@:~/.=-](?![^\s{}()<>/]*[0-9][^\s{}()<>/]*$) | ^\$(?-i:[A-Z_][A-Z0-9_]*)$
    | \$[{(] | \{\w*\} | \{\{ | %[s(] | :// | \[\w-\w | \.\.\. | … | xxxx | \*\*\* | \[masked[ ]
    | ^token$ | ^(?:your|insert|enter)[_ -]
    | ^(?=\D*$).*?(?:example|placeholder|redacted|dummy|change[_-]?(?:me|this)|[_-]here$)
    | ^\w{1,10}-(?:[a-z]{2,}ed|character|digit|byte|bit)s?$
    | ^(?:(?:new|old|my|your|user)[_-]?)?(?:pass(?:word|wd|phrase)?|pwd?)$
"""
_REFERENCE = r"(?i)pass|pwd|secret|token|key|cred|auth|^(?:self|this|env|args|config|os)\b"
# A dotted name, a call, a numbered variable (`api_key2`) or a type (`Ed25519PrivateKey`).
_CODE = r"""(?x)
    [&*]?[A-Za-z_]\w{0,19} (?:(?:\.|->|::)[A-Za-z_][A-Za-z_]{0,31}[0-9]?)+
    | [A-Za-z_][A-Za-z_.]{2,} [(\[<] .*
    | (?:[a-z_]*_(?:pass(?:word|wd)|token|key|secret) | token | key) _?[0-9]
    | (?:\w{1,20}\.){0,4} [A-Z]\w{0,40}(?:Key|Token|KeyTypes?)
"""
_COMMON_WORDS = (
    "none null nil true false undefined empty unset default required optional hidden masked "
    "string bytes boolean number object unknown varchar text value input prompt disabled "
    "enabled encrypted hashed missing invalid incorrect expired unchanged bcrypt argon2 argon2id "
    "scrypt pbkdf2 sha256 sha512 base64 base32 utf-8 oauth2 ed25519 1password"
)
_MAX_PASSES = 8


class Masked(NamedTuple):
    text: str
    kinds: tuple[str, ...] = ()


def mask(text: str, places: list[int] | None = None) -> Masked:
    """Replace each secret with a marker, and name the kinds found. Idempotent.

    `places` has an item for each character, and is changed along with the text: a marker's
    characters get the item of its secret's first.
    """
    finders = _finders(text)
    if not finders:
        return Masked(text)
    kinds: dict[str, None] = {}
    # A marker changes what its neighbours border on, which can bring another secret to light.
    for _ in range(_MAX_PASSES):
        before = text
        for finder in finders:
            text = _replace(text, finder(text), kinds, places)
        if text is before:
            break
    return Masked(text, tuple(kinds))


def masked_line(text: str, limit: int | None = None) -> str:
    """Make text safe to show on one line, in at most `limit` characters."""
    line = one_line(mask(text).text)
    return line if limit is None else shorten(line, limit)


def shorten_safely(text: str, limit: int) -> str:
    """Shorten a text, masking it first, because half a secret would not be recognised later."""
    return text if len(text) <= limit else shorten(mask(text[: limit + 4096]).text, limit)


def _finders(text: str) -> list[Callable[[str], Iterator[_Span]]]:
    """Choose the finders worth running on this text, those of the widest secrets first."""
    data = text.encode("utf-8", "replace")
    lower = data.lower().decode("latin-1")
    finders: list[Callable[[str], Iterator[_Span]]] = []
    if "private" in lower:
        finders += (_private_blocks, _private_keys)
    if _LONG_RUN in data.translate(_TOKEN_BYTES) or "hooks.slack" in lower:
        finders.append(_tokens)
    if "@" in lower and "://" in lower:
        finders.append(_url_passwords)
    if "bearer " in lower or "authorization" in lower:
        finders.append(_authorizations)
    if any(map(lower.__contains__, _NAME_HINTS)):
        finders.append(_assignments)
    if "_KEY" in text:
        finders.append(_key_variables)
    if " -" in lower and any(program in lower for program, _ in _COMMAND_PASSWORDS):
        finders.append(_command_passwords)
    return finders


def _replace(
    text: str, spans: Iterator[_Span], kinds: dict[str, None], places: list[int] | None
) -> str:
    pieces, moved, done = [], [], 0
    for start, end, kind in sorted(spans):
        if start >= done:
            pieces += [text[done:start], f"[masked {kind}]"]
            kinds[kind] = None
            if places:
                moved += places[done:start] + [places[start]] * len(pieces[-1])
        done = max(done, end)
    if places:
        places[:done] = moved
    return "".join([*pieces, text[done:]]) if pieces else text


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _private_blocks(text: str) -> Iterator[_Span]:
    """Find `<private>` blocks, which may nest. An unclosed one runs to the end of the text."""
    start, depth = 0, 0
    for tag in _compiled(r"(?i)(?<!`)</?private>|</?private>(?!`)").finditer(text):
        if tag[0][1] != "/":
            # `PKey<Private>` is a type.
            if tag[0] == "<Private>" and text[tag.start() - 1 : tag.start()].isalnum():
                continue
            start, depth = start if depth else tag.start(), depth + 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end(), "private text"
    if depth:
        yield start, len(text), "private text"


def _private_keys(text: str) -> Iterator[_Span]:
    """Find PEM blocks, whole or cut off. Code that only names the header is left alone."""
    for block in _compiled(_KEY_BLOCK).finditer(text):
        body, closed = block[1], block[2]
        if closed and _compiled(r"[A-Za-z0-9+/]{40}|\A[\w\s\\+/=.]{8,}+\Z").search(body):
            yield *block.span(), "private key"
        elif (lines := _compiled(_KEY_LINES).match(body)) and _compiled(r"\w{16}").search(lines[0]):
            yield block.start(), block.start(1) + lines.end(), "private key"


def _tokens(text: str) -> Iterator[_Span]:
    for kind, hints, pattern in _TOKENS:
        for hint in hints:
            if hint in text:
                yield from ((*found.span(), kind) for found in _compiled(pattern).finditer(text))
                break


def _url_passwords(text: str) -> Iterator[_Span]:
    for found in _compiled(_URL_PASSWORD).finditer(text):
        if not _is_placeholder(found[1]):
            yield *found.span(1), "password"


def _authorizations(text: str) -> Iterator[_Span]:
    for found in _compiled(_AUTHORIZATION).finditer(text):
        value = found[1].rstrip(".")
        if _looks_generated(value) and not _is_placeholder(value):
            yield found.start(1), found.start(1) + len(value), "token"


def _command_passwords(text: str) -> Iterator[_Span]:
    for program, option in _COMMAND_PASSWORDS:
        name = rf"(?<![\w-]){program}(?:dump|admin)?(?= )"
        arguments = rf"(?:(?! {program} ){_IN_A_COMMAND}){{0,300}}?"
        pattern = rf"{name}{arguments} {option}([^\s\"'`]{{4,256}})"
        for found in _compiled(pattern).finditer(text) if program in text else ():
            value = found[1].rstrip(".,;)")
            # `docker run --name mysql -p3306:3306` gives a port.
            is_port = _compiled(r"[\d.]+:[\d:]+").fullmatch(value)
            if value and not (is_port or _is_placeholder(value) or value.startswith("[masked")):
                yield found.start(1), found.start(1) + len(value), "password"


def _key_variables(text: str) -> Iterator[_Span]:
    for found in _compiled(_KEY_VARIABLE).finditer(text):
        run = max(_compiled("[_-]").split(found["value"]), key=len)
        mixed = len(_compiled("[0-9][A-Za-z]").findall(run)) > 1
        harmless = _compiled(_HARMLESS_KEY).search(found["name"]) or found["value"][:3] == "pk_"
        if len(run) >= 16 and mixed and not harmless and not found["value"].startswith("/"):
            yield *found.span("value"), "secret"


def _assignments(text: str) -> Iterator[_Span]:
    # Looking only around the hints, in a lower-case copy of the same length, is many times faster.
    lower = text.encode("ascii", "replace").lower().decode()
    hints = sorted(at.start() for hint in _NAME_HINTS for at in _compiled(hint).finditer(lower))
    position = 0
    for hint in hints:
        name = _compiled(_SECRET_NAME).search(lower, max(position, hint - 12), hint + 20)
        if not name or name.start() > hint:
            continue
        position = name.end()
        if _may_be_assigned(text, name) and (
            found := _compiled(_ASSIGNED_VALUE).match(text, position)
        ):
            assignment = _Assignment(text[name.start() : position], found)
            if assignment.holds_secret():
                start, position = assignment.span()
                yield start, position, "password" if assignment.is_password else "secret"
            elif found["bare"]:
                # Only the tail of a rejected word can be the name of the next value.
                position = max(position, assignment.end - 32)


def _may_be_assigned(text: str, name: re.Match[str]) -> bool:
    """Rule out names in prose cheaply, to spare compiling the larger patterns."""
    following = text[name.end() : name.end() + 64]
    if following.startswith(" is "):
        return _looks_generated(following[4:].partition(" ")[0])
    if following.lstrip("\\\"'`]* \t").startswith((":", "=", "：")):
        return True
    word = text[max(name.start() - 32, 0) : name.start()].rpartition(" ")[2]
    return following.startswith(" ") and word.startswith("--")


class _Assignment:
    """A secret's name and what follows it, which is the secret itself, or code, or prose."""

    def __init__(self, name: str, found: re.Match[str]) -> None:
        self.name, self.found, self.sign = name, found, found["sign"]
        self.is_password = name.lower().startswith(("pass", "pwd"))
        self.start = found.start("quoted" if found["quoted"] else "bare")
        self.value = found["quoted"] or (
            _compiled(r"&\w{1,32}=").split(found["bare"], maxsplit=1)[0].rstrip(".:")
        )
        self.end = self.start + len(self.value)
        self.after = found.string[self.end : self.end + 1]

    def span(self) -> tuple[int, int]:
        """Return the value's span. A very long one is judged by its start, and masked whole."""
        rest = _compiled(r"[\w+/=-][\w+/=.-]*").match(self.found.string, self.end)
        return self.start, rest.end() if rest else self.end

    def holds_secret(self) -> bool:
        value = self.value
        if len(value) < 4 or value.lower() in _COMMON_WORDS.split() or not self._is_plausible():
            return False
        return not (self.found["bare"] and self._is_code()) and not _is_placeholder(value)

    def _is_plausible(self) -> bool:
        if _looks_generated(self.value):
            return len(self.value) >= (5 if self.is_password else 8)
        # What is left reads as plain words, so the way it is written has to vouch for it.
        if self.sign in (" ", " is "):
            return False
        if self.name.lower() == "token" and not (len(self.value) >= 20 and self.value.isalpha()):
            return False
        return self._is_quoted_secret() if self.found["quoted"] else self._is_bare_secret()

    def _is_code(self) -> bool:
        if self.after in ("(", "[", "<", "{") and _compiled(r"[\w.:&*!-]+").fullmatch(self.value):
            return True
        return bool(_compiled(_CODE).fullmatch(self.value))

    def _is_quoted_secret(self) -> bool:
        value = self.value
        if "`" in self.found["quote"]:
            return False
        if " " in value:
            is_phrase = value.islower() and value.replace(" ", "").isalpha()
            return self.is_password and is_phrase and "pass" not in value
        if value.isupper() and "_" in value:
            return False
        return self.is_password or len(value) >= 12

    def _is_bare_secret(self) -> bool:
        """Judge an unquoted value, as in an environment file, a connection string or YAML."""
        value = self.value
        if self.name.isupper() and self.sign == "=":
            return not (value.isupper() and "_" in value)
        if not self.is_password or len(value) < 6 or "_" in value:
            return False
        if _compiled(_REFERENCE).search(value):
            return False
        if self.sign == "=":
            return self.after not in (",", ")")
        return self.sign == ": " and self.after in ("", "\r", "\n") and not value.istitle()


def _is_placeholder(value: str) -> bool:
    return bool(_compiled(_PLACEHOLDER).search(value))


def _looks_generated(value: str) -> bool:
    """Detect one word that mixes letters with digits, or changes case more than names do."""
    if " " in value:
        return False
    if _compiled("[0-9]").search(value):
        return bool(_compiled("[A-Za-z]").search(value))
    return len(value) >= 12 and len(_compiled("[a-z][A-Z]").findall(value)) * 5 > len(value)
