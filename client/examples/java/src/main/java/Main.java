// Creates a collection, fills it, searches it with a filter and handles an error.
//
//   mvn -q compile exec:java [-Dexec.args=HOST:PORT]
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.sixhop.v1.*;

final String NAME = "books-java";

void main(String[] args) throws InterruptedException {
  String address = args.length > 0 ? args[0] : "127.0.0.1:6606";
  var channel = Grpc.newChannelBuilder(address, InsecureChannelCredentials.create()).build();
  try {
    run(channel);
  } finally {
    channel.shutdown().awaitTermination(5, TimeUnit.SECONDS);
  }
}

void run(ManagedChannel channel) {
  var deadline = Deadline.after(1, TimeUnit.MINUTES);
  var collections = CollectionServiceGrpc.newBlockingStub(channel).withDeadline(deadline);
  var points = PointServiceGrpc.newBlockingStub(channel).withDeadline(deadline);
  var searches = SearchServiceGrpc.newBlockingStub(channel).withDeadline(deadline);

  collections.create(
      CreateRequest.newBuilder()
          .setName(NAME)
          .setDimension(2)
          .setMetric(Metric.METRIC_L2)
          .build());
  points.upsert(
      UpsertRequest.newBuilder()
          .setCollection(NAME)
          .addPoints(book("solaris", List.of(0f, 0f), 1961))
          .addPoints(book("dune", List.of(3f, 4f), 1965))
          .addPoints(book("hyperion", List.of(6f, 8f), 1989))
          .build());

  for (Hit hit : searches.search(query(List.of(0f, 0f))).getHitsList()) {
    IO.println(hit.getId() + " " + hit.getDistance() + " " + hit.getPayload());
  }

  try {
    searches.search(query(List.of(0f, 0f, 0f))); // One component too many.
  } catch (StatusRuntimeException error) {
    if (error.getStatus().getCode() != Status.Code.INVALID_ARGUMENT) {
      throw error;
    }
    IO.println("refused: " + error.getStatus().getDescription());
  }

  collections.drop(DropRequest.newBuilder().setName(NAME).build());
}

Point book(String id, List<Float> values, int year) {
  return Point.newBuilder()
      .setId(id)
      .setVector(Vector.newBuilder().addAllValues(values))
      .setPayload("{\"year\":" + year + "}")
      .build();
}

SearchRequest query(List<Float> values) {
  return SearchRequest.newBuilder()
      .setCollection(NAME)
      .setVector(Vector.newBuilder().addAllValues(values))
      .setOptions(SearchOptions.newBuilder().setK(2).setFilter("{\"year\": {\"$gte\": 1965}}"))
      .build();
}
