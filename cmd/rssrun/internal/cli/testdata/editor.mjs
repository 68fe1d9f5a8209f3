// An editor for acp_test.go, on the protocol's own TypeScript SDK: node editor.mjs NODE_FOLDER AGENT ARGS...
// It takes orders on standard input, and reports what the SDK hands it on standard output, each as a line of JSON.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { PassThrough, Readable, Writable } from "node:stream";
import { pathToFileURL } from "node:url";

const [folder, command, ...args] = process.argv.slice(2);
const acp = await import(pathToFileURL(`${folder}/node_modules/@agentclientprotocol/sdk/dist/v1/stable/acp.js`));
const report = (line) => console.log(JSON.stringify(line));

const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
agent.stdin.on("error", () => {}); // the SDK may still write after we hang up
agent.on("close", (status) => (process.exitCode = status ?? 1));
createInterface({ input: agent.stdout }).on("line", (raw) => report({ raw }));

const questions = [];
const ask = ({ params }) => {
  report({ question: params });
  return new Promise((resolve) => questions.push(resolve));
};
const connection = acp
  .client({ name: "test" })
  .onNotification("session/update", ({ params }) => report({ update: params.update, session: params.sessionId }))
  .onRequest("session/request_permission", ask)
  .onRequest("elicitation/create", ask)
  .connect(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout.pipe(new PassThrough()))));

for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  if (order.outcome || order.action) {
    questions.shift()(order);
  } else if (order.notify) {
    await connection.agent.notify(order.notify, order.params);
  } else if (order.signal) {
    agent.kill(order.signal);
  } else {
    connection.agent.request(order.request, order.params).then(
      (result) => report({ result }),
      ({ code, message }) => report({ error: { code, message } }),
    );
  }
}
agent.stdin.end();
