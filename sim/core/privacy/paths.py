"""Paths, from any system: cutting one down to its last name, and finding those in a free text."""

import contextlib
import getpass
import os
import re
from pathlib import Path

HOME = "~"

_HOMES = {"home", "users", "documents and settings"}
_USUAL_TOPS = {*_HOMES, "root", "tmp", "var", "usr", "opt", "etc", "srv", "mnt", "media", "volumes", "private", "data"}
_USUAL_TOPS |= {"scratch", "work", "workspace", "project", "projects", "nfs", "gpfs", "lustre", "content", "kaggle"}
_ENDINGS = (
    "zip|pt|pth|ckpt|onnx|safetensors|cleanrl_model|pkl|pickle|npz|npy|h5|hdf5|playhead|py|ipynb|json|jsonl|csv|tsv|txt"
    "|log|toml|yaml|yml|xml|png|jpg|mp4|html|pdf|so|dll|exe"
)
# In `1/np.log(2)` and `n/reply.json()` it is a function's name.
_ENDING = rf"(?<!\bnp)(?<!\bmath)(?<!\btorch)\.(?!log\()(?:{_ENDINGS})(?![^\W_]|_\w|\(\))"
# Addresses that lead to files, as does any with no host, such as `sqlite:///`.
FILE_ADDRESS = r"(?:file|s3a?|gs):/+|[a-z][a-z0-9+]{1,30}:/{3,}|(?:s?ftps?|ssh|scp|rsync|smb|nfs|hdfs|az)://[^\s/]*/"
_ROOT = (
    r"(?P<drive>(?:\\{2,4}\?\\+)?[A-Za-z]:(?:\\+|/(?!/)))"
    rf"|(?P<sure>(?:{FILE_ADDRESS})(?:[A-Za-z]:/)?"
    r"|(?:~[A-Za-z][\w.-]*|[\w.-]{1,64}@[\w.-]{1,255}:~?)/|\.\.[/\\]+(?=[\w.])"
    r"|~[/\\]+(?=[A-Za-z_.])|\\\\(?=[\w.$-]+\\[\w$])|\\{4}(?=[\w.$-]+\\\\[\w$])"
    rf"|\\(?=(?i:users|home)\\|(?:(?![nrt])[\w.-]{{2,255}}\\){{2,40}}[\w.-]{{1,255}}{_ENDING}))"
    r"|(?P<here>\.[/\\]+(?=[\w.]))"
    r"|(?P<variable>(?:\$[A-Z_]{3,}|\$\{[A-Z_]{3,}\}|%[A-Z_]{3,}%)[/\\]+)|(?://(?=[\w.-]+/)|/)(?=[\w.])"
)
# Markup, a bracket, an escape, a compiler's flag, a terminal's colour, or a script that has no spaces.
_GLUE = r"(?<=[*<.)\]~_-])|(?<=\\[nrt])|(?<=(?<!\w)-[A-Z])|(?<=[0-9]m)|(?<=[^\x00-\u2e7f])"
_INNER_HOME = r"(?<!\.(?:com|org|net|edu))[/\\]{1,2}(?=(?:home|Users)[/\\]{1,2}\w[^/\\\n]{0,64}[/\\])"
# This is compiled when it is first needed, as that takes milliseconds.
_START = (
    rf"(?P<address>\b(?!{FILE_ADDRESS})[a-z]{{2,12}}://(?:(?!{_INNER_HOME})[^\s\"'<>])*)"
    rf"|(?:(?<![\w/\\<.)\]*~-])|(?P<glued>{_GLUE}))(?:{_ROOT})|(?P<inner>{_INNER_HOME})"
    # A relative path shows only by its ending. One whose first name is like a host's is a web address.
    rf"|(?:(?<![\w/\\.@+=~-])(?!-[A-Z]/|_/)|(?<=\\[nrt]))"
    rf"(?P<relative>(?![\w.-]{{1,255}}\.(?:com|org|net|io|ai|co|edu)/)"
    rf"(?:[\w.@+-]{{1,255}}(?:/|\\{{1,2}}(?![nt]))(?:[\w.@+=-]{{1,255}}(?:/|\\{{1,2}})){{0,40}})"
    rf"(?=[\w.=+-]{{1,255}}{_ENDING}))"
)
# One quick search spares most texts the one above.
_HINT = re.compile(rf"[/\\](?:(?<![a-z0-9][/\\])|(?<=\\[nrt].)|(?<=[0-9]m.)|home|Users)|[~$]|:[/\\]|\.(?:{_ENDINGS})")
_NAME = re.compile(r'([^/\\\n\r\t"<>|*?`]{0,255})([/\\]*)')
_FILE_FIRST = re.compile(rf"[^ ]*{_ENDING}")
_FILE = re.compile(r"[^ (]*[^ .(]\.[A-Za-z]\w*\b(?!\()")
_FILE_WITH_SPACES = re.compile(rf"(?:[^ ]+ ){{1,5}}?[^ ]*\.(?:{_ENDINGS})\b")
_LAST_NAME = re.compile(r"(?:[\w.@+~$-]*\w(?:'(?=\w))?)*")
_PERSON = re.compile(r"[\w.'-]*\w(?:(?: (?:de|la|van|von|der|del|da|di|le))* [A-Z][\w'-]*)*")
_PROSE = {"and", "or", "to", "then", "is", "was", "not", "with", "from", "in", "at", "but", "so", "as", "on", "the"}
_CHOICES = {*_PROSE, "up", "down", "left", "right", "forward", "back", "north", "south", "east", "west", "yes", "no"}
_MOST_WORDS = 10


def is_rooted(text: str) -> bool:
    """Whether a text starts at a root, a drive, a server, a home or the working folder."""
    return re.match(_ROOT, text) is not None


def last_name(path: str) -> str:
    """The last name of a path, with the user's name taken out. A user's own folder becomes `~`."""
    *folders, name = re.split(r"[/\\]+", path.rstrip("/\\"))
    return HOME if folders and folders[-1].lower() in _HOMES else _without_user(name)


def names_user(path: str) -> bool:
    """Whether this user's name is in a path."""
    return any(_without_user(name) != name for name in re.split(r"[/\\]+", path))


def without_folders(text: str) -> str:
    """A free text with each path in it cut down to its last name. What may as well be words or arithmetic stays."""
    if ("/" not in text and "\\" not in text) or not _HINT.search(text):
        return text
    parts, done, at = [], 0, 0
    starts = re.compile(_START)
    while start := starts.search(text, at):
        at = start.end()
        if not start["address"] and (found := _path_at(text, start)):
            at, name = found
            parts += [text[done : start.start()], start["inner"] or "", name]
            done = at
    return "".join([*parts, text[done:]])


def in_shell_terms(text: str) -> str:
    """A text with the user's folders and name replaced by what a shell expands to them, such as `~` and `$USER`.

    It is for a report whose paths are there to be followed.
    """
    variable = "%{}%" if os.name == "nt" else "${}"
    folders = {
        os.environ.get("PLAYHEAD_HOME", ""): variable.format("PLAYHEAD_HOME"),
        os.path.expanduser(HOME): variable.format("USERPROFILE") if os.name == "nt" else HOME,  # noqa: PTH111
    }
    for folder, stand_in in folders.items():
        if is_rooted(folder := folder.rstrip("/\\")):
            text = text.replace(f"'{folder}/", f"{stand_in}/'")  # A shell expands nothing between quotes.
            text = re.sub(rf"(?<![\w/\\]){re.escape(folder)}(?![\w.-])", stand_in, text)
    name = "USERNAME" if os.name == "nt" else "USER"
    if user := os.environ.get(name):
        text = re.sub(rf"(?<=[/\\]){re.escape(user)}(?=[/\\]|$)", variable.format(name), text)
    return text


def _path_at(text: str, start: re.Match[str]) -> tuple[int, str] | None:
    """Where the path that begins at `start` ends, and what is left of it. None if it is no path."""
    folders: list[str] = []
    at = start.end()
    while not start["relative"] and _is_folder(text, name := _name_at(text, at), folders):
        folders.append(name[1])
        at = name.end()
    rest = _name_at(text, at)[1]
    if not _is_path(start, folders, rest):
        return None
    if folders and folders[-1].lower() in _HOMES and not _FILE_FIRST.match(rest) and (person := _PERSON.match(rest)):
        return at + person.end(), HOME
    if last := _LAST_NAME.match(rest)[0]:  # pyright: ignore[reportOptionalSubscript]
        return at + len(last), _without_user(last)
    if folders and rest[:1] in ("", *" ,.;:')]}"):  # It ends with a slash.
        return at, last_name("/".join(folders))
    return (at, "") if folders else None


def _name_at(text: str, at: int) -> re.Match[str]:
    """The text up to the next slash, and that slash if it is there."""
    match = _NAME.match(text, at)
    assert match is not None
    return match


def _is_folder(text: str, match: re.Match[str], above: list[str]) -> bool:
    """Whether the text up to a slash is one folder, and not the end of a path with other words after it."""
    name, slash = match.groups()
    words = name.split()
    if not slash or not words or name[0] == " " or name[-1] in " ,;:=(['" or re.search(r"[ ,;'(=][A-Za-z]:$", name):
        return False
    if len(words) == 1:
        return not re.match(rf".*(?:\.(?:{_ENDINGS})[,;:')\]]|[=,:](?:~|\.\.?)$)", name)
    if len(words) > _MOST_WORDS or _FILE_FIRST.match(name) or words[-1] in ("~", ".", ".."):
        return False
    is_prose = not name[0].isupper() and not _PROSE.isdisjoint(words)
    if is_prose or re.search(r"\w: |; |[')\]],? [a-z]+ ", name):
        return False
    if "\\" in slash or (above and (above[-1].lower() in _HOMES or name[0].isupper())):
        return True
    # Only what follows can show that the path goes on.
    following = _name_at(text, match.end())
    if _FILE.match(following[1]) or _FILE_WITH_SPACES.match(following[1]):
        return True
    return bool(above and following[2] and re.match(r"[^\W\d]", following[1]) and not following[1].endswith(" "))


def _is_path(start: re.Match[str], folders: list[str], rest: str) -> bool:
    """Whether the folders and the last name that follow `start` make a path, and not words or a formula.

    A slash or a drive letter is not enough: "/up/" is a word, and in "A:\\nDrop" the backslash is an escape.
    """
    if start["sure"] or start["variable"]:
        return True
    if start["relative"]:
        folders = re.split(r"[/\\]+", start["relative"])[:-1]
        is_unit = len(folders) == 1 and re.match(r"\w{1,4}\.so\b", rest)  # As in "10 km/h.so I slow down".
        return not is_unit and not all(map(_is_term, folders))
    has_file = bool(_FILE_FIRST.match(rest))
    if start["here"]:  # In `a ./b` it divides.
        return has_file or not all(_is_term(name.rstrip(".")) for name in folders)
    is_home = bool(folders) and folders[0].lower() in _HOMES
    if start["inner"]:
        return not all(map(_is_term, folders[1:]))
    if len(folders) == 1 and not is_home and re.match(r"\w(?![\w.-])", rest) and not names_user(folders[0]):
        return False  # Such as `a /var/n`.
    if start["glued"] is not None and not start["drive"] and not is_home:  # `f(x)/mean/count` is likelier.
        is_usual = len(folders) > 1 and folders[0].lower() in _USUAL_TOPS
        return is_usual or (has_file and not all(map(_is_term, folders))) or names_user("/".join(folders))
    if (folders and folders[0].lower() in _USUAL_TOPS) or has_file:
        return bool(folders or start["drive"])
    if start["drive"]:
        are_escapes = start[0].endswith("\\") and all(name.startswith(("n", "t")) for name in (*folders, rest))
        is_formula = start[0][0].islower() or any("{" in name for name in folders)
        return bool(folders) and not is_formula and (not are_escapes or bool(_FILE_WITH_SPACES.match(rest)))
    if all(map(_is_term, folders)) or re.fullmatch(r"api|v[0-9]", folders[0]):
        return False
    is_deep = len(folders) + bool(rest[:1].strip()) >= 3
    is_users = names_user("/".join([*folders, rest.partition(" ")[0]]))
    return is_deep or is_users or bool(_FILE.match(rest)) or os.path.isdir(f"/{folders[0]}")  # noqa: PTH112


def _is_term(name: str) -> bool:
    """Whether a name before a slash is likelier a variable, a number or one of some choices than a folder."""
    return len(name) < 2 or name.lower() in _CHOICES or re.fullmatch(r"[-+]?[0-9.]+", name) is not None


def _without_user(name: str) -> str:
    """A file's or a folder's name, with this user's name taken out of it."""
    users = set()
    with contextlib.suppress(KeyError, OSError, RuntimeError):  # A container's user may have no name and no home.
        users.add(Path.home().name)
        users.add(getpass.getuser())
    for user in filter(None, users):
        if name.casefold() == user.casefold():
            return HOME
        name = re.sub(rf"(?<![^\W_]){re.escape(user)}(?![^\W_])", "user", name, flags=re.IGNORECASE)
    return name
