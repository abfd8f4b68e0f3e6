import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.temporal.Temporal;
import java.util.Map;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.graphdb.Result;

/** Runs the Cypher in each line of JSON on an embedded Neo4j, and replies with a line of JSON. */
public class Shell {
  @SuppressWarnings("unchecked")
  public static void main(String[] arguments) throws Exception {
    var json = JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    var service =
        new DatabaseManagementServiceBuilder(Path.of(arguments[0]))
            .setConfig(GraphDatabaseSettings.pagecache_memory, 32L << 20)
            .setConfig(GraphDatabaseSettings.preallocate_logical_logs, false)
            // Neo4j would report its use to its makers.
            .setConfig(GraphDatabaseSettings.udc_enabled, false)
            .build();
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      var request = json.readValue(line, Map.class);
      var parameters = (Map<String, Object>) request.get("parameters");
      Object reply;
      try {
        var query = (String) request.get("query");
        reply = service.database("neo4j").executeTransactionally(query, parameters, Shell::rows);
      } catch (RuntimeException error) {
        reply = Map.of("error", error.toString());
      }
      System.out.println(json.writeValueAsString(reply));
    }
    service.shutdown();
  }

  private static Object plain(Object cell) {
    return cell instanceof Temporal ? cell.toString() : cell;
  }

  private static Object rows(Result result) {
    var columns = result.columns();
    return Map.of("rows", result.stream().map(row -> columns.stream().map(row::get).map(Shell::plain).toList()).toList());
  }
}
