"""The measures, one to a file. docs/plugins.md shows how another package adds one."""

from hinsearch.engine.factors import Factors, Normaliser
from hinsearch.engine.scorer import Scorer
from hinsearch.engine.sparse import Vector
from hinsearch.measures.base import GraphMeasure, Measure, PathMeasure, Settings

__all__ = ["Factors", "GraphMeasure", "Measure", "Normaliser", "PathMeasure", "Scorer", "Settings", "Vector"]
