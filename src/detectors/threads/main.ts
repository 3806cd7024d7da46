/** What an evaluating thread starts with. It says when it is ready, and then does one task at a time. */
import { parentPort } from "node:worker_threads";
import { messageOf } from "../../schemas/errors.js";
import type { TaskReply } from "./pool.js";
import { TASKS, type Tasks } from "./tasks.js";

const reply = (message: TaskReply): void => parentPort?.postMessage(message);

parentPort?.on("message", async ({ name, input }: { name: keyof Tasks; input: never }) => {
  try {
    reply({ output: await TASKS[name](input) });
  } catch (error) {
    reply({ failure: messageOf(error) });
  }
});
parentPort?.postMessage("ready");
