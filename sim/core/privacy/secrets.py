"""Secrets: the values of keywords such as `api_key=`, and keys that show by their shape what they are."""

import re

HIDDEN = "***"

# Wherever these name a value, it is a secret.
_SURE_NAME = (
    r"(?:api|access|secret|private|licen[cs]e|subscription)[-_]?key(?:[-_]?id)?|pass(?:word|wd|phrase)|secret"
    r"|credentials?|authori[sz]ation|(?:api|access|auth|bearer|refresh|session|hf|hub)[-_]?token"
)
# In an agent's own words these may mean anything. As its keywords they are taken for secrets, or for a user's name.
_LIKELY_WORDS = {"key", "keys", "token", "auth", "bearer", "cookie", "cookies", "pass", "pw", "pwd", "pin", "pat"}
_LIKELY_WORDS |= {"secrets", "creds", "jwt", "otp", "sig", "signature", "dsn", "webhook", "headers"}
_LIKELY_WORDS |= {"user", "username", "login", "email", "account", "entity"}
# With one of these in its name, a key or a token is a dictionary's or a language model's.
_PLAIN_WORDS = {"obs", "observation", "action", "reward", "cost", "info", "state", "image", "sort", "group", "prompt"}
_PLAIN_WORDS |= {"stop", "start", "end", "eos", "bos", "pad", "max", "min", "limit", "budget"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SETTING = re.compile(r"[-+]?[0-9]{0,6}\.?[0-9]+(?:e[-+]?[0-9]+)?|true|false|none|null|", re.IGNORECASE)
_SWITCHES = ("true", "false", "none", "null", "")
_RANDOM = re.compile(r"(?=(?:\D*[0-9]){3})(?=.*[A-Za-z])[A-Za-z0-9+=]{24,}")

_VALUE = r"""[^\s,;&'"()\[\]{}<>]*[^\s,;&'"()\[\]{}<>.]"""
# Each ends with the group `secret`.
_IN_TEXT = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?<=://)(?P<secret>[^\s/@]{1,2000})(?=@)",
        rf"(?i)[?&](?:key|token|auth|sig|[\w-]{{0,20}}signature)=(?P<secret>{_VALUE})",
        rf"(?i)(?:{_SURE_NAME}|\btoken)=(?![0-9]{{1,3}}\b)(?P<secret>{_VALUE})",
        rf"""(?i)(?:{_SURE_NAME})(?:\\?["']: *| *= *)\\?["'](?P<secret>[^"'\\\n]+)""",
        rf"(?i)(?:{_SURE_NAME})(?: *[:=] *| )(?=[\w-]{{0,60}}[0-9])(?=[\w-]{{12}})(?P<secret>{_VALUE})",
        r"\b(?:Bearer|Authorization: \w+) (?=[\w.+/=-]{12})(?P<secret>[\w.+/=-]*[\w=])",
        r"\b(?P<secret>(?:sk-|hf_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|gsk_|AIza|AKIA|eyJ)[\w-]{16,}(?:\.[\w-]+)*)",
    )
)
# One quick search spares most texts all of the above.
_HINT = re.compile(
    r"key(?<=[^ ]key)|key[^ a-z]|key [=:]|token|pass(?:w|ph)|secret|credential|authori|auth=|sig=|signature=|bearer"
    r"|://|sk[-_]|hf_|gh[pousr]_|pat[-_]|xox|aiza|akia|eyj"
)


def words_of(name: str) -> list[str]:
    """The words of a name in snake, kebab or camel case, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def is_secret_name(name: str) -> bool:
    """Whether a value under this name is a secret, wherever it is found."""
    return re.search(rf"(?:{_SURE_NAME})[0-9]*$", name, re.IGNORECASE) is not None


def is_secret_keyword(name: str, value: str) -> bool:
    """Whether an agent's keyword is a secret. `token_limit=100` and `use_auth=true` are settings."""
    words = words_of(name)
    if value.lower() in _SWITCHES:
        return False
    if is_secret_name(name) or _RANDOM.fullmatch(value):
        return True
    if _PLAIN_WORDS.intersection(words):
        return False
    if _SETTING.fullmatch(value):
        return bool(words) and words[-1] in _LIKELY_WORDS and len(value) > 3
    is_joined = bool(words) and words[-1].endswith(("key", "token")) and len(value) >= 12  # As in `openaikey`.
    return is_joined or bool(_LIKELY_WORDS.intersection(words) or re.search(_SURE_NAME, name, re.IGNORECASE))


def secrets_in(text: str) -> list[str]:
    """What a free text shows to be secrets."""
    if not _HINT.search(text.lower()):
        return []
    return [match["secret"] for pattern in _IN_TEXT for match in pattern.finditer(text)]


def without_secrets(text: str) -> str:
    if _HINT.search(text.lower()):
        for pattern in _IN_TEXT:
            text = pattern.sub(lambda match: match[0].removesuffix(match["secret"]) + HIDDEN, text)
    return text
