"""The tools. Each method's docstring and annotations are what an assistant reads about it."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field

from gqbe import AsyncGraph
from gqbe.errors import InvalidRequestError
from gqbe.results import TableResult
from gqbe_app.agents import replies
from gqbe_app.agents.replies import Reply

Rows = list[list[Annotated[str, Field(coerce_numbers_to_str=True)]]]
Examples = Annotated[
    Rows, Field(description='Rows of names, ids or values: [["Chai", "18"], ["Chang", "?"]]. ? is unknown.')
]
Header = Annotated[list[str] | None, Field(description='Words for each column: ["region", "total sales"].')]
Whole = Annotated[bool, Field(description="The examples are the entire result, as in a report.")]
Confirmed = Annotated[Rows | None, Field(description="Rows that were in question, and belong.")]
CounterExamples = Annotated[Rows | None, Field(description="Rows that do not belong.")]
Where = Annotated[
    list[str] | None,
    Field(
        description="Conditions in SQL's spelling over the columns A, B, ... and what they lead to, such as "
        "B < 10, A.supplier.Country IN ('Norway', 'Sweden') or count(A.orders) = 0."
    ),
]
K = Annotated[int, Field(ge=1, le=100, description="How many answers.")]
PageSize = Annotated[int, Field(ge=1, le=500)]
PageToken = Annotated[str, Field(description="From the page before. Keep the other arguments as they were.")]
Language = Annotated[Literal["sql", "sparql", "cypher"], Field(description="To write the query in.")]

_NO_ROWS: Rows = []


class Tools:
    def __init__(self, graph: AsyncGraph, timeout: float | None) -> None:
        self._graph, self._timeout = graph, timeout

    async def schema(
        self,
        type: Annotated[str | None, Field(description="The only type to list.")] = None,
        page_size: PageSize = 150,
        page_token: PageToken = "",
    ) -> Reply:
        """List the types or tables with counts, attributes, sample values and the labels between them.

        Start here. The type "" stands for entities that have none.
        """
        if page_token and not page_token.isdecimal():
            raise InvalidRequestError("The page token is not from this tool. Leave it out to start again.")
        start = int(page_token[:9] or 0)
        return replies.of_schema(await self._graph.schema(timeout=self._timeout), type, start, page_size)

    async def ask(
        self,
        words: Annotated[str, Field(description='Such as "top 10 customers by sales in 2019".')],
        examples: Examples = _NO_ROWS,
        header: Header = None,
        whole: Whole = False,
        where: Where = None,
        confirmed: Confirmed = None,
        counter_examples: CounterExamples = None,
        language: Language = "sql",
        page_size: PageSize = 20,
        page_token: PageToken = "",
    ) -> Reply:
        """Answer a question in words with a table and its query, with no need for joins.

        The rows are a guess at what was meant, so read what was understood, its confidence and the unused
        words. Use the schema's names. Any rows of the answer that you know prove the reading.
        """
        result = await self._graph.ask(
            words,
            examples,
            header=header or (),
            whole=whole,
            confirmed=confirmed or (),
            counter_examples=counter_examples or (),
            where=where or (),
            page_size=page_size,
            page_token=page_token,
            timeout=self._timeout,
        )
        reply = replies.of_table(result)
        if page_token:
            return reply
        return replies.joined(reply, replies.of_doubts(result), await self._query_of(result, language))

    async def table(
        self,
        examples: Examples = _NO_ROWS,
        header: Header = None,
        whole: Whole = False,
        where: Where = None,
        confirmed: Confirmed = None,
        counter_examples: CounterExamples = None,
        language: Language = "sql",
        page_size: PageSize = 20,
        page_token: PageToken = "",
    ) -> Reply:
        """From a few rows of a table, get all of its rows, its count and its query, with no need for joins.

        The rows are a guess at what was meant, so read what was understood and its confidence. State the
        conditions that you know in `where`. Where the confidence is low, answer the reply's question.
        A cell may also be a total, such as a customer's number of orders.
        """
        answers = confirmed, counter_examples
        return await self.ask("", examples, header, whole, where, *answers, language, page_size, page_token)

    async def run(
        self,
        sql: Annotated[str, Field(description="One SELECT, with the names that schema lists.")] = "",
        # Never a text, which the SDK would take for the path of a file.
        query: Annotated[
            dict[str, Any] | None, Field(description="As `ask` or `table` gave it, or gqbe saved it.")
        ] = None,
        language: Language = "sql",
        page_size: PageSize = 20,
        page_token: PageToken = "",
    ) -> Reply:
        """Get the rows of a SELECT or of a query, with no guessing. To change a table, edit its SQL."""
        result = await self._graph.run(
            query, sql=sql, page_size=page_size, page_token=page_token, timeout=self._timeout
        )
        reply = replies.of_table(result)
        return reply if page_token else replies.joined(reply, await self._query_of(result, language))

    async def similar(self, examples: Examples, where: Where = None, k: K = 10) -> Reply:
        """Rank the rows that are most like some examples, near misses included. One example is enough."""
        result = await self._graph.query(examples, k, where=where or (), timeout=self._timeout)
        return replies.of_answers(result)

    async def search(
        self,
        text: Annotated[str, Field(description='Keywords, "quoted phrases", type:word or column:value.')],
        k: K = 5,
    ) -> Reply:
        """Find the small trees of connected entities that hold all of some words. Raise k for more."""
        return replies.of_trees(await self._graph.search(text, k, timeout=self._timeout))

    async def relate(
        self, entities: Annotated[list[str], Field(description="From 2 to 8 names or ids.")], k: K = 5
    ) -> Reply:
        """Find how some entities are connected. Raise k for more ways."""
        return replies.of_trees(await self._graph.relate(entities, k=k, timeout=self._timeout))

    async def lookup(self, text: str, k: K = 10) -> Reply:
        """Find entities and their ids by a name, its start, or a misspelling."""
        return replies.of_entities(await self._graph.lookup(text, k, timeout=self._timeout))

    async def show(
        self,
        entity: Annotated[str, Field(description="A name or an id.")],
        label: Annotated[str, Field(description="The only label whose edges to list.")] = "",
        page_size: PageSize = 20,
        page_token: PageToken = "",
    ) -> Reply:
        """Describe one entity: its type, its attributes, its number of edges by label, and those edges."""
        result = await self._graph.show(
            entity, label=label, page_size=page_size, page_token=page_token, timeout=self._timeout
        )
        return replies.of_entity(result, is_first_page=not page_token)

    async def _query_of(self, result: TableResult, language: Language) -> Reply:
        """The rows are still worth having where a language does not fit the source."""
        saved = json.loads(await self._graph.export(result, "json", timeout=self._timeout))
        reply = Reply([f"Query for run: {replies.compact(saved)}"], {"query": saved})
        try:
            code = (await self._graph.export(result, language, timeout=self._timeout)).strip()
        except InvalidRequestError as error:
            return replies.joined(reply, Reply([f"Not in {language}: {error}"], {"refusal": str(error)}))
        return replies.joined(reply, Reply([f"In {language}:\n{code}"], {language: code}))
