// Solves a batch on a gridpath server. Usage: npm start [HOST:PORT]

import { fileURLToPath } from "node:url";

import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

import type { ProtoGrpcType } from "./gen/gridpath.js";
import type { Job } from "./gen/gridpath/v1/Job.js";
import type { JobResult__Output as JobResult } from "./gen/gridpath/v1/JobResult.js";

const jobs: Job[] = [
  { id: "booster", grid: { cols: 3, cells: [1, 1, 1, 2, 1, 1, 1, 1, 1] }, booster: {} },
  { id: "descent", grid: { cols: 3, cells: [1, 2, 3, 4, 5, 6, 4, 9, 0] }, descent: {} },
  { id: "harvest", grid: { text: "[[3,1,1],[2,5,1],[1,5,5],[2,1,1]]" }, harvest: {} },
  { id: "reals", grid: { cols: 2, realCells: [0.5, 2] }, harvest: {} },
  { id: "bad", grid: { cols: 2, cells: [1, -1] }, harvest: {} },
];

function describe({ booster, descent, harvest, noPath, error }: JobResult): string {
  if (booster) return `${booster.jumps} jumps`;
  if (descent) return `max ${descent.max?.total}, min ${descent.min?.total}`;
  if (harvest) return `total ${harvest.total}`;
  if (noPath) return `no path: ${noPath.reason}`;
  if (error) return `${error.code}: ${error.message}`;
  return "an outcome that this client does not know";
}

// The options must match those of `npm run generate`. 64-bit totals arrive as strings.
const definition = loadSync("gridpath/v1/gridpath.proto", {
  includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
  longs: String,
  enums: String,
  defaults: true,
  oneofs: true,
});
const { Solver } = (loadPackageDefinition(definition) as unknown as ProtoGrpcType).gridpath.v1;

const solver = new Solver(process.argv[2] ?? "127.0.0.1:50051", credentials.createInsecure());
try {
  // This throws unless the call ends with OK, which means that no result is missing.
  const results: AsyncIterable<JobResult> = solver.solveBatch(
    { jobs },
    { deadline: Date.now() + 60_000 },
  );
  for await (const result of results) {
    console.log(`${result.id}: ${describe(result)}`);
  }
} finally {
  solver.close();
}
