"""Small faults to put into OpenCL C, found in its text one statement at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

# Where in a statement's text, and what to put there.
Change = tuple[int, int, str]

BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
OPERATORS = {
    **{"+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "&&": "||", "||": "&&"},
    **{"+=": "=", "-=": "+=", "*=": "/=", "^=": "&=", "==": "!=", "!=": "=="},
}
FUNCTIONS = {"min": "max", "fmax": "fmin", "atomic_add": "atomic_xchg", "atomic_inc": "atomic_dec"}
PARTNERS = [
    *[("row", "col"), ("rows", "cols"), ("i", "j"), ("m", "n"), ("n", "k"), ("across", "down")],
    *[("first_row", "first_col"), ("block_row", "block_col"), ("quad_row", "quad_col")],
    *[("height", "width"), ("x_pitch", "y_pitch"), ("item", "lane"), ("bin", "copy")],
]
RESPELLINGS = [
    (r"(?<=_id\()0(?=\))", "1"),
    (r"(?<=_id\()1(?=\))", "0"),
    (r"get_group_id", "get_local_id"),
    (r"get_global_id", "get_local_id"),
    (r"(?<=\.)x\b", "y"),
    (r"(?<=\.)w\b", "z"),
]
START_VALUE = r"(?:0|\{+0\}+|-INFINITY|-FLT_MAX)"


@dataclass(frozen=True)
class Statement:
    """A simple statement, or the head of an `if`, `for` or `while`."""

    start: int
    text: str
    is_body: bool  # Of an `if`, `else` or loop, without braces.
    function: str  # The text of its function up to its own end.


def statements(source: str) -> Iterator[Statement]:
    """Those within functions, in order. Comments and directives are blanked in their text."""
    code = re.sub(r"(?m)//.*|^#.*", lambda found: " " * len(found[0]), source)
    at = depth = function = 0
    is_body = False
    while token := re.compile(r"[{}]|\b(?:else|do)\b|\S").search(code, at):
        start, at = token.span()
        if depth == 0 and token[0] == "{" and not code[:start].rstrip().endswith(")"):
            at = code.index("}", at) + 1  # A struct or an enum.
        elif token[0] in "{}":
            depth += 1 if token[0] == "{" else -1
            function = at if depth == 0 else function
            is_body = False
        elif token[0] in ("else", "do"):
            is_body = True
        elif depth > 0:
            is_head = re.compile(r"(?:if|for|while) \(").match(code, start) is not None
            at = end_of_brackets(code, start) if is_head else code.index(";", start) + 1
            ends_do = is_head and code[at] == ";"
            if not ends_do:
                yield Statement(start, code[start:at], is_body, code[function:at])
            is_body = is_head and not ends_do
            at += ends_do


def end_of_brackets(code: str, start: int) -> int:
    at, depth = code.index("(", start) + 1, 1
    while depth > 0:
        depth += {"(": 1, ")": -1}.get(code[at], 0)
        at += 1
    return at


def replace_operators(text: str, table: dict[str, str]) -> Iterator[Change]:
    for found in re.finditer(r"(?<=\s)[-+*/%&|^=!<>]+(?=\s)", text):
        if found[0] in table:
            yield *found.span(), table[found[0]]


def off_by_one(statement: Statement) -> Iterator[Change]:
    yield from replace_operators(statement.text, BOUNDS)


def dropped_barrier(statement: Statement) -> Iterator[Change]:
    if statement.text.startswith("barrier("):
        yield 0, len(statement.text), ";"


def dropped_initialization(statement: Statement) -> Iterator[Change]:
    text = statement.text
    if re.fullmatch(rf"\S+ = {START_VALUE};", text):
        yield 0, len(text), ";"
    elif re.match(r"(?:float|u?int|long)\w* ", text):
        for found in re.finditer(rf" = {START_VALUE}(?=[,;])", text):
            yield *found.span(), ""


def swapped_index(statement: Statement) -> Iterator[Change]:
    text = statement.text
    for name, other in [*PARTNERS, *[pair[::-1] for pair in PARTNERS]]:
        if re.search(rf"\b{other}\b", statement.function):
            for found in re.finditer(rf"\b{name}\b(?! = )", text):
                yield *found.span(), other
    for pattern, other in RESPELLINGS:
        for found in re.finditer(pattern, text):
            yield *found.span(), other


def skipped_last_tile(statement: Statement) -> Iterator[Change]:
    loop = re.fullmatch(
        r"for \([^;]*; [^;<]+( <)[^;]+; (?:\+\+\w+.*|\w+ \+= (.+))\)", statement.text
    )
    if loop:
        yield loop.start(1), loop.start(1), f" + {loop[2] or 1}"


def wrong_operator(statement: Statement) -> Iterator[Change]:
    yield from replace_operators(statement.text, OPERATORS)
    for found in re.finditer(rf"\b({'|'.join(FUNCTIONS)})(?=\()", statement.text):
        yield *found.span(), FUNCTIONS[found[0]]


KINDS: dict[str, Callable[[Statement], Iterator[Change]]] = {
    "off-by-one bound": off_by_one,
    "dropped barrier": dropped_barrier,
    "dropped initialization": dropped_initialization,
    "swapped index": swapped_index,
    "skipped last tile": skipped_last_tile,
    "wrong operator": wrong_operator,
}


def with_probes(source: str, probe: Callable[[Statement], str]) -> str:
    """Evaluates the expression `probe(statement)` before each statement."""
    for statement in reversed(list(statements(source))):
        hit = probe(statement)
        before = f"if ({hit}, 0) ; else " if statement.is_body else f"{hit}; "
        source = source[: statement.start] + before + source[statement.start :]
    return re.sub(r"(?m)^#pragma unroll.*", "", source)
