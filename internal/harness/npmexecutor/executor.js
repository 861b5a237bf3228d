// An application with the real npm executor of xxl-job, for the tests of cmd/belfry.
// Its arguments are the admin's address and the app's name. It prints what its handlers do.
import { once } from "node:events";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import express from "express";
import { createXxlJobExecutor } from "xxl-job";

const [scheduleCenterUrl, executorKey] = process.argv.slice(2);

/** @param {string} text */
function tell(text) {
  process.stdout.write(`executor: ${text}\n`);
}

/** @type {Map<string, import("xxl-job").JobHandler>} */
const jobHandlers = new Map();

jobHandlers.set("greet", async (log, run, param) => {
  log.info(`hello ${JSON.stringify(param)}`);
  await sleep(700); // The log then comes in more than one page.
  log.info(`shard ${run.broadcastIndex} of ${run.broadcastTotal}`);
  return { greeted: true };
});

jobHandlers.set("fail", async () => {
  throw new Error("磁盘已满");
});

let finishWaiting = false;
process.on("SIGUSR2", () => {
  finishWaiting = true;
});

jobHandlers.set("wait", async (log, run, param) => {
  finishWaiting = false;
  tell(`started ${param}`);
  log.info("waiting");
  while (!run.isKill() && !finishWaiting) {
    await sleep(20);
  }
  tell(`${run.isKill() ? "killed" : "finished"} ${param}`);
});

// The library leaves a failed registration unhandled, which would end the process while a test restarts its node.
process.on("unhandledRejection", (cause) => tell(`unhandled ${cause}`));

const app = express();
app.use(express.json());
const server = app.listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
await createXxlJobExecutor({
  app,
  executorKey,
  scheduleCenterUrl,
  jobHandlers,
  accessToken: process.env.XXL_JOB_TOKEN ?? "",
  baseUrl: `http://127.0.0.1:${port}`,
  logStorage: "local",
}).initialization();
