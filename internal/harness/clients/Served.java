import java.io.File;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.FutureTask;

/** The handlers with which the tests of cmd/belfry try the Java worker. served.py has the same. */
public final class Served {
    private Served() {
    }

    public static void main(String[] args) throws Exception {
        BelfryWorker worker = new BelfryWorker(System.getenv("BELFRY_SERVER"), System.getenv("BELFRY_TOKEN"))
            .name("client").label("kind", "copied").grace(Duration.ofSeconds(1));
        if (System.getenv("STOP_WHEN_CUT_OFF") != null) {
            worker.stopWhenCutOff();
        }
        worker.handler("client.echo", "Echo", "{\"type\": \"object\", \"properties\": {\"text\": {\"type\": \"string\"}}}", run -> {
            run.log(BelfryWorker.Level.WARN, (String) run.params.get("text"));
            run.progress(3, 4);
            return run.params;
        });
        worker.handler("client.blanks", Served::blanks).handler("client.later", Served::later).handler("client.span", run -> run.traceparent);
        worker.handler("client.end", Served::end).handler("client.flood", Served::flood).handler("client.wait", Served::await).run();
    }

    private static Object end(BelfryWorker.Run run) {
        String why = "原因 " + run.attempt;
        switch ((String) run.params.get("how")) {
            case "skip":
                throw new BelfryWorker.Skip(why);
            case "permanent":
                throw new BelfryWorker.Permanent(why);
            default:
                throw new IllegalStateException(why);
        }
    }

    private static Object flood(BelfryWorker.Run run) {
        for (int number = 1; number <= 1500; number++) {
            run.log(number + " " + String.join("", Collections.nCopies(200, "行")));
        }
        return null;
    }

    private static Object blanks(BelfryWorker.Run run) {
        for (int count = 0; count < 11_000; count++) {
            run.log("");
        }
        return null;
    }

    private static Object later(BelfryWorker.Run run) {
        FutureTask<int[]> task = new FutureTask<>(() -> {
            run.log("awaiting");
            Thread.sleep(1000 * (Long) run.params.get("seconds"));
            if ((Boolean) run.params.get("fail")) {
                throw new BelfryWorker.Permanent("failed later");
            }
            return new int[] {1, 2};
        });
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Logs a line whenever the file "say" appears, until one with the execution's id does. */
    private static Object await(BelfryWorker.Run run) throws InterruptedException {
        System.out.println("started " + run.executionId + " " + run.attempt);
        run.log("waiting");
        try {
            while (!new File(run.executionId).exists()) {
                if (new File("say").delete()) {
                    run.log("said");
                    System.out.println("said");
                }
                Thread.sleep(20);
            }
            return null;
        } finally {
            System.out.println((run.isStopped() ? "stopped " : "finished ") + run.executionId + " " + run.attempt);
        }
    }
}
