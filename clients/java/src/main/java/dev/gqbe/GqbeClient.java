package dev.gqbe;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.gqbe.v1.*;
import dev.gqbe.v1.QueryServiceGrpc.QueryServiceBlockingStub;
import io.grpc.Deadline;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;

/**
 * Asks a gqbe server in words, by example or by keyword. Many threads may share one.
 *
 * <pre>{@code
 * try (var client = GqbeClient.connect("127.0.0.1:50051")) {
 *   var table = client.ask("the five longest films");
 * }
 * }</pre>
 *
 * <p>Every method throws {@link GqbeException}. Interrupting a thread cancels its call.
 */
public final class GqbeClient implements AutoCloseable {
  // A stream costs more than a plain call, but spares both sides one huge message.
  private static final int STREAM_ABOVE_K = 200;
  private static final int LARGEST_PAGE = Integer.MAX_VALUE;
  private static final long FIRST_PAUSE_MS = 20;
  private static final long LONGEST_PAUSE_MS = 500;

  private final Endpoint endpoint;
  private final QueryServiceBlockingStub baseStub;
  private final Duration timeout;
  private final Duration retryFor;

  private GqbeClient(Endpoint endpoint, Duration timeout, Duration retryFor) {
    this.endpoint = endpoint;
    this.baseStub = QueryServiceGrpc.newBlockingStub(endpoint.channel());
    this.timeout = timeout;
    this.retryFor = retryFor;
  }

  /** Reaches the query server at "host:port". The first call makes the connection. */
  public static GqbeClient connect(String address) {
    return connect(address, new ConnectOptions());
  }

  /** As {@link #connect(String)}, with TLS, a token or other time limits. */
  public static GqbeClient connect(String address, ConnectOptions options) {
    return new GqbeClient(Endpoint.open(address, options), options.timeout, options.retryFor);
  }

  /** One row of ids, names, values or totals, for a request. */
  public static Row row(String... cells) {
    return Row.newBuilder().addAllCells(List.of(cells)).build();
  }

  /** A view of this client whose calls have another time limit. The two share one connection. */
  public GqbeClient withTimeout(Duration timeout) {
    return new GqbeClient(endpoint, timeout, retryFor);
  }

  /** Answers a question in words. To give rows of the answer too, use {@link #table}. */
  public TableResponse ask(String words) {
    return table(TableRequest.newBuilder().setWords(words).build());
  }

  /** Finds the table that words, a header or some rows describe. It is streamed, and returned whole. */
  public TableResponse table(TableRequest request) {
    if (!request.hasPageSize()) {
      return withLaterPages(table(request.toBuilder().setPageSize(LARGEST_PAGE).build()), request.getPacked());
    }
    return call(stub -> joined(stub.streamTable(request)));
  }

  /** Runs a result's query, a saved one or a SELECT as it stands, with no inference. */
  public TableResponse run(RunRequest request) {
    if (!request.hasPageSize()) {
      return withLaterPages(run(request.toBuilder().setPageSize(LARGEST_PAGE).build()), request.getPacked());
    }
    return call(stub -> joined(stub.streamRun(request)));
  }

  /** Finds the tuples most like some examples. A large result arrives as a stream, and is returned whole. */
  public QueryResponse query(QueryRequest request) {
    return call(stub -> request.getK() > STREAM_ABOVE_K ? queryInParts(stub, request) : stub.query(request));
  }

  /** Completes the empty cells of a table from its full rows. */
  public FillResponse fill(FillRequest request) {
    return call(stub -> stub.fill(request));
  }

  /** Finds the small trees that connect some words or entities. */
  public SearchResponse search(SearchRequest request) {
    return call(stub -> stub.search(request));
  }

  /** Finds up to k entities by id or name: exact matches, then prefixes, then near misses. */
  public List<Entity> lookup(String text, int k) {
    var request = LookupRequest.newBuilder().setText(text).setK(k).build();
    return call(stub -> stub.lookup(request)).getEntitiesList();
  }

  /** Describes one entity, with a page of its edges. */
  public ShowResponse show(ShowRequest request) {
    return call(stub -> stub.show(request));
  }

  /** Describes the graph, and suggests a few queries. */
  public InfoResponse info() {
    return call(stub -> stub.info(InfoRequest.getDefaultInstance()));
  }

  /** Lists the types with their attributes, and the labels between them. */
  public SchemaResponse schema() {
    return call(stub -> stub.schema(SchemaRequest.getDefaultInstance()));
  }

  /** Writes a table's query in another language, where it returns that table. */
  public String export(TableResponse table, ExportFormat format) {
    List<TableRow> ranked = table.getQuery().getLimit() > 0 ? table.getRowsList() : List.of();
    return export(table.getQuery(), format, ranked.stream().map(Cells::row).toList());
  }

  /** Writes a ranked result's query in another language, where it returns those answers in order. */
  public String export(QueryResponse result, ExportFormat format) {
    return export(result.getQuery(), format, result.getAnswersList().stream().map(GqbeClient::ids).toList());
  }

  /** Writes a bare query in another language, where it returns the rows that meet all of its conditions. */
  public String export(QueryGraph query, ExportFormat format) {
    return export(query, format, List.of());
  }

  /** Ends the connection once the calls under way have ended. */
  @Override
  public void close() {
    endpoint.channel().shutdown();
  }

  private String export(QueryGraph query, ExportFormat format, List<Row> answers) {
    var request = ExportRequest.newBuilder().setQuery(query).setFormat(format).addAllAnswers(answers).build();
    return call(stub -> stub.export(request)).getText();
  }

  private static Row ids(Answer answer) {
    return row(answer.getEntitiesList().stream().map(Entity::getId).toArray(String[]::new));
  }

  /** A server gives a very long table in several replies. Each call has its own time limit. */
  private TableResponse withLaterPages(TableResponse first, boolean packed) {
    var whole = first.toBuilder();
    var next = RunRequest.newBuilder().setQuery(first.getQuery()).setPageSize(LARGEST_PAGE).setPacked(packed);
    while (!whole.getNextPageToken().isEmpty() && whole.getExact()) {
      var page = run(next.setPageToken(whole.getNextPageToken()).build());
      page.getNotesList().stream().filter(note -> !whole.getNotesList().contains(note)).forEach(whole::addNotes);
      whole
          .addAllRows(page.getRowsList())
          .addAllBlocks(page.getBlocksList())
          .setNextPageToken(page.getNextPageToken())
          .setExact(page.getExact())
          .setInexactReason(page.getInexactReason());
    }
    return whole.build();
  }

  private static TableResponse joined(Iterator<TableResponse> parts) {
    var whole = TableResponse.newBuilder();
    parts.forEachRemaining(whole::mergeFrom);
    return whole.build();
  }

  private static QueryResponse queryInParts(QueryServiceBlockingStub stub, QueryRequest request) {
    var parts = stub.streamQuery(StreamQueryRequest.newBuilder().setRequest(request).build());
    var whole = QueryResponse.newBuilder();
    parts.forEachRemaining(response -> whole.mergeFrom(response.getPart()));
    return whole.build();
  }

  /** Makes one request, and repeats it while the server is unavailable. Every call only reads. */
  private <Response> Response call(Function<QueryServiceBlockingStub, Response> method) {
    Deadline deadline = after(timeout);
    Deadline giveUp = null;
    for (long pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      if (endpoint.channel().isShutdown()) {
        throw GqbeException.invalid("The client is closed. Connect again.");
      }
      try {
        return method.apply(baseStub.withDeadline(deadline));
      } catch (StatusRuntimeException failure) {
        GqbeException error = Failures.explain(failure, endpoint);
        giveUp = giveUp != null ? giveUp : deadline.minimum(after(retryFor));
        if (!(error instanceof GqbeException.Unavailable) || pause >= giveUp.timeRemaining(MILLISECONDS)) {
          throw error;
        }
      }
      // gRPC's own wait between attempts grows to two minutes, so a restarted server would look dead.
      endpoint.channel().resetConnectBackoff();
      sleep(pause);
    }
  }

  private static Deadline after(Duration duration) {
    return Deadline.after(NANOSECONDS.convert(duration), NANOSECONDS);
  }

  private static void sleep(long milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt();
      throw GqbeException.of("CANCELLED", "The thread was interrupted.");
    }
  }
}
