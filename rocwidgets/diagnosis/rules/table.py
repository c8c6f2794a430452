"""One table of a rule file, read key by key. Each complaint names the file and the key."""

import re
from collections.abc import Collection
from typing import Any, NoReturn

from rocwidgets.common.errors import InputError
from rocwidgets.hip.releases import Release


class Table:
    """Compiling patterns is slow, so only a site's are checked here. A test checks the built-in ones."""

    def __init__(
        self, values: dict[str, Any], keys: Collection[str], file: str, path: str = "", *, is_sites: bool
    ) -> None:
        self._values, self._file, self._path, self.is_sites = values, file, path, is_sites
        for key in values:
            if key not in keys:
                self.refuse(key, f"is not a known key; use {', '.join(keys)}")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def has_any(self, keys: Collection[str]) -> bool:
        return not self._values.keys().isdisjoint(keys)

    def refuse(self, key: str, problem: str) -> NoReturn:
        message = f"{self._file}: {self._path}{key[:60]}: {problem}"
        raise InputError(" ".join(message.splitlines()), "rules")

    def value(self, key: str, kind: type | tuple[type, ...], described: str) -> Any:
        value = self._values.get(key)
        if value is not None and not isinstance(value, kind):
            self.refuse(key, f"must be {described}")
        return value

    def text(self, key: str, choices: Collection[str] = ()) -> Any:
        if key not in self._values:
            return None
        text = self.value(key, str, "text in quotes")
        self._check_choice(key, text, choices)
        return text

    def required(self, key: str, choices: Collection[str] = ()) -> Any:
        if not (text := self.text(key, choices)) or not text.strip():
            self.refuse(key, "is missing")
        return text

    def texts(self, key: str, choices: Collection[str] = ()) -> tuple[str, ...]:
        if (value := self._values.get(key)) is None:
            return ()
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in items):
            self.refuse(key, "must be text in quotes, or a list of such")
        for item in items:
            self._check_choice(key, item, choices)
        return tuple(items)

    def prose(self, key: str) -> str:
        return " ".join((self.text(key) or "").split())

    def count(self, key: str, default: int, most: int) -> int:
        number = self._values.get(key, default)
        if type(number) is not int or not 0 <= number <= most:
            self.refuse(key, f"must be a whole number from 0 to {most}")
        return number

    def pattern(self, key: str) -> str | None:
        source: str | None = self.text(key)
        self._check_pattern(key, source or "")
        return source

    def patterns(self, key: str) -> tuple[str, ...]:
        sources = self.texts(key)
        for source in sources:
            self._check_pattern(key, source)
        return sources

    def named_texts(self, key: str, *, are_patterns: bool = False) -> dict[str, str]:
        described = 'a table such as { name = "text" }'
        named: dict[str, str] = self.value(key, dict, described) or {}
        for text in named.values():
            if not isinstance(text, str):
                self.refuse(key, f"must be {described}")
            self._check_pattern(key, text if are_patterns else "")
        return named

    def release(self, key: str) -> Release | None:
        text = self.text(key)
        try:
            return None if text is None else Release.parse(text)
        except InputError:
            self.refuse(key, 'must be a release such as "6.4"')

    def table(self, key: str, keys: Collection[str]) -> "Table":
        return self._inner(self.value(key, dict, f"a table, written [{key}]") or {}, keys, key)

    def tables(self, key: str, keys: Collection[str]) -> list["Table"]:
        if key not in self._values:
            return []
        described = f"a list of tables, each written [[{key}]]"
        items = self.value(key, list, described)
        if not all(isinstance(item, dict) for item in items):
            self.refuse(key, f"must be {described}")
        return [self._inner(item, keys, f"{key}[{number}]") for number, item in enumerate(items, 1)]

    def _inner(self, values: dict[str, Any], keys: Collection[str], name: str) -> "Table":
        return Table(values, keys, self._file, f"{self._path}{name}.", is_sites=self.is_sites)

    def _check_pattern(self, key: str, source: str) -> None:
        if not self.is_sites:
            return
        try:
            re.compile(source)
        except (re.error, ValueError, OverflowError, RecursionError) as error:
            self.refuse(key, f"is not a regular expression: {error}")

    def _check_choice(self, key: str, text: str, choices: Collection[str]) -> None:
        if choices and text not in choices:
            self.refuse(key, f"{text[:60]!r} is not one of {', '.join(dict.fromkeys(choices))}")
