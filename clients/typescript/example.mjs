// Founders and their companies, from a server with the sample graph: node example.mjs HOST:PORT
import { connect } from "gqbe-client";

const client = connect(process.argv[2] ?? "127.0.0.1:50051");
const result = await client.query({ examples: [["Jerry Yang", "Yahoo!"]], k: 5 });
for (const answer of result.answers) {
  console.log(answer.entities.map((entity) => entity.name).join(" | "), answer.score.toFixed(2));
}
client.close();
