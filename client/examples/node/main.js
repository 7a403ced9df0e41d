// Creates a collection, fills it, searches it with a filter and handles an error.
//
//   npm ci && node main.js [HOST:PORT]
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const definition = await protoLoader.load(
  ["sixhop/v1/collection.proto", "sixhop/v1/point.proto", "sixhop/v1/search.proto"],
  { includeDirs: [`${import.meta.dirname}/../../../proto`], defaults: true },
);
const api = grpc.loadPackageDefinition(definition).sixhop.v1;

const address = process.argv[2] ?? "127.0.0.1:6606";
const [collections, points, searches] = [
  api.CollectionService,
  api.PointService,
  api.SearchService,
].map((Service) => new Service(address, grpc.credentials.createInsecure()));

const call = (client, method, request) =>
  promisify(client[method]).call(client, request, { deadline: Date.now() + 60_000 });

const name = "books-node";
const book = (id, values, year) => ({ id, vector: { values }, payload: JSON.stringify({ year }) });
const search = (values) =>
  call(searches, "Search", {
    collection: name,
    vector: { values },
    options: { k: 2, filter: JSON.stringify({ year: { $gte: 1965 } }) },
  });

await call(collections, "Create", { name, dimension: 2, metric: "METRIC_L2" });
await call(points, "Upsert", {
  collection: name,
  points: [
    book("solaris", [0, 0], 1961),
    book("dune", [3, 4], 1965),
    book("hyperion", [6, 8], 1989),
  ],
});

const { hits } = await search([0, 0]);
for (const hit of hits) console.log(hit.id, hit.distance.toFixed(1), hit.payload);

try {
  await search([0, 0, 0]); // One component too many.
} catch (error) {
  if (error.code !== grpc.status.INVALID_ARGUMENT) throw error;
  console.log("refused:", error.details);
}

await call(collections, "Drop", { name });
