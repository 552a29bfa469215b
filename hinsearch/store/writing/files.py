from hinsearch.store.writing.transactions import check_destination, write_store

__all__ = ["check_destination", "write_store"]
