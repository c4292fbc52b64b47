"""Prepare a source for cel-python's parser.

Its lexer takes exponential time on an unclosed string of backslashes, ends raw strings in the
wrong place and gives `true` no position. So it is shown a copy of equal length in which strings
and words are blanked, and their text is read back from the source by position.
"""

import re

from wloop.lang.predicates.errors import PredicateError
from wloop.lang.predicates.limits import MAX_DEPTH, MAX_LENGTH, TOO_DEEP

TOKEN = re.compile(
    r"""
      (?P<blank> [\t\n\f\r ]+ | //[^\n]* )
    | (?P<string>
          [rR] (?P<raw3> "{3} | '{3} ) .*? (?P=raw3)
        | (?P<quote3> "{3} | '{3} ) (?: \\. | [^\\] )*? (?P=quote3)
        | [rR] (?! "{3} | '{3} ) (?P<raw> ["'] ) [^\r\n]*? (?P=raw)
        | (?! "{3} | '{3} ) (?P<quote> ["'] ) (?: \\. | [^\\\r\n] )*? (?P=quote)
      )
    | (?P<unclosed> [rR]? ["'] )
    | (?P<bytes> (?: [bB][rR]? | [rR][bB] ) ["'] )
    | (?P<kept> [0-9]\w* | in\b )
    | (?P<word> \w+ )
    | (?P<open> [(\[{] )
    | (?P<close> [)\]}] )
    """,
    re.VERBOSE | re.DOTALL | re.ASCII,
)


def blanked(source: str) -> str:
    """The source on one line, with its structure and positions but none of its text."""
    if len(source) > MAX_LENGTH:
        raise PredicateError(MAX_LENGTH + 1, f"a predicate may be at most {MAX_LENGTH} characters")
    depth = 0
    string_end = -1

    def blank(token: re.Match[str]) -> str:
        nonlocal depth, string_end
        offset, width = token.start() + 1, len(token[0])
        match token.lastgroup:
            case "blank":
                return " " * width
            case "word":
                return "_" * width
            case "string" if token.start() == string_end:
                # Blanked, neighbours could read as one string in triple quotes.
                raise PredicateError(offset, "an operator is missing between two strings")
            case "string":
                string_end = token.end()
                return f'"{"_" * (width - 2)}"'
            case "unclosed":
                raise PredicateError(offset, "this string is not closed")
            case "bytes":
                raise PredicateError(offset, "bytes are not supported; write a string")
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth > MAX_DEPTH:
            raise PredicateError(offset, TOO_DEEP)
        return token[0]

    return TOKEN.sub(blank, source)
