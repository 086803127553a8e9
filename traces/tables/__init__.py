"""Any file of named columns, as people and their tools save them: text, workbooks, arrays and Parquet."""

from .formats import read_table
from .table import Table, listed, plain_name

__all__ = ["Table", "listed", "plain_name", "read_table"]
