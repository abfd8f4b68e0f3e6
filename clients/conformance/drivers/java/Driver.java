import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.gqbe.Cells;
import dev.gqbe.ConnectOptions;
import dev.gqbe.GqbeClient;
import dev.gqbe.GqbeException;
import dev.gqbe.v1.*;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Makes the calls on standard input with the Java client. The protocol is in ../../README.md. */
public class Driver {
  record Command(
      Settings connect,
      String call,
      String then,
      JsonObject request,
      Long timeoutMs,
      Long cancelAfterMs,
      int repeat) {}

  record Settings(
      String address,
      Long timeoutMs,
      Long retryMs,
      Boolean tls,
      String caCert,
      String clientCert,
      String clientKey,
      String token,
      String tokenFile) {}

  private static final Gson GSON = new Gson();
  private static final Map<Settings, GqbeClient> CLIENTS = new HashMap<>();
  private static QueryServiceGrpc.QueryServiceBlockingStub bareStub;

  public static void main(String[] arguments) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var out = new PrintStream(System.out, true, UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      try {
        out.println(GSON.toJson(Map.of("response", perform(GSON.fromJson(line, Command.class)))));
      } catch (GqbeException error) {
        Thread.interrupted();
        out.println(GSON.toJson(Map.of("error", describe(error))));
      }
    }
  }

  private static Object perform(Command command) throws IOException {
    GqbeClient shared = CLIENTS.computeIfAbsent(command.connect, Driver::connect);
    var client = command.timeoutMs == null ? shared : shared.withTimeout(Duration.ofMillis(command.timeoutMs));
    if (command.cancelAfterMs != null) {
      CompletableFuture.delayedExecutor(command.cancelAfterMs, TimeUnit.MILLISECONDS)
          .execute(Thread.currentThread()::interrupt);
    }
    return switch (command.call) {
      case "ask" -> json(client.ask(command.request.get("words").getAsString()));
      case "table" ->
          followUp(client, client.table(read(command, TableRequest.newBuilder()).build()), command.then);
      case "run" -> json(client.run(read(command, RunRequest.newBuilder()).build()));
      case "schema" -> json(client.schema());
      case "query" ->
          followUp(client, client.query(read(command, QueryRequest.newBuilder()).build()), command.then);
      case "fill" -> json(client.fill(read(command, FillRequest.newBuilder()).build()));
      case "search" -> json(client.search(read(command, SearchRequest.newBuilder()).build()));
      case "lookup" -> {
        var request = read(command, LookupRequest.newBuilder());
        var entities = client.lookup(request.getText(), request.getK());
        yield json(LookupResponse.newBuilder().addAllEntities(entities).build());
      }
      case "show" -> json(client.show(read(command, ShowRequest.newBuilder()).build()));
      case "info" -> json(client.info());
      case "export" -> {
        var request = read(command, ExportRequest.newBuilder());
        yield Map.of("text", client.export(request.getQuery(), request.getFormat()));
      }
      case "timeClient", "timeStub" -> {
        var request = read(command, QueryRequest.newBuilder()).build();
        if (bareStub == null) {
          var channel = Grpc.newChannelBuilder(command.connect.address, InsecureChannelCredentials.create());
          bareStub = QueryServiceGrpc.newBlockingStub(channel.build());
        }
        boolean bare = command.call.equals("timeStub");
        yield repeat(bare ? () -> bareStub.query(request) : () -> client.query(request), command.repeat);
      }
      default -> Map.of();
    };
  }

  private static Object followUp(GqbeClient client, TableResponse table, String then) throws IOException {
    var rows = table.getRowsList();
    return switch (then == null ? "" : then) {
      case "" -> json(table);
      case "values" -> rows.stream().map(row -> row.getCellsList().stream().map(Driver::typed).toList()).toList();
      case "again" -> {
        var request = TableRequest.newBuilder().addExamples(Cells.row(rows.get(0)));
        rows.stream().skip(1).map(Cells::row).forEach(request::addConfirmed);
        yield json(client.table(request.build()));
      }
      case "run" -> runAgain(client, table.getQuery());
      default -> Map.of("text", client.export(table, ExportFormat.valueOf(then)));
    };
  }

  private static Object followUp(GqbeClient client, QueryResponse result, String then) throws IOException {
    return switch (then == null ? "" : then) {
      case "" -> json(result);
      case "run" -> runAgain(client, result.getQuery());
      default -> Map.of("text", client.export(result, ExportFormat.valueOf(then)));
    };
  }

  private static Object runAgain(GqbeClient client, QueryGraph query) throws IOException {
    var ran = client.run(RunRequest.newBuilder().setQuery(query).build());
    String text = client.export(ran, ExportFormat.EXPORT_FORMAT_SQL);
    return Map.of("rows", json(ran).getAsJsonObject().get("rows"), "text", text);
  }

  private static Object typed(Cell cell) {
    Object value = Cells.value(cell) instanceof LocalDate day ? day.atStartOfDay() : Cells.value(cell);
    if (value instanceof LocalDateTime moment) {
      return Map.of("moment", moment.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME));
    }
    return value;
  }

  private static GqbeClient connect(Settings settings) {
    var options =
        new ConnectOptions()
            .caCert(path(settings.caCert))
            .clientCert(path(settings.clientCert), path(settings.clientKey))
            .token(settings.token)
            .tokenFile(path(settings.tokenFile));
    Optional.ofNullable(settings.tls).ifPresent(options::tls);
    Optional.ofNullable(settings.timeoutMs).map(Duration::ofMillis).ifPresent(options::timeout);
    Optional.ofNullable(settings.retryMs).map(Duration::ofMillis).ifPresent(options::retryFor);
    return GqbeClient.connect(settings.address, options);
  }

  private static Path path(String name) {
    return name == null ? null : Path.of(name);
  }

  private static <Builder extends Message.Builder> Builder read(Command command, Builder builder)
      throws IOException {
    for (String table : List.of("examples", "confirmed", "counterExamples", "rows")) {
      if (command.request.has(table)) {
        var rows = command.request.getAsJsonArray(table).asList();
        rows.replaceAll(cells -> GSON.toJsonTree(Map.of("cells", cells)));
      }
    }
    JsonFormat.parser().merge(command.request.toString(), builder);
    return builder;
  }

  private static JsonElement json(Message message) throws IOException {
    return JsonParser.parseString(JsonFormat.printer().print(message));
  }

  private static double[] repeat(Runnable query, int count) {
    var seconds = new double[count];
    for (int i = 0; i < count; i++) {
      long start = System.nanoTime();
      query.run();
      seconds[i] = (System.nanoTime() - start) / 1e9;
    }
    return seconds;
  }

  private static JsonObject describe(GqbeException error) throws IOException {
    var detail =
        ErrorDetail.newBuilder()
            .setReason(error.getReason())
            .setText(error.getText())
            .addAllCandidates(error.getCandidates())
            .addAllSuggestions(error.getSuggestions());
    String type = error.getClass() == GqbeException.class ? "Internal" : error.getClass().getSimpleName();
    JsonObject described = json(detail.build()).getAsJsonObject();
    described.addProperty("type", type.replaceAll("\\B[A-Z]", "_$0").toUpperCase());
    described.addProperty("message", error.getMessage());
    return described;
  }
}
