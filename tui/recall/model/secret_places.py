"""Secrets that are known by their place: in a URL, a header, a statement or a command."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from recall.model.secret_values import (
    Span,
    compiled,
    is_code,
    is_name,
    is_placeholder,
    is_random,
    looks_made_up,
    same_length_lower,
)

_REACH = 400  # a match starts, and its secret's line begins, this near to its hint


class Place(NamedTuple):
    """A pattern whose last group is a secret, if `accepts` agrees.

    Every match holds `sign` and, in lower case, one of the `hints`.
    """

    kind: str
    sign: str
    hints: tuple[str, ...]
    pattern: str
    accepts: Callable[[str], bool] = bool

    def find(self, text: str) -> Iterator[Span]:
        for window in self._windows(text):
            for found in compiled(self.pattern).finditer(text, *window):
                value = found[group := found.lastindex or 0]
                if self.accepts(value) and not (is_placeholder(value) or "[masked" in value):
                    yield *found.span(group), self.kind

    def _windows(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the stretches around the hints, which end at line ends and never overlap."""
        lower, start, end = same_length_lower(text), 0, 0
        for at in sorted(at for hint in self.hints for at in _occurrences(hint, lower)):
            if at - _REACH > end:
                yield start, end
                start = at - _REACH
            if at + _REACH > end:
                end = text.find("\n", at + _REACH) % (len(text) + 1)
        yield start, end


def _occurrences(word: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(word, at + 1)) >= 0:
        yield at


def _is_key(value: str) -> bool:
    return len(value) >= 16 and is_random(value)


def _is_password(value: str) -> bool:
    return len(value) >= 6 and looks_made_up(value) and not (is_name(value) or is_code(value))


def _is_no_port(value: str) -> bool:
    """`docker run --name mysql -p3306:3306` gives a port."""
    return not compiled(r"[\d.]+:[\d:]+").fullmatch(value)


def _option(program: str, option: str) -> Place:
    """Describe the option that gives a program a password."""
    in_a_command = r"(?:[^\n|;&`,]|(?<=\\)\n)"
    name = rf"(?<![\w-]){program}(?:dump|admin|sh|restore)?(?= )"
    arguments = rf"(?:(?! {program} ){in_a_command}){{0,300}}?"
    value = r"[\"']?([^\s\"'`]{3,255}[^\s\"'`.,;)])"
    return Place("password", " -", (program,), f"{name}{arguments} {option}{value}", _is_no_port)


# Without a user before it, `-print` is more likely an option than the password "rint".
_MYSQL_OPTION = r"(?:-u ?\S{1,64} -p|-p(?![a-z]+\b))"
_URL_USER = r"://([\w.~%+=-]{12,256}+)(?::[\w-]{0,32})?@\w"
_URL_PASSWORD = (
    r"://[^\s:/\"'<>]{0,128}+:(?![0-9]+[?#,]|x-oauth-basic@)([^\s/\"'`]{1,256})@[\w\[$<{]"
)
_QUERY_NAMES = ("key=", "sig=", "signature=", "auth=", "code=")
_QUERY = r"(?i)[?&;](?:key|sig|(?:x-\w{3,4}-)?signature|auth|code)=([\w%+/=.~-]*[\w=-])"
_AUTHORIZATION = r"""(?ix)
    (?: \bbearer[ ] | authorization["']?[:=,][ ]?["']?(?:[a-z-]{3,12}[ ](?:[a-z]{1,8}=)?)? )
    ([\w.~+/=-]{11,}[\w~+/=-])
"""
_AUTH_NAMES = ("auth=", "auth =", 'auth"', "auth:", "credential:", "credentials:", "credentials=")
_AUTH_FIELD = r"(?i)(?:auth|credentials?)[\"']?[ ]?[:=][ ]?[\"']?([\w+/-]{16,}+={0,2})(?![.(])"
_AUTH_PAIR = r"(?i)auth(?:=|)\([\"'][^\"'\n]{1,64}[\"'], ?[\"']([^\"'\s]{4,256})[\"']\)"
_COOKIE = r"""(?ix)
    (?: cookie["']?:[ ]?["']? | [ ](?:-b|--cookie)[ ]["']? | ;[ ] )
    [\w.-]{0,32}? (?:sess|sid|auth|jwt|remember) [\w.-]{0,32}+ = ([\w%+/=.:~-]*[\w=-])
"""
# In lower case, `identified by 'email'` is prose unless a statement leads to it.
_SQL = r"""(?x)
    (?: (?i: (?:(?:create|alter)[ ](?:user|role|login) | grant[ ]all) [ ][^\n;]{1,120}?
             [ ](?:by|password) )
      | IDENTIFIED[ ](?:WITH[ ]\w{1,40}[ ])?BY | (?:WITH|LOGIN|ENCRYPTED)[ ]PASSWORD
      | SET[ ]PASSWORD[ ](?:FOR[ ]\S{1,80}[ ])?= )
    [ ]{1,8} (?:PASSWORD\()?
    (?: '([^'\n]{1,256})' | "([^"\n]{1,256})" | (?=\w{0,40}[0-9])([\w\#$!]{5,64})[ ]?; )
"""
# `KEY` alone says little, so the value must hold a long run that no person would type.
_KEY_VARIABLE = r"""(?x)
    (?<!\w) (?!\w{0,64}?(?:PUB|SITE|GPG|CACHE|IDEMPOTENCY|PARTITION|PRIMARY|OBJECT|STORAGE|SORT))
    [A-Z0-9_]{1,64}_(?:KEY|PAT)(?:_(?!ID)[A-Z0-9]{1,10})? ["']?
    (?:,?\s{1,40}+"?value"?)? [ ]? [=:] [ ]? ["']? (?!pk_|/)
    (?=[\w+/-]{0,40}?[A-Za-z0-9+/]{12}) ([\w+/-]{20,}+={0,2}) (?![(\[]|\.\w)
"""
_LOGIN = r"""(?ix)
    (?:login|credentials|creds|account|/[ ]?password) [*:]{1,4}[ ] `?[\w.@+-]{2,64}`? [ ]/[ ]
    `?([^\s`|,;()]{5,63}[^\s`|,;().])
"""
_PIPED = (
    r"echo (?:-n )?[\"']?([^\s\"'|]{4,256})[\"']? ?\|[^\n|]{1,200}?--(?:password-stdin|with-token)"
)

PLACES = (
    Place("token", "@", ("://",), _URL_USER, is_random),
    Place("password", "@", ("://",), _URL_PASSWORD),
    Place("secret", "?", _QUERY_NAMES, _QUERY, _is_key),
    Place("token", "", ("bearer ", "authorization"), _AUTHORIZATION, looks_made_up),
    Place("secret", "", _AUTH_NAMES, _AUTH_FIELD, _is_key),
    Place("password", "(", ("auth=(", "auth("), _AUTH_PAIR, _is_password),
    Place("token", "=", ("cookie", " -b "), _COOKIE, _is_key),
    Place("password", "", ("identified ", " password '", ' password "', "set password"), _SQL),
    Place("secret", "_", ("_key", "_pat"), _KEY_VARIABLE, is_random),
    Place("password", " / ", ("login", "cred", "account", "password"), _LOGIN, _is_password),
    Place("password", ":5432:", (":5432:",), r"(?m)^[\w.*-]+:5432:[\w*-]+:[\w.-]+:(\S{4,})"),
    Place("password", "@tcp(", ("@tcp(",), r"\w:([^\s:\"'`]{1,256})@tcp\("),
    Place("password", "|", ("--password-stdin", "--with-token"), _PIPED),
    Place("token", " login ", ("vault login ",), r"vault login ([\w.-]+)", _is_key),
    _option("curl", r"(?:-u|--user|--proxy-user)[ =]?[\"']?[^\s:\"']{1,64}:"),
    _option("mysql", _MYSQL_OPTION),
    _option("mariadb", _MYSQL_OPTION),
    _option("mongo", "-p "),
    _option("sqlcmd", "-P ?"),
    _option("sshpass", "-p ?"),
    _option("redis-cli", "-a "),
    _option("ldapsearch", "-w "),
    _option("openssl", "-pass(?:in|out)? pass:"),
    _option("htpasswd", r"(?<=htpasswd )-\w{0,3}b\w{0,3} \S{1,200} \S{1,64} "),
    *(_option(f"{name} login", "-p ") for name in ("docker", "podman", "registry", "az", "oc")),
    _option("secret set", "(?:--body|--value|-b)[ =]"),
)
