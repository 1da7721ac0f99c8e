"""Secrets: the values of keywords such as `api_key=`, and keys that show by their shape what they are."""

import functools
import re

HIDDEN = "***"

# Wherever these name a value, it is a secret.
_SERVICES = "wandb|openai|anthropic|openrouter|gemini|google|azure|aws|github|gitlab|comet|neptune|slack|hf|hub"
_KEY_NAME = (
    rf"(?:api|access|secret|private|licen[cs]e|subscription|{_SERVICES})[-_]?key(?:[-_]?id)?|pass(?:word|wd|phrase)"
    rf"|(?:api|access|auth|bearer|refresh|session|{_SERVICES})[-_]?token"
)
_SURE_NAME = rf"{_KEY_NAME}|secret|credentials?|authori[sz]ation"
# In an agent's own words these may mean anything. As its keywords they are taken for secrets, or for a user's name.
_LIKELY_WORDS = {"key", "keys", "token", "auth", "bearer", "cookie", "cookies", "pass", "pw", "pwd", "pin", "pat"}
_LIKELY_WORDS |= {"secrets", "creds", "jwt", "otp", "sig", "signature", "dsn", "webhook", "headers"}
_LOGIN_WORDS = {"user", "username", "login", "email", "account", "entity"}
_LIKELY_WORDS |= _LOGIN_WORDS
# With one of these in its name, a key or a token is a dictionary's or a language model's.
_PLAIN_WORDS = {"obs", "observation", "action", "reward", "cost", "info", "state", "image", "sort", "group", "prompt"}
_PLAIN_WORDS |= {"stop", "start", "end", "eos", "bos", "pad", "max", "min", "limit", "budget"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SETTING = re.compile(r"[-+]?[0-9]{0,6}\.?[0-9]+(?:e[-+]?[0-9]+)?|true|false|none|null|", re.IGNORECASE)
_SWITCHES = ("true", "false", "none", "null", "")
_RANDOM = re.compile(r"(?=(?:\D*[0-9]){3})(?=.*[A-Za-z])[A-Za-z0-9+=]{24,}")
_PLAIN_PART = r"(?:[A-Z]?[a-z]{1,11}(?:[A-Z][a-z]{2,11}){0,3}|[A-Z]{1,11})"
# A number, or words such as `left`, `ArrowUp` and `hazard_12`.
_PLAIN = re.compile(rf"[-+]?[0-9]{{0,7}}\.[0-9]+|\W*{_PLAIN_PART}(?:[-_./]{_PLAIN_PART}){{0,3}}(?:_?[0-9]{{1,2}})?\W*")
_SHORTEST_KEY = 8
_NO_VALUE = "none|null|true|false|not?|missing|unknown|unset|invalid|required|empty|expired|please|the|str"

_VALUE = r"""[^\s,;&'"()\[\]{}<>]*[^\s,;&'"()\[\]{}<>.]"""
# Each ends with the group `secret`. They are compiled when they are first needed, as that takes milliseconds.
_IN_TEXT = (
    r"(?<=://)(?P<secret>[^\s/@]{1,2000})(?=@)",
    rf"(?i)[?&](?:key|token|auth|sig|[\w-]{{0,20}}signature)=(?P<secret>{_VALUE})",
    rf"(?i)(?:{_SURE_NAME}|\btoken)=(?![0-9]{{1,3}}\b|(?<=\btoken=)[0-9]{{4,6}}\b)(?P<secret>{_VALUE})",
    rf"(?i)(?:(?:{_KEY_NAME}|api key)(?:\\?[\"'])? *[:=] *|--(?:{_KEY_NAME}) +(?!-))(?!(?:{_NO_VALUE})\b|\\)"
    rf"(?P<secret>{_VALUE})",
    rf"""(?i)(?:{_SURE_NAME})(?:\\?["']: *| *= *)\\?["'](?P<secret>[^"'\\\n]+)""",
    rf"(?i)(?:{_SURE_NAME})(?: *[:=] *| )(?=[\w-]{{0,60}}[0-9])(?=[\w-]{{12}})(?P<secret>{_VALUE})",
    r"\b(?:Bearer|Authorization: \w+) (?=[\w.+/=-]{12})(?P<secret>[\w.+/=-]*[\w=])",
    r"\b(?P<secret>(?:sk-|hf_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|gsk_|AIza|AKIA|eyJ)[\w-]{16,}(?:\.[\w-]+)*)",
)
# These are secrets only if `is_secret_value` says so.
_NAMED = re.compile(
    r"""(?i)(?<![\w-])(?P<name>[\w-]{0,40}(?:key|token|secret))(?:\\?["'])? *[:=] *(?:\\?["'])?"""
    r"(?P<secret>[\w.+/=~-]*[\w=])"
)
# One quick search spares most texts all of the above.
_HINT = re.compile(
    r"key(?<=[^ ]key)|key[^ a-z]|key [=:]|token|pass(?:w|ph)|secret|credential|authori|auth=|sig=|signature=|bearer"
    r"|://|sk[-_]|hf_|gh[pousr]_|pat[-_]|xox|aiza|akia|eyj"
)


def words_of(name: str) -> list[str]:
    """The words of a name in snake, kebab or camel case, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


@functools.lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether a value under this name is a secret, wherever it is found."""
    return re.search(rf"(?:{_SURE_NAME})[0-9]*$", name, re.IGNORECASE) is not None


def is_secret_value(name: str, value: str) -> bool:
    """Whether a named text is a secret. Under a vague name such as `key`, only a long text unlike a word is one."""
    if value.lower() in _SWITCHES:
        return False
    if is_secret_name(name):
        return True
    if len(value) < _SHORTEST_KEY or not _may_name_secret(name):
        return False
    return not re.search(r"[^!-~]", value) and not _PLAIN.fullmatch(value)


@functools.lru_cache(maxsize=1024)
def _may_name_secret(name: str) -> bool:
    """Whether a name such as `key` or `hub_token` may be a secret's, depending on its value."""
    words = words_of(name)
    if not words or _PLAIN_WORDS.intersection(words) or words[-1] in _LOGIN_WORDS:
        return False
    return words[-1] in _LIKELY_WORDS or words[-1].endswith(("key", "token"))


def is_login(name: str, value: str) -> bool:
    """Whether a stored fact is someone's name. A longer text under `user` is a prompt."""
    return not _LOGIN_WORDS.isdisjoint(_last_word(name)) and 0 < len(value.split()) <= 3


@functools.lru_cache(maxsize=1024)
def _last_word(name: str) -> tuple[str, ...]:
    """The last word of a name, leaving out a final "name" or "id", as a tuple that is empty if there is none."""
    return tuple(words_of(re.sub(r"[-_]?(?:name|id)$", "", name, flags=re.IGNORECASE))[-1:])


def is_secret_keyword(name: str, value: str) -> bool:
    """Whether an agent's keyword is a secret. `token_limit=100` and `use_auth=true` are settings."""
    words = words_of(name)
    if value.lower() in _SWITCHES:
        return False
    if is_secret_value(name, value) or _RANDOM.fullmatch(value):
        return True
    if _PLAIN_WORDS.intersection(words):
        return False
    if _SETTING.fullmatch(value):
        return bool(words) and words[-1] in _LIKELY_WORDS and len(value) > 3
    is_joined = bool(words) and words[-1].endswith(("key", "token")) and len(value) >= 12  # As in `openaikey`.
    return is_joined or bool(_LIKELY_WORDS.intersection(words) or re.search(_SURE_NAME, name, re.IGNORECASE))


def secrets_in(text: str) -> list[str]:
    """The parts of a free text that show themselves to be secrets."""
    if not _HINT.search(text.lower()):
        return []
    named = [match["secret"] for match in _NAMED.finditer(text) if _is_named_secret(match)]
    return named + [match["secret"] for pattern in _IN_TEXT for match in re.finditer(pattern, text)]


def without_secrets(text: str) -> str:
    """A free text with each secret in it replaced by `HIDDEN`."""
    if _HINT.search(text.lower()):
        for pattern in _IN_TEXT:
            text = re.sub(pattern, _hidden, text)
        text = _NAMED.sub(lambda match: _hidden(match) if _is_named_secret(match) else match[0], text)
    return text


def _is_named_secret(match: re.Match[str]) -> bool:
    """Whether a match of `name: value` in a text gives a secret. Even "the secret:" may go on with a plain word."""
    name = "key" if is_secret_name(match["name"]) else match["name"]
    return is_secret_value(name, match["secret"])


def _hidden(match: re.Match[str]) -> str:
    """A match's text, with the secret at its end replaced by `HIDDEN`."""
    return match[0].removesuffix(match["secret"]) + HIDDEN
