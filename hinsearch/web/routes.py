"""The routes under /api. Each calls one method of the graph."""

from collections.abc import Callable
from io import StringIO
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse, Response

from hinsearch.api.results import Table
from hinsearch.web import answers, queries
from hinsearch.web.served import ServedGraph

# Further searches wait their turn. That bounds the memory, and leaves threads for suggestions.
SEARCHES_AT_ONCE = 4


def api_routes(graph: ServedGraph) -> APIRouter:
    router = APIRouter(prefix="/api", responses={"4XX": {"model": answers.Refusal, "description": "Refused"}})
    _add_browsing(router, graph)
    _add_searching(router, graph)
    return router


def _add_browsing(router: APIRouter, graph: ServedGraph) -> None:
    @router.get("/info", response_model=answers.Info)
    def info() -> Response:
        """The types and relations, with their sizes."""
        return JSONResponse(graph.info())

    @router.get("/find", response_model=answers.Findings)
    def find(query: Annotated[queries.Find, Query()]) -> Response:
        """Nodes by part of a name, forgiving typos."""
        return _respond(graph.find(**query.options()), query)

    @router.get("/nodes", response_model=answers.Nodes)
    def nodes(query: Annotated[queries.Nodes, Query()]) -> Response:
        """The type, id and name of each node given."""
        return _respond(graph.nodes(query.node), query)

    @router.get("/paths", response_model=answers.PathList)
    def paths(query: Annotated[queries.PathsBetween, Query()]) -> Response:
        """The metapaths between two types, each with its meaning in words."""
        return _respond(graph.paths(**query.options()), query)

    @router.get("/overview", include_in_schema=False)
    def overview() -> Response:
        return JSONResponse(graph.overview())


def _add_searching(router: APIRouter, graph: ServedGraph) -> None:
    turns = CapacityLimiter(SEARCHES_AT_ONCE)

    async def in_turn(search: Callable[[], Response]) -> Response:
        return await to_thread.run_sync(search, limiter=turns)

    @router.get("/similar", response_model=answers.Ranking)
    async def similar(query: Annotated[queries.Similar, Query()]) -> Response:
        """The nodes most like one, along given paths or along a mix that examples steer."""

        def search() -> Response:
            graph.check_similar(query)
            return _respond(graph.similar(**query.options()), query)

        return await in_turn(search)

    @router.get("/explain", response_model=answers.Explanation)
    async def explain(query: Annotated[queries.Explain, Query()]) -> Response:
        """How two nodes are related: the paths between them, each with its heaviest instances."""

        def search() -> Response:
            graph.check_explain(query)
            return _respond(graph.explain(**query.options()), query)

        return await in_turn(search)

    @router.get("/lookup", response_model=answers.Counterparts)
    async def lookup(query: Annotated[queries.Lookup, Query()]) -> Response:
        """The same entity in the other network of an aligned store, with the evidence."""
        return await in_turn(lambda: _respond(graph.lookup(**query.options()), query))


def _respond(table: Table[Any], query: queries.Query) -> Response:
    if query.format == "json":
        return JSONResponse(table.to_dict())
    text = StringIO()
    table.write_csv(text)
    download = {"Content-Disposition": f'attachment; filename="{type(query).__name__.lower()}.csv"'}
    return Response(text.getvalue(), media_type="text/csv", headers=download)
