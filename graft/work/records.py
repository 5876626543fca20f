"""Typed access to JSON objects that people also write by hand."""

from copy import copy
from typing import Any, Self, TypeVar, dataclass_transform, get_origin

from graft.system import jsonio

Json = dict[str, Any]


@dataclass_transform(kw_only_default=True)
class Record:
    """A JSON object whose fields are attributes, so that mypy checks their names.

    `vars(record)` is the object itself, so unknown fields and key order are kept. Subclasses
    declare the types that graft writes; nothing is validated. A field with a default may be
    missing. Give a subclass no methods: a hand-written field of the same name would hide them.
    """

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    @classmethod
    def of(cls, fields: Json) -> Self:
        """Wrap a JSON object. Changes to the record change that object."""
        record = object.__new__(cls)
        record.__dict__ = fields
        return record

    @classmethod
    def each_in(cls, value: object) -> list[Self]:
        """Wrap the objects in a list, and skip anything else."""
        items = value if isinstance(value, list) else []
        return [cls.of(each) for each in items if isinstance(each, dict)]

    @classmethod
    def empty(cls) -> Self:
        """Return a record in which each field without a default is [], {} or null."""
        blank: dict[object, object] = {list: [], dict: {}}
        hints = {name: hint for name, hint in cls.__annotations__.items() if name not in vars(cls)}
        return cls.of({name: copy(blank.get(get_origin(hint))) for name, hint in hints.items()})

    def __contains__(self, field: str) -> bool:
        return field in self.__dict__

    def __delattr__(self, field: str) -> None:
        self.__dict__.pop(field, None)


R = TypeVar("R", bound=Record)


def replace(record: R, **fields: Any) -> R:
    """Return a copy with other values in those fields. The two share their lists and objects."""
    return record.of(vars(record) | fields)


def to_json(value: object) -> object:
    """Replace a record, or a list of them, by plain JSON values."""
    if isinstance(value, Record):
        return {key: to_json(each) for key, each in vars(value).items()}
    is_records = isinstance(value, list) and value and isinstance(value[0], Record)
    return list(map(vars, as_list(value))) if is_records else value


def as_list(value: object) -> list[Any]:
    """Read what people write where a list belongs: a list, one item, or nothing."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def as_strings(value: object) -> list[str]:
    items = value if type(value) is list else as_list(value)  # this runs for every task
    return [each if type(each) is str else jsonio.dumps(each).decode() for each in items]
