"""jsonargparse's nested reports, boiled down to the key at fault and what it allows."""

import difflib
import inspect
import re
from collections.abc import Iterable
from pkgutil import resolve_name

SCAFFOLDING = re.compile(
    r"Parser key|Does not validate|Subtypes:|Errors:|Problem with given class_path|Given value|"
    r"Expected a <class 'NoneType'>|Expected a path but"
)


def explain(message: str, options: Iterable[str] = ()) -> str:
    """One line for a parser's `message`. `options` are the flags that the parser knows."""
    if unknown := re.match(r"unrecognized arguments: (-*[\w.-]+)|Option '([\w.]+)' is not accepted", message):
        flag = unknown[1] or f"--{unknown[2]}"
        close = difflib.get_close_matches(flag, list(options), 3, 0.75)
        hint = (
            f"did you mean {' or '.join(close)}?"
            if close
            else "keys start with model, data, trainer or seed_everything"
        )
        return f"unknown key {flag.lstrip('-')}: {hint}"
    key = ".".join(re.findall(r'Parser key "([^"]+)"', message))
    if unknown := re.search(r"(?:Option|does not accept option|key) '([\w.]+)'(?: is not accepted)?", message):
        owners = re.findall(r"class_path[ =]'([\w.]+)'|Subtypes: \[<class '([\w.]+)'", message.split("Given value")[0])
        names = _argument_names("".join(owners[-1])) if owners else []
        return f"unknown key {'.'.join(filter(None, (key, unknown[1])))}" + (
            f": use one of {', '.join(names)}" if names else ""
        )
    lines = (line.strip().removeprefix("- ") for line in message.splitlines())
    reasons = "; ".join(dict.fromkeys(line for line in lines if line and not SCAFFOLDING.match(line)))
    reasons = re.sub(
        r"<class '([\w.]+)'>", r"\1", re.sub(r"Type .* expects a function or a callable class: ", "", reasons)
    )
    reasons = reasons.replace(
        "Expected a dot import path string:", "expected a known class name or a full class_path; got"
    )
    reasons = reasons.replace("; Expected", " or").replace("typing.Literal", "value among ")
    given = re.search(r"Given value: (?!Namespace|NestedArg|\{)(.*)", message)
    return (f"{key}: " if key else "") + reasons + (f"; got {given[1]}" if given and key else "")


def _argument_names(class_path: str) -> list[str]:
    names = []
    for cls in resolve_name(class_path).__mro__:
        if "__init__" not in vars(cls):
            continue
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        names += [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        if all(p.kind != p.VAR_KEYWORD for p in parameters):
            break
    return [name for name in dict.fromkeys(names) if name not in ("shape", "classes")]
