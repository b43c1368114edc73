"""HTML, JSON, XML, dates and text, read into plain values. No I/O."""
