"""Parses HTML, JSON, XML, dates and text into plain values. Nothing here does I/O."""
