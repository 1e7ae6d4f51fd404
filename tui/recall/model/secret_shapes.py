"""Secrets that are known by their shape, wherever they stand."""

from collections.abc import Iterator

from recall.model.secret_values import Span, compiled, is_placeholder, is_random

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
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abceoprs]|xapp)-[0-9][A-Za-z0-9-]{14,}"),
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
    ("Atlassian token", ("ATATT3",), r"ATATT3[\w=-]{40,}"),
    ("Azure secret", ("Q~",), r"(?<![\w~.-])[\w~.]{3}[0-9]Q~[\w~.-]{31,34}(?![\w~-])"),
    ("Databricks token", ("dapi",), _EDGE + r"dapi[0-9a-f]{32,}(?:-[0-9])?"),
    ("Doppler token", ("dp.",), _EDGE + r"dp\.(?:pt|st|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}"),
    ("Terraform token", (".atlasv1.",), r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}"),
    ("JWT", (".eyJ",), _EDGE + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
)
# Most other services follow one convention: a short prefix, then a long random part.
_PREFIXED = r"""(?x)
    (?<![\w+/.-]) (?P<prefix> [A-Za-z][A-Za-z0-9]{1,9} (?:[_-][A-Za-z0-9]{1,11}){0,2}? [_-] )
    (?![a-z]{1,11}[_-]) (?P<rest> [\w-]{30,}+ ={0,2} ) (?!\.[a-z]{2,4}\b|[+/])
"""
_PUBLIC_PREFIX = r"(?i)sha[0-9]|md5|pc?k_|pub|phc_|cs_|price_|nonce|[a-z_-]*(?:id|hash)[_-]"
# Digests and ids are hexadecimal too, so there the prefix has to say that it is a credential.
_SECRET_PREFIX = r"(?:^|[_-])(?:[a-z]{0,3}(?:key|pat|api|token|secret)|sk|pmak|pul|sbp)[_-]"
# Every token holds a run of 20 such characters, and few words do.
_TOKEN_BYTES = bytes(
    ord("a") if code < 128 and (chr(code).isalnum() or chr(code) in "_-.~") else ord(" ")
    for code in range(256)
)
_LONG_RUN = b"a" * 20

_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BLOCK = _KEY_HEADER + r"([^-]*(?:-(?!----)[^-]*)*)(-----END [A-Z0-9 ]{0,44}-----)?"
_KEY_LINES = r"(?:[^\w+/=]{0,16}(?:\\[rn]|[\w-]{1,12}: [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}))+"


def has_long_run(data: bytes) -> bool:
    return _LONG_RUN in data.translate(_TOKEN_BYTES)


def private_keys(text: str) -> Iterator[Span]:
    """Find PEM blocks, whole or cut off. Code that only names the header is left alone."""
    for block in compiled(_KEY_BLOCK).finditer(text):
        body, closed = block[1], block[2]
        if closed and compiled(r"[A-Za-z0-9+/]{40}|\A[\w\s\\+/=.]{8,}+\Z").search(body):
            yield *block.span(), "private key"
        elif (lines := compiled(_KEY_LINES).match(body)) and compiled(r"\w{16}").search(lines[0]):
            yield block.start(), block.start(1) + lines.end(), "private key"


def tokens(text: str) -> Iterator[Span]:
    for kind, hints, pattern in _TOKENS:
        for hint in hints:
            if hint in text:
                yield from ((*found.span(), kind) for found in compiled(pattern).finditer(text))
                break


def prefixed_tokens(text: str) -> Iterator[Span]:
    runs = text.encode("ascii", "replace").translate(_TOKEN_BYTES).decode()
    for run in compiled("a" * 33 + "a*").finditer(runs):
        found = compiled(_PREFIXED).match(text, run.start())
        if found and _is_token(*found.groups()):
            yield *found.span(), "token"


def _is_token(prefix: str, rest: str) -> bool:
    parts = compiled("[_-]").split(rest)
    if len(parts) * 8 > len(rest) + 8 or not is_random(max(parts, key=len)):
        return False
    if compiled(_PUBLIC_PREFIX).match(prefix) or is_placeholder(rest):
        return False
    if compiled("[0-9a-f]{12}|[0-9A-F]{12}").search(rest):
        return bool(compiled(_SECRET_PREFIX).search(prefix.lower()))
    return True
