from hinsearch.store.changing import Change, Report

__all__ = ["Change", "Report"]
