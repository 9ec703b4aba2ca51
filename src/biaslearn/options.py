"""Options that are declared once, as the fields of a dataclass.

The command's flags, Python's keywords and a study file's schema are all made from those fields.
"""

import numbers
from collections.abc import Iterable, Mapping, Sized
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, Self, get_args, get_origin

from biaslearn.errors import InputError
from biaslearn.messages import suggestion

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def option(default: Any, help: str, metavar: str | None = None, **limits: Any) -> Any:
    """Declare a field of an `OptionSet`. `limits` are JSON Schema's, such as `enum`."""
    return field(default=default, metadata={"help": help, "metavar": metavar, "limits": limits})


@dataclass(frozen=True)
class Option:
    """One declared field. If `many`, it holds several values of `type`."""

    name: str
    type: type
    many: bool
    default: Any
    help: str
    metavar: str | None
    limits: Mapping[str, Any]

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def schema(self) -> dict[str, Any]:
        kind = "array" if self.many else _JSON_TYPES[self.type]
        schema = {"description": self.help, "type": kind, "default": self.default, **self.limits}
        if self.many:
            schema |= {"items": {"type": "string"}, "default": _plain(self.default)}
        if self.default is None:
            schema["type"] = [kind, "null"]
            if "enum" in schema:
                schema["enum"] = [*schema["enum"], None]
        return schema

    def checked(self, value: Any) -> Any:
        """The value in the declared type. None stands for the default."""
        if value is None:
            return self.default
        if self.many:
            return as_strings(value)
        if not self._can_be(value):
            wanted = {str: "one name", int: "a whole number", float: "a number"}
            raise InputError(
                f"{self.name}: must be {wanted.get(self.type, 'True or False')}, "
                f"not {f'a {type(value).__name__}' if _is_collection(value) else repr(value)}"
            )
        value, limits = self.type(value), self.limits
        if value not in limits.get("enum", [value]):
            *others, last = limits["enum"]
            raise InputError(f"{self.flag} must be {', '.join(others)} or {last} but is {value!r}")
        if (low := limits.get("minimum")) is not None and value < low:
            raise InputError(f"{self.flag} must be at least {low} but is {value}")
        if (high := limits.get("maximum")) is not None and value > high:
            raise InputError(f"{self.flag} must be at most {high} but is {value}")
        return value

    def _can_be(self, value: Any) -> bool:
        if _is_collection(value):
            return False
        if self.type is bool:
            return value in (True, False)
        number = numbers.Integral if self.type is int else numbers.Real
        return self.type is str or (isinstance(value, number) and not isinstance(value, bool))


@dataclass(frozen=True)
class OptionSet:
    """Each field is an `option`, or another set, which a study file nests under the field's name.

    The first line of a subclass's docstring is the heading of its flags in `--help`.
    """

    def __post_init__(self) -> None:
        for one in self.own_options():
            object.__setattr__(self, one.name, one.checked(getattr(self, one.name)))

    @classmethod
    @cache
    def own_options(cls) -> list[Option]:
        return [
            Option(one.name, *_type_of(one.type), one.default, **one.metadata)
            for one in fields(cls)
            if one.metadata
        ]

    @classmethod
    def inner_sets(cls) -> dict[str, Any]:
        return {one.name: one.type for one in fields(cls) if not one.metadata}

    @classmethod
    def all_options(cls) -> list[Option]:
        inner = [one for part in cls.inner_sets().values() for one in part.all_options()]
        return inner + cls.own_options()

    @classmethod
    def schema(cls) -> dict[str, Any]:
        properties = {name: part.schema() for name, part in cls.inner_sets().items()}
        properties |= {one.name: one.schema() for one in cls.own_options()}
        required = [
            one.name
            for one in fields(cls)
            if one.default is MISSING and one.default_factory is MISSING
        ]
        return {
            "type": "object",
            "additionalProperties": False,
            "required": required,
            "properties": properties,
        }

    @classmethod
    def check_names(cls, names: Iterable[str], function: str) -> None:
        """Refuse a keyword that is no option, as Python refuses any unknown keyword."""
        known = [one.name for one in cls.all_options()]
        if unknown := sorted(set(names) - set(known)):
            hint = suggestion(unknown[0], known)
            raise TypeError(f"{function} has no option {unknown[0]!r}; {hint}")

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> Self:
        """From flat keywords, as the command and Python give them. Other keys are ignored."""
        inner = {name: part.from_keywords(given) for name, part in cls.inner_sets().items()}
        return cls(**inner, **{one.name: given.get(one.name) for one in cls.own_options()})

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        """From nested keys, as a study file gives them. Other keys are ignored."""
        sets = cls.inner_sets().items()
        inner = {name: part.from_json(content.get(name, {})) for name, part in sets}
        return cls(**inner, **{one.name: content.get(one.name) for one in cls.own_options()})

    def to_json(self) -> dict[str, Any]:
        return {one.name: _plain(getattr(self, one.name)) for one in fields(self)}

    def arguments(self) -> list[str]:
        """The command's arguments that give each option that is not at its default."""
        found = [word for name in self.inner_sets() for word in getattr(self, name).arguments()]
        for one in self.own_options():
            if (value := getattr(self, one.name)) == one.default:
                continue
            if one.type is bool:
                found.append(one.flag if value else one.flag.replace("--", "--no-"))
            else:
                for item in value if one.many else [value]:
                    found += [one.flag, str(item)]
        return found


def as_strings(values: Any) -> tuple[str, ...]:
    """A tuple from JSON's list, or from the lone value that callers often pass."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(map(str, values))
    return (str(values),)


def _is_collection(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str)


def _plain(value: Any) -> Any:
    if isinstance(value, OptionSet):
        return value.to_json()
    return list(value) if isinstance(value, tuple) else value


def _type_of(annotation: Any) -> tuple[type, bool]:
    """The type of a value, and whether there are many, from one like `tuple[str, ...] | None`."""
    if isinstance(annotation, UnionType):
        [annotation] = set(get_args(annotation)) - {NoneType}
    return (str, True) if get_origin(annotation) is tuple else (annotation, False)
