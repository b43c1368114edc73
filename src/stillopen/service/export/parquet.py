"""Parquet with real types: times as timestamps, lists as lists."""

import io
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq
from typing_extensions import is_typeddict

from stillopen.service.export.formats import Heading, Pieces
from stillopen.service.jobs import Job

# A row group is held in memory until it is written.
_ROW_GROUP_BYTES = 8_000_000
_PLAIN = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def write(batches: Iterable[list[Job]], heading: Heading) -> Pieces:
    as_given = pa.schema(_fields(heading.columns, pa.string()))
    schema = pa.schema(
        _fields(heading.columns, pa.timestamp("ms", "UTC")),
        metadata={"stillopen.change_cursor": heading.cursor},
    )
    # Arrow's own allocator keeps tens of megabytes that it has finished with.
    pa.set_memory_pool(pa.system_memory_pool())
    sink = io.BytesIO()
    group: list[Any] = []
    size = 0
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for batch in batches:
            group.append(pa.RecordBatch.from_struct_array(pa.array(batch, pa.struct(as_given))))
            size += group[-1].nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group).cast(schema))
                group, size = [], 0
            yield _drained(sink)
        if group:
            writer.write_table(pa.Table.from_batches(group).cast(schema))
    yield _drained(sink)


def _drained(sink: io.BytesIO) -> bytes:
    written = sink.getvalue()
    sink.seek(0)
    sink.truncate()
    return written


def _fields(hints: Mapping[str, Any], time: Any) -> list[tuple[str, Any]]:
    return [
        (name, time if name.endswith("_at") else _arrow_type(hint, time))
        for name, hint in hints.items()
    ]


def _arrow_type(hint: Any, time: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        kinds = [each for each in arguments if each is not NoneType]
        return _arrow_type(float if float in kinds else kinds[0], time)
    if origin is list:
        return pa.list_(_arrow_type(arguments[0], time))
    if origin is dict:
        return pa.map_(pa.string(), _arrow_type(arguments[1], time))
    if is_typeddict(hint):
        return pa.struct(_fields(get_type_hints(hint), time))
    return pa.string() if origin is Literal else _PLAIN.get(hint, pa.string())
