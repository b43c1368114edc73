"""Parquet with real types: times as timestamps, lists as lists."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq
from typing_extensions import is_typeddict

from stillopen.service.export.writers import Chunks, ExportHeader
from stillopen.service.jobs import Job

# A row group is held in memory until it is written.
_ROW_GROUP_BYTES = 12_000_000
_JOBS_AT_ONCE, _CHARACTERS_AT_ONCE = 250, 1_000_000
# Each row group's least and greatest values stay in memory until the end, so few columns get them.
_COLUMNS_WITH_STATISTICS = ["posted_at", "closed_at", "last_verified_at"]
_SCALAR_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_TIME = pa.timestamp("ms", "UTC")


def write(batches: Iterable[list[Job]], header: ExportHeader) -> Chunks:
    row = _struct(header.columns)
    schema = pa.schema(row, metadata={"stillopen.change_cursor": header.cursor})
    parse_times = _time_parser(row)
    sink = io.BytesIO()
    group: list[Any] = []
    size = 0
    with pq.ParquetWriter(
        sink, schema, compression="zstd", write_statistics=_COLUMNS_WITH_STATISTICS
    ) as writer:
        for batch in _joined(batches):
            rows = pa.array(list(map(parse_times, batch)), row)
            group.append(pa.RecordBatch.from_struct_array(rows))
            size += rows.get_total_buffer_size()
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
            yield _drain(sink)
        if group:
            writer.write_table(pa.Table.from_batches(group))
    yield _drain(sink)


def _joined(batches: Iterable[list[Job]]) -> Iterator[list[Job]]:
    """Joins small batches, since Arrow spends time and memory on each column of each one."""
    jobs: list[Job] = []
    characters = 0
    for batch in batches:
        jobs += batch
        characters += sum(len(job.get("description") or "") for job in batch)
        if len(jobs) >= _JOBS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield jobs
            jobs, characters = [], 0
    if jobs:
        yield jobs


def _drain(sink: io.BytesIO) -> bytes:
    written = sink.getvalue()
    sink.seek(0)
    sink.truncate()
    return written


def _time_parser(struct: Any) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """Arrow could parse the times itself, but its compute library takes 10 MB to load."""
    readers: dict[str, Callable[[Any], Any]] = {}
    for field in struct:
        if field.type == _TIME:
            readers[field.name] = datetime.fromisoformat
        elif pa.types.is_struct(field.type):
            readers[field.name] = _time_parser(field.type)
    return lambda values: {
        **values,
        **{name: values[name] and read(values[name]) for name, read in readers.items()},
    }


def _struct(hints: Mapping[str, Any]) -> Any:
    return pa.struct(
        (name, _TIME if name.endswith(("_at", "_since")) else _arrow_type(hint))
        for name, hint in hints.items()
    )


def _arrow_type(hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        kinds = [each for each in arguments if each is not NoneType]
        return _arrow_type(float if float in kinds else kinds[0])
    if origin is list:
        return pa.list_(_arrow_type(arguments[0]))
    if origin is dict:
        return pa.map_(pa.string(), _arrow_type(arguments[1]))
    if is_typeddict(hint):
        return _struct(get_type_hints(hint))
    return pa.string() if origin is Literal else _SCALAR_TYPES.get(hint, pa.string())
