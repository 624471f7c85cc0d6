import { parentPort, Worker, workerData } from "node:worker_threads";
import { type Job, operate, type Result } from "./operation";

type Message = { progress: string } | { result: Result };

/**
 * Runs a job in a thread of its own. Pulumi fails an inline program for any unhandled rejection in its thread, and a
 * failing program causes some, so tenants that shared a thread would fail together.
 */
export function operateInThread(job: Job, progress: (line: string) => void): Promise<Result> {
  return new Promise((resolve) => {
    const fail = (error: string): void => resolve({ tenant: job.tenant.name, ok: false, error });
    const worker = new Worker(__filename, { workerData: job });
    worker.on("message", (message: Message) => {
      if ("progress" in message) return progress(message.progress);
      resolve(message.result);
      void worker.terminate();
    });
    worker.on("error", (error) => fail(String(error)));
    worker.on("exit", (code) => fail(`The tenant's thread ended with code ${code} and no result.`));
  });
}

async function work(job: Job, send: (message: Message) => void): Promise<void> {
  // A failed program's outputs may reject after Pulumi has stopped listening. The result reports the failure.
  process.on("unhandledRejection", () => undefined);
  send({ result: await operate(job, (progress) => send({ progress })) });
}

if (parentPort) void work(workerData as Job, (message) => parentPort?.postMessage(message));
