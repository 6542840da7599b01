package example;

import gridpath.v1.Batch;
import gridpath.v1.Booster;
import gridpath.v1.Descent;
import gridpath.v1.Grid;
import gridpath.v1.Harvest;
import gridpath.v1.Job;
import gridpath.v1.JobResult;
import gridpath.v1.SolverGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Solves a batch on a gridpath server. */
public final class Client {
  private Client() {}

  /** Takes the server's HOST:PORT as an optional argument. */
  public static void main(String[] args) throws InterruptedException {
    String address = args.length > 0 ? args[0] : "127.0.0.1:50051";
    ManagedChannel channel =
        Grpc.newChannelBuilder(address, InsecureChannelCredentials.create()).build();
    try {
      // This throws unless the call ends with OK, which means that no result is missing.
      SolverGrpc.newBlockingStub(channel)
          .withDeadlineAfter(1, TimeUnit.MINUTES)
          .solveBatch(batch())
          .forEachRemaining(result -> System.out.println(result.getId() + ": " + describe(result)));
    } finally {
      channel.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
    }
  }

  private static Batch batch() {
    Booster booster = Booster.getDefaultInstance();
    Descent descent = Descent.getDefaultInstance();
    Harvest harvest = Harvest.getDefaultInstance();
    Grid.Builder reals = Grid.newBuilder().setCols(2).addAllRealCells(List.of(0.5, 2.0));
    return Batch.newBuilder()
        .addJobs(job("booster", 3, List.of(1, 1, 1, 2, 1, 1, 1, 1, 1)).setBooster(booster))
        .addJobs(job("descent", 3, List.of(1, 2, 3, 4, 5, 6, 4, 9, 0)).setDescent(descent))
        .addJobs(job("harvest", 3, List.of(3, 1, 1, 2, 5, 1, 1, 5, 5, 2, 1, 1)).setHarvest(harvest))
        .addJobs(Job.newBuilder().setId("reals").setGrid(reals).setHarvest(harvest))
        .addJobs(job("bad", 2, List.of(1, -1)).setHarvest(harvest))
        .build();
  }

  private static Job.Builder job(String id, int cols, List<Integer> cells) {
    return Job.newBuilder().setId(id).setGrid(Grid.newBuilder().setCols(cols).addAllCells(cells));
  }

  private static String spell(double total) {
    return BigDecimal.valueOf(total).stripTrailingZeros().toPlainString();
  }

  private static String describe(JobResult result) {
    // The getters of an outcome that is not set return zeros, so ask which one is.
    return switch (result.getOutcomeCase()) {
      case BOOSTER -> result.getBooster().getJumps() + " jumps";
      case DESCENT -> {
        String max = spell(result.getDescent().getMax().getTotal());
        String min = spell(result.getDescent().getMin().getTotal());
        yield "max " + max + ", min " + min;
      }
      case HARVEST -> "total " + spell(result.getHarvest().getTotal());
      case NO_PATH -> "no path: " + result.getNoPath().getReason();
      case ERROR -> result.getError().getCode() + ": " + result.getError().getMessage();
      // A later proto file may add outcomes.
      default -> "an outcome that this client does not know";
    };
  }
}
