"""The routes under /api. Each calls one method of the graph."""

from collections.abc import Callable
from io import StringIO
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel

from hinsearch.results import Table
from hinsearch.web import answers, queries
from hinsearch.web.served import ServedGraph

Answerer = Callable[[Any], Table[Any]]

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

    @_route(router, queries.Find, answers.Findings)
    def find(query: queries.Find) -> Table[Any]:
        """Nodes by part of a name, forgiving typos."""
        return graph.find(**query.options())

    @_route(router, queries.Nodes, answers.Nodes)
    def nodes(query: queries.Nodes) -> Table[Any]:
        """The type, id and name of each node given."""
        return graph.nodes(query.node)

    @_route(router, queries.PathsBetween, answers.PathList)
    def paths(query: queries.PathsBetween) -> Table[Any]:
        """The metapaths between two types, each with its meaning in words."""
        return graph.paths(**query.options())

    @router.get("/overview", include_in_schema=False)
    def overview() -> Response:
        return JSONResponse(graph.overview())


def _add_searching(router: APIRouter, graph: ServedGraph) -> None:
    turns = CapacityLimiter(SEARCHES_AT_ONCE)

    @_route(router, queries.Similar, answers.Ranking, turns)
    def similar(query: queries.Similar) -> Table[Any]:
        """The nodes most like one, along given paths or along a mix that examples steer."""
        graph.check_similar(query)
        return graph.similar(**query.options())

    @_route(router, queries.Explain, answers.Explanation, turns)
    def explain(query: queries.Explain) -> Table[Any]:
        """How two nodes are related: the paths between them, each with its heaviest instances."""
        graph.check_explain(query)
        return graph.explain(**query.options())

    @_route(router, queries.Lookup, answers.Counterparts, turns)
    def lookup(query: queries.Lookup) -> Table[Any]:
        """The same entity in the other network of an aligned store, with the evidence."""
        return graph.lookup(**query.options())


def _route(
    router: APIRouter, asked: type[queries.Query], answer: type[BaseModel], turns: CapacityLimiter | None = None
) -> Callable[[Answerer], None]:
    """Serve a function under its name, on a thread. FastAPI's own reading of parameters takes longer than a search."""

    def add(function: Answerer) -> None:
        async def endpoint(request: Request) -> Response:
            query = asked.read(request.query_params)
            return await to_thread.run_sync(lambda: _respond(function(query), query), limiter=turns)

        name, described = function.__name__, {"parameters": asked.parameters()}
        router.add_api_route(
            f"/{name}",
            endpoint,
            name=name,
            description=function.__doc__,
            response_model=answer,
            openapi_extra=described,
        )

    return add


def _respond(table: Table[Any], query: queries.Query) -> Response:
    if query.format == "json":
        return JSONResponse(table.to_dict())
    text = StringIO()
    table.write_csv(text)
    download = {"Content-Disposition": f'attachment; filename="{type(query).__name__.lower()}.csv"'}
    return Response(text.getvalue(), media_type="text/csv", headers=download)
