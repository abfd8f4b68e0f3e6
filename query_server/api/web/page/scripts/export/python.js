// The page's question as a program for the Python SDK. JSON's strings and lists are also Python's.

import settings from "../../settings.js";
import { savedToken } from "../common/token.js";

const PRINT_ROWS = "for row in result.rows:\n    print([cell.text for cell in row.cells])";
const PRINT_ANSWERS =
  "for answer in result.answers:\n    print([entity.name for entity in answer.entities], answer.score)";

const literal = (value) =>
  Array.isArray(value)
    ? `[${value.map(literal).join(", ")}]`
    : value === true
      ? "True"
      : JSON.stringify(value);

export function pythonForAsk({ words, examples, header, whole, confirmed, counterExamples, where }) {
  const options = { header, whole, confirmed, counter_examples: counterExamples, where };
  return words
    ? program("ask", words, { examples, ...options }, PRINT_ROWS)
    : program("table", examples, options, PRINT_ROWS);
}

export const pythonForQuery = ({ examples, k, ranking, counterExamples, where, exclude }) =>
  program(
    "query",
    examples,
    { k, ranking, counter_examples: counterExamples, where, exclude },
    PRINT_ANSWERS,
  );

export const pythonForRun = ({ json }) => program("run", JSON.stringify(JSON.parse(json)), {}, PRINT_ROWS);

function program(method, first, options, ending) {
  const named = Object.entries(options)
    .filter(([, value]) => value && value.length !== 0 && value !== "default")
    .map(([name, value]) => `${name}=${literal(value)}`);
  const lines = [literal(first), ...named].map((argument) => `        ${argument},\n`);
  const address = literal(`${location.hostname}:${settings.grpcPort || "PORT"}`);
  const connection = [address, settings.tls && "tls=True", savedToken() && 'token=os.environ["GQBE_TOKEN"]'];
  return `${savedToken() ? "import os\n\n" : ""}import gqbe

with gqbe.connect(${connection.filter(Boolean).join(", ")}) as graph:
    result = graph.${method}(
${lines.join("")}    )

${ending}
`;
}
