import static dev.gqbe.GqbeClient.row;

import dev.gqbe.GqbeClient;
import dev.gqbe.v1.QueryRequest;

/** Founders and their companies, from a server with the sample graph. The argument is HOST:PORT. */
public class Example {
  public static void main(String[] arguments) {
    try (var client = GqbeClient.connect(arguments.length > 0 ? arguments[0] : "127.0.0.1:50051")) {
      var request = QueryRequest.newBuilder().addExamples(row("Jerry Yang", "Yahoo!")).setK(5).build();
      for (var answer : client.query(request).getAnswersList()) {
        System.out.printf(
            "%s | %s %.2f%n",
            answer.getEntities(0).getName(), answer.getEntities(1).getName(), answer.getScore());
      }
    }
  }
}
