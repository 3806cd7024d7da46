"""Runs ClickHouse's own HTTP server, which chdb's library holds: run_clickhouse.py LIBRARY ARGUMENT..."""

import ctypes
import sys

arguments: list[bytes] = [b"clickhouse", *(word.encode() for word in sys.argv[2:])]
library: ctypes.CDLL = ctypes.CDLL(sys.argv[1])
library.chdb_query_cmdline.restype = ctypes.c_void_p
library.chdb_result_error.argtypes = [ctypes.c_void_p]
library.chdb_result_error.restype = ctypes.c_char_p
result: int = library.chdb_query_cmdline(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments))
sys.exit(f"The server stopped: {library.chdb_result_error(result)!r}")
